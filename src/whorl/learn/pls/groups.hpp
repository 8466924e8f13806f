#pragma once
#include <map>

#include "whorl/learn/pls/population.hpp"

namespace whorl::pls {
/// A table whose labels have become one more column: the number of the row's group, or NaN. Labels
/// that differ only in letter case, in blanks around them, or as 1 and 1.0 do, are one group.
class GroupedScan final : public RowScan {
 public:
  static constexpr std::size_t max_groups = 256;

  /// Collective. Throws InputError unless there are from 2 to max_groups groups.
  GroupedScan(Study& study, RowScan& table);

  /// In order.
  [[nodiscard]] const std::vector<std::string>& groups() const { return groups_; }

  [[nodiscard]] std::string name() const override { return table_.name(); }
  /// Without the groups.
  [[nodiscard]] Matrix<double> head(Context& context, std::size_t rows) override {
    return table_.head(context, rows);
  }
  bool scan(Context& context, const Visit& visit, const Pause& pause) override;

 private:
  RowScan& table_;
  std::vector<std::string> groups_;
  std::map<std::string, double> numbers_;  // By label.
};
}  // namespace whorl::pls
