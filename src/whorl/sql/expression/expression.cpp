#include "whorl/sql/expression/expression.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "whorl/core/error.hpp"
#include "whorl/sql/expression/evaluate.hpp"
#include "whorl/sql/values/spelling.hpp"

namespace whorl::sql {
namespace {
constexpr std::size_t most_nodes = 200'000;

std::string text_of(const Vector& value) {
  if (value.is_null(0)) return "null";
  std::string text;
  append_value(text, value, 0);
  if (value.type.is_number() || value.type.kind == Kind::boolean) return text;
  // Lists of IN are told apart by this spelling.
  for (std::size_t at = 0; (at = text.find('\'', at)) != std::string::npos; at += 2)
    text.insert(at, 1, '\'');
  return fmt::format("'{}'", text);
}

Expr connect(Form form, Exprs conditions) {
  const bool neutral = form == Form::all;
  std::erase_if(conditions, [&](const Expr& one) { return is_flag(one, neutral); });
  if (conditions.empty()) return flag_constant(neutral);
  if (conditions.size() == 1) return conditions.front();
  return make({form, Kind::boolean, neutral ? "and" : "or", std::move(conditions)});
}
}  // namespace

Expr column(Column source) {
  return std::make_shared<Expression>(
      Expression{.form = Form::column, .type = source.type, .column = source.id});
}

Expr constant(Vector value) {
  const Type type = value.type;
  return std::make_shared<Expression>(Expression{.type = type, .value = std::move(value)});
}

Expr null_of(Type type) { return constant(Vector::all_null(type, 1)); }
Expr flag_constant(bool value) { return constant(Vector::of<Flag>(Kind::boolean, value ? 1 : 0)); }
Expr text_constant(std::string_view text) { return constant(Vector::of_text(Kind::text, text)); }

std::optional<std::string_view> constant_text(const Expr& value) {
  if (!value->is_constant() || value->is_null() || !value->type.is_text()) return std::nullopt;
  return value->value.cells<Text>()->view();
}

Expr whole_constant(Word value, Kind kind) { return constant(Vector::of(kind, value)); }

Expr make(Expression expression) {
  expression.size = 1;
  for (const Expr& argument : expression.arguments) expression.size += argument->size;
  if (expression.size > most_nodes)
    throw InputError(fmt::format("an expression has more than {} parts", most_nodes));
  if (expression.form != Form::subquery &&
      std::ranges::all_of(expression.arguments, &Expression::is_constant)) {
    try {
      return constant(evaluate(expression, {1}));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
    }
  }
  return std::make_shared<Expression>(std::move(expression));
}

Expr call(std::string name, Type type, Exprs arguments, Kernel kernel, bool is_strict) {
  return make(
      {Form::call, type, std::move(name), std::move(arguments), std::move(kernel), is_strict});
}

Expr all_of(Exprs conditions) { return connect(Form::all, std::move(conditions)); }
Expr any_of(Exprs conditions) { return connect(Form::any, std::move(conditions)); }

bool is_same(const Expr& one, const Expr& other) {
  if (one == other) return true;
  if (one->is_column() || other->is_column())
    return one->form == other->form && one->column == other->column;
  if (one->form != other->form || one->type != other->type || one->name != other->name ||
      one->subquery != other->subquery || one->size != other->size)
    return false;
  if (one->is_constant()) return text_of(one->value) == text_of(other->value);
  return are_same(one->arguments, other->arguments);
}

bool are_same(const Exprs& one, const Exprs& other) {
  return std::ranges::equal(one, other, [](const Expr& a, const Expr& b) { return is_same(a, b); });
}

std::size_t place_among(const Exprs& values, const Expr& wanted) {
  return std::ranges::find_if(values, [&](const Expr& one) { return is_same(one, wanted); }) -
         values.begin();
}

bool is_flag(const Expr& expression, bool value) {
  return expression->is_constant() && !expression->is_null() &&
         (*expression->value.cells<Flag>() != 0) == value;
}

Exprs terms_of(const Expr& expression, Form form) {
  if (expression->form != form) return {expression};
  Exprs terms;
  for (const Expr& argument : expression->arguments)
    std::ranges::copy(terms_of(argument, form), std::back_inserter(terms));
  return terms;
}

void add_ids(const Expr& expression, Ids& ids) {
  if (expression->is_column()) ids.insert(expression->column);
  for (const Expr& argument : expression->arguments) add_ids(argument, ids);
}

Ids ids_of(const Expr& expression) {
  Ids ids;
  add_ids(expression, ids);
  return ids;
}

Ids ids_of(const Columns& columns) {
  Ids ids;
  for (const Column& one : columns) ids.insert(one.id);
  return ids;
}

bool uses_only(const Expr& expression, const Ids& ids) {
  if (expression->is_column()) return ids.contains(expression->column);
  return std::ranges::all_of(expression->arguments,
                             [&](const Expr& one) { return uses_only(one, ids); });
}

bool has_subquery(const Expr& expression) {
  return expression->form == Form::subquery ||
         std::ranges::any_of(expression->arguments, has_subquery);
}

Expr replace(const Expr& expression, const std::function<Expr(const Expr&)>& replacement) {
  if (Expr found = replacement(expression)) return found;
  Exprs arguments;
  for (const Expr& argument : expression->arguments)
    arguments.push_back(replace(argument, replacement));
  if (arguments == expression->arguments) return expression;
  Expression changed = *expression;
  changed.arguments = std::move(arguments);
  return make(std::move(changed));
}

Expr substitute(const Expr& expression, const Substitution& columns) {
  return replace(expression, [&](const Expr& part) {
    const auto found = part->is_column() ? columns.find(part->column) : columns.end();
    return found == columns.end() ? nullptr : found->second;
  });
}

std::string describe(const Expr& expression, const std::function<std::string(int)>& name_of) {
  if (expression->is_column()) return name_of(expression->column);
  if (expression->is_constant()) return text_of(expression->value);
  std::vector<std::string> parts;
  for (const Expr& argument : expression->arguments) parts.push_back(describe(argument, name_of));
  const std::string& name = expression->name;
  if (name == "cast") return fmt::format("{}::{}", parts[0], expression->type.name());
  const bool is_between =
      expression->form == Form::all || expression->form == Form::any ||
      (parts.size() == 2 && (std::isalpha(name[0]) == 0 || name.starts_with("is ")));
  if (is_between) return fmt::format("({})", fmt::join(parts, fmt::format(" {} ", name)));
  return fmt::format("{}({})", name, fmt::join(parts, ", "));
}
}  // namespace whorl::sql
