#include "whorl/sql/execute/flow.hpp"

#include <algorithm>
#include <numeric>

#include "whorl/sql/device/coprocessor.hpp"
#include "whorl/sql/expression/evaluate.hpp"

namespace whorl::sql {
namespace {
Exprs located_columns(const Columns& columns, std::span<const std::size_t> slots) {
  Exprs values;
  for (const Column& one : columns)
    values.push_back(
        column({static_cast<int>(slots.empty() ? values.size() : slots[values.size()]), one.type}));
  return values;
}
}  // namespace

void Flow::then(Columns outputs, Stage stage, const std::function<device::StepPointer()>& twin) {
  const Columns inputs = std::exchange(columns, std::move(outputs));
  coprocessor != nullptr ? coprocessor->add(*this, std::move(stage), twin(), inputs)
                         : then(std::move(stage));
}

void Flow::then(Stage stage) {
  segment.reset();
  const auto shared = std::make_shared<const Stage>(std::move(stage));
  for (Source& source : sources) {
    source.run = [shared, inner = std::move(source.run)](std::size_t morsel, const Emit& emit) {
      inner(morsel, [&](const Batch& batch) { return (*shared)(batch, emit); });
    };
  }
}

void Flow::shorten_on_gpu(const std::function<device::StepPointer()>& step) {
  if (coprocessor != nullptr)
    then(columns, [](const Batch& batch, const Emit& emit) { return emit(batch); }, step);
}

void Flow::arrange(std::vector<std::size_t> slots) {
  std::vector<std::size_t> all(columns.size());
  std::iota(all.begin(), all.end(), 0);
  if (slots == all) return;
  Columns kept;
  for (const std::size_t slot : slots) kept.push_back(columns[slot]);
  then(
      kept, [slots](const Batch& batch, const Emit& emit) { return emit(batch.arranged(slots)); },
      [&] { return device::projection(located_columns(kept, slots)); });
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
  Columns wider = columns;
  Exprs all = located_columns(columns, {});
  for (const Expr& value : added) wider.push_back({0, value->type}), all.push_back(value);
  then(
      wider, [all](const Batch& batch, const Emit& emit) { return emit(evaluate(all, batch)); },
      [&] { return device::projection(all); });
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
