#pragma once
#include "whorl/sql/plan/plan.hpp"

namespace whorl::sql {
/// finish(), with an estimate of the rows, and with facts about the columns that the node makes.
[[nodiscard]] Plan estimated(Node node, Registry& registry);

/// The share of all pairs of rows that pass the conditions, which are between the same two inputs.
[[nodiscard]] double share_of_pairs(const Exprs& conditions, const Registry& registry);

/// Inner joins of the planned `leaves`. Each condition uses several of them.
[[nodiscard]] Plan order_joins(const std::vector<Plan>& leaves, const Exprs& conditions,
                               const Registry& registry);

/// A column and a constant, with the column on the left.
struct Restriction {
  [[nodiscard]] static std::optional<Restriction> of(const Expr& condition);
  /// Whether no value within a morsel's bounds can pass.
  [[nodiscard]] bool rules_out(const Vector& bounds) const;

  int column;
  std::string sign;
  Vector value;
};

/// Leaves the columns of each node that those above it need.
[[nodiscard]] Plan prune(const Plan& plan, const Columns& result);
}  // namespace whorl::sql
