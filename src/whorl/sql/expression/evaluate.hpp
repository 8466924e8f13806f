#pragma once
#include <optional>

#include "whorl/sql/expression/expression.hpp"

namespace whorl::sql {
/// Where some columns are among those of a batch.
[[nodiscard]] std::vector<std::size_t> slots_of(const Columns& wanted, const Columns& layout);

/// Readies expressions for batches of this layout: each column's id becomes its place.
[[nodiscard]] Exprs located(const Exprs& expressions, const Columns& layout);

/// A value for each of the `rows`, or if that is null for all. The expression must be located.
[[nodiscard]] Vector evaluate(const Expression& expression, const Batch& batch,
                              const Picks* rows = nullptr);
[[nodiscard]] Batch evaluate(const Exprs& expressions, const Batch& batch);

/// The rows of a batch that are still wanted. Nothing stands for all.
using Selection = std::optional<Picks>;

/// Keeps the rows where `flags`, which has a value for each of them, is true.
void narrow(Selection& selection, const Vector& flags);
/// Keeps the rows where the condition is true.
void narrow(Selection& selection, const Expression& condition, const Batch& batch);
}  // namespace whorl::sql
