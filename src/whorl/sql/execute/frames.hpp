#pragma once
#include "whorl/sql/expression/aggregates.hpp"

namespace whorl::sql {
/// An aggregate over any runs of some rows, from a segment tree whose leaves have a few rows each.
class FrameTotals {
 public:
  FrameTotals(const AggregateCall& call, Batch arguments, const Memory& memory);

  /// For at most batch_rows frames.
  [[nodiscard]] Vector over(std::span<const Range> frames);

 private:
  void add_rows(std::span<const Range> runs);
  void add_leaves(std::span<const Range> runs);

  Batch arguments_;
  std::unique_ptr<Accumulator> states_;
  std::size_t leaves_;
};
}  // namespace whorl::sql
