#include <fmt/format.h>

#include <numbers>
#include <numeric>

#include "whorl/core/error.hpp"
#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/expression/kernels.hpp"
#include "whorl/sql/values/spelling.hpp"

namespace whorl::sql {
namespace {
using precision::Operation;
constexpr Type double_type = Kind::double_precision;

struct Function {
  std::string_view name;
  Operation operation;
  double (*of_one)(double);
  double (*of_two)(double, double) = nullptr;
};

// clang-format off
#define WHORL_SAME(name) {#name, Operation::name, std::name}
const Function functions[] = {
    WHORL_SAME(abs), WHORL_SAME(floor), WHORL_SAME(ceil), WHORL_SAME(trunc), WHORL_SAME(sqrt),
    WHORL_SAME(cbrt), WHORL_SAME(exp), WHORL_SAME(log10), WHORL_SAME(log2), WHORL_SAME(sin),
    WHORL_SAME(cos), WHORL_SAME(tan), WHORL_SAME(asin), WHORL_SAME(acos), WHORL_SAME(atan),
    WHORL_SAME(sinh), WHORL_SAME(cosh), WHORL_SAME(tanh), WHORL_SAME(asinh), WHORL_SAME(acosh),
    WHORL_SAME(atanh), {"round", Operation::rint, std::rint}, {"ln", Operation::log, std::log},
    {"power", Operation::pow, nullptr, std::pow}, {"atan2", Operation::atan2, nullptr, std::atan2}};
#undef WHORL_SAME
// clang-format on

[[noreturn]] void fail_on_argument(Operation operation, double argument, double result) {
  if (operation == Operation::sqrt)
    throw InputError("cannot take square root of a negative number");
  if (operation == Operation::log || operation == Operation::log2 || operation == Operation::log10)
    throw InputError(
        fmt::format("cannot take logarithm of {}", argument == 0 ? "zero" : "a negative number"));
  if (operation == Operation::pow && argument == 0)
    throw InputError("zero raised to a negative power is undefined");
  if (std::isnan(result)) throw InputError("input is out of range");
  fail_on_range(double_type);
}

Expr with_floats(const Function& function, Exprs arguments) {
  const std::string name(function.name);
  const auto checked = [operation = function.operation](double result, double x, double y) {
    if (std::isnan(result) ? !std::isnan(x) && !std::isnan(y)
                           : std::isinf(result) && std::isfinite(x) && std::isfinite(y))
      fail_on_argument(operation, x, result);
    return result;
  };
  if (function.of_one != nullptr) {
    return call_with(name, double_type, std::move(arguments), {double_type},
                     cellwise<double, double>([checked, of = function.of_one](double x) {
                       return checked(of(x), x, x);
                     }));
  }
  return call_with(
      name, double_type, std::move(arguments), {double_type, double_type},
      cellwise<double, double, double>(
          [checked, of = function.of_two](double x, double y) { return checked(of(x, y), x, y); }));
}

/// To a multiple of `unit`, as the operation says.
Wide rounded(Wide value, Wide unit, Operation operation) {
  const Wide rest = value % unit;
  const bool moves = operation == Operation::floor ? rest < 0
                     : operation == Operation::ceil
                         ? rest > 0
                         : operation == Operation::rint && std::max(rest, -rest) >= unit - unit / 2;
  return value / unit + (moves ? (rest < 0 ? -1 : 1) : 0);
}

Expr round_exact(const Function& function, const Expr& value, Word places) {
  const Type from = decimal_type_of(value);
  if (places >= from.scale) {
    const int scale =
        static_cast<int>(std::min<Word>(places, Type::most_digits - from.whole_digits()));
    return places == from.scale ? value
                                : cast(value, {Kind::decimal, from.whole_digits() + scale, scale});
  }
  if (from.scale - places > Type::most_digits) fail_on_range(Kind::decimal);
  const int scale = static_cast<int>(std::max<Word>(places, 0));
  const Type type(Kind::decimal, std::min(from.whole_digits() + 1 + scale, Type::most_digits),
                  scale);
  const Wide unit = powers_of_ten[from.scale - places];
  const Wide factor = powers_of_ten[scale - places];
  const Kernel kernel = with_exact_cell(value->type, [&]<class In>(In) {
    return with_exact_cell(type, [&]<class Out>(Out) {
      return cellwise<Out, In>([=, operation = function.operation](Wide cell) {
        return checked_decimal(rounded(cell, unit, operation) * factor, type.precision);
      });
    });
  });
  return call(fmt::format("{}[{}]", function.name, places), type, {value}, kernel);
}

/// As if by way of a decimal of 15 digits, which is the only way that PostgreSQL has.
double round_float(double value, Word places, bool truncates) {
  const auto numeral = Numeral::of(fmt::format("{:.15g}", value));
  if (!numeral || places >= -numeral->exponent) return value;
  Numeral cut = *numeral;
  places = std::max<Word>(places, -400);
  const Word kept = std::ssize(cut.digits) + cut.exponent + places;
  if (truncates && kept >= 0 && kept < std::ssize(cut.digits)) cut.digits[kept] = '0';
  return parse_double(
             fmt::format("{}e{}", cut.at_scale(static_cast<int>(places)).value_or(0), -places))
      .value_or(value);
}

Expr to_places(const Function& function, Exprs arguments) {
  const Expr places = widened(arguments[1], Kind::bigint);
  if (!places) return nullptr;
  if (!arguments[0]->type.is_exact()) {
    return call_with(std::string(function.name), double_type, std::move(arguments),
                     {double_type, Kind::bigint},
                     cellwise<double, double, Word>(
                         [truncates = function.name == "trunc"](double x, Word count) {
                           return round_float(x, count, truncates);
                         }));
  }
  if (places->is_null()) return null_of(arguments[0]->type);
  if (!places->is_constant())
    throw InputError(
        "rounding a numeric to places that vary is not supported: cast it to double precision");
  return round_exact(function, arguments[0],
                     std::clamp<Word>(*places->value.cells<Word>(), -99, 99));
}

Word bucket_of(double value, double start, double end, Word count) {
  if (count <= 0 || start == end || std::isnan(value) || !std::isfinite(end - start))
    throw InputError(
        "width_bucket needs a number, different finite bounds, and a count greater than zero");
  const bool rises = start < end;
  if (rises ? value < start : value > start) return 0;
  if (rises ? value >= end : value <= end) return checked_whole(count + 1, Kind::integer);
  return std::min(count, 1 + static_cast<Word>(std::floor(static_cast<double>(count) *
                                                          (value - start) / (end - start))));
}

Expr derived(const std::string& name, const Exprs& arguments) {
  const auto number = [](double value) { return constant(Vector::of(double_type, value)); };
  if (name == "pi" && arguments.empty()) return number(std::numbers::pi);
  if (name == "log" && arguments.size() == 2)
    return operate("/", {operate("ln", {arguments[1]}), operate("ln", {arguments[0]})});
  if (name == "gcd") {
    return call_with(name, Kind::bigint, arguments, {Kind::bigint, Kind::bigint},
                     cellwise<Word, Word, Word>([](Wide one, Wide other) {
                       return checked_whole(
                           std::gcd(static_cast<std::uint64_t>(std::max(one, -one)),
                                    static_cast<std::uint64_t>(std::max(other, -other))),
                           Kind::bigint);
                     }));
  }
  if (name == "width_bucket") {
    return call_with(name, Kind::integer, arguments,
                     {double_type, double_type, double_type, Kind::integer},
                     cellwise<Word, double, double, double, Word>(&bucket_of));
  }
  if (arguments.size() != 1 || !arguments[0]->type.is_number()) return nullptr;
  const Expr& x = arguments[0];
  if (name == "radians") return operate("*", {x, number(std::numbers::pi / 180)});
  if (name == "degrees") return operate("/", {x, number(std::numbers::pi / 180)});
  if (name == "isnan") return operate("=", {x, number(NAN)});
  const auto whole = [](Word value) { return whole_constant(value, Kind::smallint); };
  if (name == "sign") {
    const Expr zero = x->type.is_exact() ? cast(x, Kind::integer) : x;
    return choice(
        {operate("<", {x, whole(0)}), whole(-1), operate(">", {x, whole(0)}), whole(1), zero});
  }
  if ((name == "abs" || name == "@") && x->type.is_exact())
    return choice({operate("<", {x, whole(0)}), operate("-", {x}), x});
  return nullptr;
}
}  // namespace

Expr math_function(const std::string& name, Exprs arguments) {
  if (Expr found = derived(name, arguments)) return found;
  const std::string_view usual = name == "ceiling"              ? "ceil"
                                 : name == "log"                ? "log10"
                                 : name == "pow" || name == "^" ? "power"
                                 : name == "@"                  ? "abs"
                                                                : std::string_view(name);
  const auto* const function = std::ranges::find(functions, usual, &Function::name);
  if (function == std::end(functions) || arguments.empty()) return nullptr;
  const Operation operation = function->operation;
  if (arguments.size() == 2 && (operation == Operation::rint || operation == Operation::trunc))
    return to_places(*function, std::move(arguments));
  if (arguments.size() != (is_binary(operation) ? 2U : 1U)) return nullptr;
  if (operation == Operation::rint && arguments[0]->type == inexact_numeric)
    return to_places(*function, {arguments[0], whole_constant(0)});
  // PostgreSQL rounds an integer as a double.
  if (arguments[0]->type.kind == Kind::decimal && Operation::floor <= operation &&
      operation <= Operation::rint)
    return round_exact(*function, arguments[0], 0);
  const auto type = common_type(arguments.front()->type, arguments.back()->type);
  if (!type || !type->is_extended()) return with_floats(*function, std::move(arguments));
  unify(arguments, name);
  return call(name, *type, std::move(arguments), extended_kernel(operation));
}
}  // namespace whorl::sql
