#pragma once
#include <array>
#include <cstddef>
#include <cstdint>

/// Sorting networks: fixed lists of places to compare and exchange, which need no branches.
namespace whorl::primitives::detail {
struct Exchange {
  std::uint8_t low = 0;
  std::uint8_t high = 0;
};

/// Calls visit(exchange) for Batcher's odd-even merge sort of any number of items.
template <class Visit>
constexpr void for_each_exchange(std::size_t size, const Visit& visit) {
  for (std::size_t run = 1; run < size; run *= 2) {
    for (std::size_t gap = run; gap > 0; gap /= 2) {
      for (std::size_t first = gap % run; first + gap < size; first += 2 * gap) {
        for (std::size_t low = first; low < first + gap && low + gap < size; ++low) {
          if (low / (2 * run) != (low + gap) / (2 * run)) continue;
          visit(Exchange{static_cast<std::uint8_t>(low), static_cast<std::uint8_t>(low + gap)});
        }
      }
    }
  }
}

template <std::size_t size>
struct Network {
  constexpr Network() {
    for_each_exchange(size, [&](Exchange exchange) { exchanges[length++] = exchange; });
  }

  std::array<Exchange, size * size / 2> exchanges{};
  std::size_t length = 0;
};

template <std::size_t size>
constexpr Network<size> network{};
}  // namespace whorl::primitives::detail
