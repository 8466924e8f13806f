#pragma once
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <tuple>
#include <utility>

#include "whorl/core/simd.hpp"
#include "whorl/core/threads.hpp"

/// What the CPU's primitives share.
namespace whorl::primitives::detail {
/// A tile stays in the second-level cache from its first reading to its second.
template <class T>
constexpr std::size_t tile_items = std::max<std::size_t>((std::size_t{128} << 10) / sizeof(T), 1);

/// Whether an output is better written past the caches, which spares reading it first.
[[nodiscard]] constexpr bool is_large(std::size_t bytes) { return bytes >= (std::size_t{8} << 20); }

template <class T>
[[nodiscard]] std::size_t items_before_a_line(const T* place) {
  return -reinterpret_cast<std::uintptr_t>(place) % 64 / sizeof(T);
}

/// One core reads memory fastest in a few places at once.
constexpr std::size_t read_streams = 4;

#ifdef __x86_64__
template <class Work>
[[gnu::target("avx2"), gnu::flatten]] auto with_avx2(const Work& work) {
  return work();
}
#endif

/// Calls work() compiled for wide vectors, along with the caller's functions that it calls.
template <class Work>
auto vectorised(const Work& work) {
#ifdef __x86_64__
  if (active_simd() >= Simd::avx2) return with_avx2(work);
#endif
  return work();
}

/// Asks for a line some way ahead, as the processor's own guesses stop at each page's end.
inline void prefetch_after(const void* place) {
  __builtin_prefetch(static_cast<const char*>(place) + 6144, /*for writing*/ 0, /*level two*/ 2);
}

/// Calls take(run), vectorised, for runs of at most `length` items. With one stream, in order.
template <std::size_t length, std::size_t streams = 1, class T, class Take>
void for_runs(std::span<const T> items, const Take& take) {
  const std::size_t part = items.size() / streams / length * length;
  vectorised([&] {
    for (std::size_t first = 0; first < part; first += length) {
      for (std::size_t stream = 0; stream < streams; ++stream) {
        take(items.subspan(stream * part + first, length));
      }
    }
  });
  for (std::size_t first = streams * part; first < items.size(); first += length) {
    take(items.subspan(first, std::min(length, items.size() - first)));
  }
}

/// Calls last(middle(first(index))) for each index. A few go through each stage together, and the
/// first stage runs ahead, since some machines hold every load until all earlier stores know their
/// places.
template <std::size_t group, class First, class Middle, class Last>
[[gnu::always_inline]] inline void in_stages(Range indices, const First& first,
                                             const Middle& middle, const Last& last) {
  const std::size_t rest = indices.end - indices.size() % group;
  [&]<std::size_t... member>(std::index_sequence<member...>) __attribute__((always_inline)) {
    if (rest == indices.begin) return;
    const auto finish = [&](const auto& loaded) {
      const std::array placed{middle(loaded[member])...};
      (last(placed[member]), ...);
    };
    std::array loaded{first(indices.begin + member)...};
    for (std::size_t index = indices.begin + group; index < rest; index += group) {
      finish(std::exchange(loaded, {first(index + member)...}));
    }
    finish(loaded);
  }(std::make_index_sequence<group>{});
  for (std::size_t index = rest; index < indices.end; ++index) last(middle(first(index)));
}

/// Calls its argument when all earlier tiles have called theirs.
using InTurn = std::function<void(const std::function<void()>&)>;

/// One pass in which a tile learns from all before it. body(tile, thread, in_turn) reads its tile,
/// calls in_turn once with a short step, and then writes.
void for_chained_tiles(const Threads& threads, std::size_t items, std::size_t tile,
                       const std::function<void(Range, std::size_t, const InTurn&)>& body);

/// With `streams`, it writes past the caches, which other threads may not see until
/// fence_streams().
void copy_bytes(std::span<const std::byte> from, void* target, bool streams);
/// The same for whole cache lines.
void stream_lines(const void* from, void* to, std::size_t bytes);
void fence_streams();

template <class Bits>
struct ScanJob {
  std::span<const Bits> items;
  Bits* sums = nullptr;
  Bits start = 0;
  bool inclusive = false;
  bool streams = false;
};

/// Vector code for items of 32 or 64 bits.
template <class Bits>
struct WordKernels {
  Bits (*sum)(std::span<const Bits> items);
  /// Does the `job`, and meanwhile finds the sum of `next`.
  Bits (*scan)(const ScanJob<Bits>& job, std::span<const Bits> next);
  /// Copies the items whose mark is `wanted`, and returns how many. `kept` has room for all.
  std::size_t (*compress)(std::span<const Bits> items, const std::uint8_t* marks,
                          std::uint8_t wanted, Bits* kept);
};
using Kernels = std::tuple<WordKernels<std::uint32_t>, WordKernels<std::uint64_t>>;

[[nodiscard]] Kernels kernels_in_use();

template <class Bits>
[[nodiscard]] WordKernels<Bits> word_kernels() {
  return std::get<WordKernels<Bits>>(kernels_in_use());
}
}  // namespace whorl::primitives::detail
