#pragma once
#include "whorl/sql/expression/expression.hpp"

/// What follows from conditions that must all be true.
namespace whorl::sql {
/// Splits them at each AND, and takes out what all sides of an OR share.
[[nodiscard]] Exprs simplified(const Exprs& conditions);

/// Adds, for a = b, each test of `a` against constants as one of `b`.
void carry_across_equalities(Exprs& conditions);

/// What an OR says about these columns alone, or null.
[[nodiscard]] Expr implied_for(const Expr& condition, const Ids& columns);

/// Whether it is never true where all these columns are NULL.
[[nodiscard]] bool rejects_nulls(const Expr& condition, const Ids& columns);

/// Moves those that use only these columns to the result.
[[nodiscard]] Exprs take_within(Exprs& conditions, const Ids& columns);
}  // namespace whorl::sql
