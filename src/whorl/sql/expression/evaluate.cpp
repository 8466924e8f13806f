#include "whorl/sql/expression/evaluate.hpp"

#include <numeric>
#include <unordered_map>

#include "whorl/core/error.hpp"

namespace whorl::sql {
namespace {
std::unordered_map<int, std::size_t> places_in(const Columns& layout) {
  std::unordered_map<int, std::size_t> places;
  for (std::size_t at = 0; at < layout.size(); ++at) places.emplace(layout[at].id, at);
  return places;
}

Expr locate(const Expr& expression, const std::unordered_map<int, std::size_t>& places) {
  auto copy = std::make_shared<Expression>(*expression);
  if (copy->is_column()) copy->column = static_cast<int>(places.at(copy->column));
  // Kernels then need no case for constants.
  if (copy->is_constant()) copy->value = copy->value.take(Picks(batch_rows));
  for (Expr& argument : copy->arguments) argument = locate(argument, places);
  return copy;
}

Vector evaluate_call(const Expression& expression, const Batch& batch, const Picks* rows,
                     std::size_t count) {
  std::vector<Vector> arguments;
  arguments.reserve(expression.arguments.size());
  Vector result(expression.type, count);
  for (const Expr& argument : expression.arguments) {
    const Vector& value = arguments.emplace_back(evaluate(*argument, batch, rows));
    if (!expression.is_strict || !value.nulls) continue;
    if (!result.nulls) {
      result.nulls = value.nulls;
      continue;
    }
    Flag* const nulls = result.own_nulls();
    const Flag* const more = value.nulls.get();
    for (std::size_t row = 0; row < count; ++row) nulls[row] |= more[row];
  }
  expression.kernel(arguments, result);
  return result;
}

/// Some rows of a batch, and their places in a result.
class Open {
 public:
  Open(const Picks* rows, std::size_t count) : places_(count), is_whole_(rows == nullptr) {
    std::iota(places_.begin(), places_.end(), 0);
    rows_ = is_whole_ ? places_ : *rows;
  }

  [[nodiscard]] const Picks& places() const { return places_; }
  [[nodiscard]] Vector value_of(const Expr& expression, const Batch& batch) const {
    return evaluate(*expression, batch, is_whole_ ? nullptr : &rows_);
  }
  template <class Stays>
  void keep(const Stays& stays) {
    std::size_t kept = 0;
    for (std::size_t at = 0; at < places_.size(); ++at) {
      places_[kept] = places_[at];
      rows_[kept] = rows_[at];
      kept += stays(at) ? 1 : 0;
    }
    is_whole_ = is_whole_ && kept == places_.size();
    places_.resize(kept);
    rows_.resize(kept);
  }

 private:
  Picks places_;
  Picks rows_;
  bool is_whole_;
};

Vector evaluate_connection(const Expression& expression, const Batch& batch, Open open) {
  const Flag decisive = expression.form == Form::any ? 1 : 0;
  Vector result(Kind::boolean, open.places().size());
  Flag* const flags = result.cells<Flag>();
  std::memset(flags, decisive, result.size);
  Flag* nulls = nullptr;
  for (const Expr& argument : expression.arguments) {
    if (open.places().empty()) break;
    const Vector value = open.value_of(argument, batch);
    if (value.nulls && nulls == nullptr) nulls = result.own_nulls();
    for (std::size_t at = 0; value.nulls && at < value.size; ++at)
      nulls[open.places()[at]] |= value.nulls.get()[at];
    open.keep([&, found = value.cells<Flag>()](std::size_t at) {
      return found[at] != decisive || value.is_null(at);
    });
  }
  for (const std::uint32_t place : open.places()) flags[place] = 1 - decisive;
  for (std::size_t at = 0; nulls != nullptr && at < result.size; ++at)
    nulls[at] &= flags[at] ^ decisive;
  return result;
}

/// CASE and COALESCE.
Vector evaluate_choice(const Expression& expression, const Batch& batch, Open open) {
  Vector result(expression.type, open.places().size());
  Heap& heap = result.own_heap();
  const auto fill = [&](const Open& some, const Expr& source) {
    Vector value = some.value_of(source, batch);
    scatter_cells(value.values.get(), some.places(), result.type.width(), result.values.get());
    if (value.nulls && !result.nulls) result.own_nulls();
    for (std::size_t at = 0; result.nulls && at < value.size; ++at)
      result.nulls.get()[some.places()[at]] = value.is_null(at) ? 1 : 0;
    heap.keep(value.heap);
    return value;
  };
  const Exprs& arguments = expression.arguments;
  for (std::size_t at = 0; at < arguments.size() && !open.places().empty(); ++at) {
    if (expression.form == Form::first || at + 1 == arguments.size()) {
      const Vector value = fill(open, arguments[at]);
      open.keep([&](std::size_t row) { return value.is_null(row); });
      continue;
    }
    const Vector test = open.value_of(arguments[at++], batch);
    const auto holds = [&, flags = test.cells<Flag>()](std::size_t row) {
      return flags[row] != 0 && !test.is_null(row);
    };
    Open chosen = open;
    chosen.keep(holds);
    open.keep(std::not_fn(holds));
    if (!chosen.places().empty()) fill(chosen, arguments[at]);
  }
  return result;
}
}  // namespace

std::vector<std::size_t> slots_of(const Columns& wanted, const Columns& layout) {
  const auto places = places_in(layout);
  std::vector<std::size_t> slots;
  for (const Column& one : wanted) slots.push_back(places.at(one.id));
  return slots;
}

Exprs located(const Exprs& expressions, const Columns& layout) {
  const auto places = places_in(layout);
  Exprs ready;
  for (const Expr& expression : expressions) ready.push_back(locate(expression, places));
  return ready;
}

Vector evaluate(const Expression& expression, const Batch& batch, const Picks* rows) {
  const std::size_t count = rows != nullptr ? rows->size() : batch.rows;
  switch (expression.form) {
    case Form::column:
      return rows != nullptr ? batch.columns[expression.column].take(*rows)
                             : batch.columns[expression.column];
    case Form::constant:
      return expression.value.slice(0, count);
    case Form::call:
      return evaluate_call(expression, batch, rows, count);
    case Form::all:
    case Form::any:
      return evaluate_connection(expression, batch, {rows, count});
    case Form::choice:
    case Form::first:
      return evaluate_choice(expression, batch, {rows, count});
    case Form::subquery:
      break;
  }
  throw InputError("a subquery is not supported in this place");
}

Batch evaluate(const Exprs& expressions, const Batch& batch) {
  Batch values{batch.rows};
  values.columns.reserve(expressions.size());
  for (const Expr& expression : expressions) values.columns.push_back(evaluate(*expression, batch));
  return values;
}

void narrow(Selection& selection, const Vector& flags) {
  const bool is_whole = !selection;
  if (is_whole) selection.emplace(flags.size);
  std::uint32_t* const rows = selection->data();
  const Flag* const holds = flags.cells<Flag>();
  const Flag* const nulls = flags.nulls.get();
  std::size_t kept = 0;
  for (std::uint32_t at = 0, count = flags.size; at < count; ++at) {
    rows[kept] = is_whole ? at : rows[at];
    kept += nulls == nullptr ? holds[at] : holds[at] & ~nulls[at];
  }
  if (is_whole && kept == flags.size) return selection.reset();
  selection->resize(kept);
}

void narrow(Selection& selection, const Expression& condition, const Batch& batch) {
  if (selection && selection->empty()) return;
  narrow(selection, evaluate(condition, batch, selection ? &*selection : nullptr));
}
}  // namespace whorl::sql
