#pragma once
#include <algorithm>
#include <cstddef>

namespace whorl {
/// The indices from `begin` up to, but without, `end`.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] bool contains(std::size_t index) const { return begin <= index && index < end; }
  bool operator==(const Range&) const = default;
};

[[nodiscard]] constexpr std::size_t divide_up(std::size_t count, std::size_t unit) {
  return (count + unit - 1) / unit;
}

[[nodiscard]] constexpr std::size_t round_up(std::size_t count, std::size_t unit) {
  return divide_up(count, unit) * unit;
}

/// Share number `part` when `count` items are dealt out in `parts` runs of nearly equal length.
[[nodiscard]] constexpr Range even_share(std::size_t count, std::size_t part, std::size_t parts) {
  const auto start = [&](std::size_t index) {
    return index * (count / parts) + std::min(index, count % parts);
  };
  return {start(part), start(part + 1)};
}
}  // namespace whorl
