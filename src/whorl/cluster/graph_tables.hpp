#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "whorl/core/bisect.hpp"

/// One rank's part of a graph. A table of vertices is an array by Slot, and messages go by Mail.
namespace whorl {
/// A vertex's number on one rank.
using Slot = std::uint32_t;
/// A rank, and a Slot there.
using Address = std::uint64_t;

[[nodiscard]] constexpr Address address_of(std::size_t rank, Slot slot) {
  return rank << 32 | slot;
}
[[nodiscard]] constexpr std::size_t rank_in(Address address) { return address >> 32; }
[[nodiscard]] constexpr Slot slot_in(Address address) { return static_cast<Slot>(address); }

/// For each Slot a row of targets, ascending and distinct. Copies share the rows.
template <class Target>
struct EdgeTable {
  std::span<const std::size_t> offsets;  ///< Of each row and of the end. None if never built.
  std::span<const Target> targets;
  std::span<const double> weights;  ///< None if all are 1.
  std::shared_ptr<const void> storage;

  [[nodiscard]] bool exists() const { return !offsets.empty(); }
  [[nodiscard]] Range edges_of(Slot slot) const { return {offsets[slot], offsets[slot + 1]}; }
  [[nodiscard]] std::span<const Target> row(Slot slot) const {
    return targets.subspan(offsets[slot], edges_of(slot).size());
  }
  [[nodiscard]] double weight(std::size_t edge) const {
    return weights.empty() ? 1 : weights[edge];
  }

  /// Into how many shares to cut the rows, for about so many edges in each.
  [[nodiscard]] std::size_t tasks(std::size_t edges_per_task) const {
    return divide_up(targets.size() + offsets.size(), edges_per_task);
  }

  /// Share number `part` when the rows are cut into `parts` runs of about equal work.
  [[nodiscard]] Range share(std::size_t part, std::size_t parts) const {
    const std::size_t rows = offsets.size() - 1;
    const auto row_at = [&](std::size_t work) {
      return first_where({0, rows}, [&](std::size_t row) { return offsets[row] + row >= work; });
    };
    const Range work = even_share(targets.size() + rows, part, parts);
    return {row_at(work.begin), row_at(work.end)};
  }
};
}  // namespace whorl
