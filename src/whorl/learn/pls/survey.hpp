#pragma once
#include <algorithm>
#include <cmath>

#include "whorl/learn/pls/moments.hpp"
#include "whorl/runtime/row_scan.hpp"

namespace whorl::pls {
/// Which of a table's rows and values count.
struct Sieve {
  std::size_t columns = 0;
  std::vector<double> missing_values;
  bool drops = false;
  /// Only the rows of these groups, whose number follows the columns. Empty: all rows.
  std::vector<double> groups;

  [[nodiscard]] bool is_gap(double value) const {
    return std::isnan(value) || std::ranges::count(missing_values, value) > 0;
  }
  [[nodiscard]] bool is_member(std::span<const double> row) const {
    return groups.empty() || std::ranges::count(groups, row[columns]) > 0;
  }
  [[nodiscard]] bool is_dropped(std::span<const double> row) const {
    return drops &&
           std::ranges::any_of(row.first(columns), [&](double value) { return is_gap(value); });
  }
};

/// What one pass over the rows finds, the same on every rank.
struct Survey {
  std::size_t rows = 0;
  std::size_t dropped_rows = 0;
  std::size_t empty_rows = 0;     ///< Of those that are kept.
  std::vector<std::size_t> gaps;  ///< By column, as are the next three. Dropped rows count.
  std::vector<double> least;
  std::vector<double> most;
  std::vector<double> shift;
  Layout layout;
  std::vector<double> cells;
  std::uint64_t checksum = 0;  ///< Of all rows, if the run has a checkpoint.
};

/// Collective. `head` has the table's first rows. It takes a second pass if those lie so far from
/// the others that digits would be lost.
[[nodiscard]] Survey take_survey(Context& context, RowScan& table, const Sieve& sieve,
                                 MatrixView<const double> head);
}  // namespace whorl::pls
