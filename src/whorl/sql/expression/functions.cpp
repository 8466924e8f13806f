#include "whorl/sql/expression/functions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "whorl/core/error.hpp"
#include "whorl/sql/expression/kernels.hpp"

namespace whorl::sql {
Expr operate(const std::string& name, Exprs arguments) {
  for (const auto family : {comparison_function, date_function, arithmetic_function, math_function,
                            text_function, pattern_function, date_format_function}) {
    if (Expr found = family(name, arguments)) return found;
  }
  if (std::isalpha(static_cast<unsigned char>(name[0])) != 0 && name != not_distinct)
    throw InputError(fmt::format("function {} does not exist", signature_of(name, arguments)));
  throw InputError(fmt::format("operator does not exist: {}{} {}",
                               arguments.size() > 1 ? arguments[0]->type.name() + " " : "", name,
                               arguments.back()->type.name()));
}

std::string signature_of(const std::string& name, const Exprs& arguments) {
  std::vector<std::string> types;
  for (const Expr& argument : arguments) types.push_back(argument->type.name());
  return fmt::format("{}({})", name, fmt::join(types, ", "));
}

Expr call_with(const std::string& name, Type result, Exprs arguments,
               const std::vector<Type>& types, Kernel kernel) {
  if (arguments.size() != types.size()) return nullptr;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    arguments[at] = widened(arguments[at], types[at]);
    if (!arguments[at]) return nullptr;
  }
  return call(name, result, std::move(arguments), std::move(kernel));
}

Expr is_null(const Expr& value) {
  const auto kernel = [](std::span<const Vector> arguments, Vector& result) {
    if (arguments[0].nulls)
      result.values = arguments[0].nulls;
    else
      std::memset(result.values.get(), 0, result.size);
  };
  return call("is_null", Kind::boolean, {value}, kernel, false);
}

Expr negation(const Expr& condition) {
  if (condition->is_call("not")) return condition->arguments[0];
  return call("not", Kind::boolean, {condition},
              cellwise<Flag, Flag>([](Flag holds) { return holds ^ 1; }));
}

Expr choice(Exprs parts) {
  const auto is_value = [&](std::size_t at) { return at % 2 == 1 || at + 1 == parts.size(); };
  Exprs values;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    if (is_value(at)) values.push_back(parts[at]);
  }
  const Type type = unify(values, "CASE");
  for (std::size_t at = 0; at < parts.size(); ++at)
    parts[at] = is_value(at) ? values[at / 2] : as_condition(parts[at], "CASE/WHEN");
  return make({Form::choice, type, "case", std::move(parts)});
}

Expr coalesce(Exprs values) {
  const Type type = unify(values, "COALESCE");
  return make({Form::first, type, "coalesce", std::move(values)});
}
}  // namespace whorl::sql
