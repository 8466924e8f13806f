#include "whorl/sql/execute/flow.hpp"

#include <algorithm>
#include <numeric>

#include "whorl/sql/expression/evaluate.hpp"

namespace whorl::sql {
void Flow::then(Stage stage) {
  const auto shared = std::make_shared<const Stage>(std::move(stage));
  for (Source& source : sources) {
    source.run = [shared, inner = std::move(source.run)](std::size_t morsel, const Emit& emit) {
      inner(morsel, [&](const Batch& batch) { return (*shared)(batch, emit); });
    };
  }
}

void Flow::arrange(std::vector<std::size_t> slots) {
  std::vector<std::size_t> all(columns.size());
  std::iota(all.begin(), all.end(), 0);
  if (slots == all) return;
  Columns kept;
  for (const std::size_t slot : slots) kept.push_back(columns[slot]);
  columns = std::move(kept);
  then([slots = std::move(slots)](const Batch& batch, const Emit& emit) {
    return emit(batch.arranged(slots));
  });
}

std::vector<std::size_t> Flow::provide(const Exprs& values) {
  std::vector<std::size_t> slots;
  Exprs added;
  for (const Expr& value : located(values, columns)) {
    if (!value->is_column() && !has(added, value)) added.push_back(value);
    slots.push_back(value->is_column() ? value->column
                                       : columns.size() + place_among(added, value));
  }
  if (added.empty()) return slots;
  for (const Expr& value : added) columns.push_back({0, value->type});
  then([added](const Batch& batch, const Emit& emit) {
    Batch wider = batch;
    for (const Expr& value : added) wider.columns.push_back(evaluate(*value, batch));
    return emit(wider);
  });
  return slots;
}

std::vector<std::size_t> in_turns(std::size_t morsels, std::size_t ranks) {
  std::vector<std::size_t> owners(morsels);
  for (std::size_t morsel = 0; morsel < morsels; ++morsel) owners[morsel] = morsel % ranks;
  return owners;
}

bool emit_all(const Batch& rows, const Emit& emit) {
  if (rows.rows <= batch_rows) return rows.rows == 0 || emit(rows);
  for (std::size_t first = 0; first < rows.rows; first += batch_rows) {
    if (!emit(rows.slice(first, std::min(batch_rows, rows.rows - first)))) return false;
  }
  return true;
}
}  // namespace whorl::sql
