#include "whorl/core/error.hpp"
#include "whorl/precision_arrays/operations.hpp"
#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/expression/kernels.hpp"
#include "whorl/sql/values/spelling.hpp"

namespace whorl::sql {
namespace {
using precision::Operation;

[[noreturn]] void fail_on_zero() { throw InputError("division by zero"); }

/// Returns whether it overflows.
template <char sign, class Cell>
bool overflows(Cell one, Cell other, Cell& result) {
  if constexpr (sign == '+') return __builtin_add_overflow(one, other, &result);
  if constexpr (sign == '-') return __builtin_sub_overflow(one, other, &result);
  if constexpr (sign == '*') return __builtin_mul_overflow(one, other, &result);
  if (other == 0) fail_on_zero();
  if (other == -1) return __builtin_sub_overflow(Cell{0}, sign == '/' ? one : 0, &result);
  result = sign == '/' ? one / other : one % other;
  return false;
}

template <char sign>
Kernel on_wholes(Kind kind) {
  const Word most = kind == Kind::smallint  ? INT16_MAX
                    : kind == Kind::integer ? INT32_MAX
                                            : INT64_MAX;
  return cellwise<Word, Word, Word>([kind, most](Word one, Word other) {
    Word result = 0;
    if (overflows<sign>(one, other, result) || result > most || result < ~most) fail_on_range(kind);
    return result;
  });
}

template <char sign>
Kernel on_floats(Kind kind) {
  return cellwise<double, double, double>([kind](double one, double other) {
    if ((sign == '/' || sign == '%') && other == 0 && !std::isnan(one)) fail_on_zero();
    const double result = sign == '+'   ? one + other
                          : sign == '-' ? one - other
                          : sign == '*' ? one * other
                          : sign == '/' ? one / other
                                        : std::fmod(one, other);
    if (std::isinf(result) && std::isfinite(one) && std::isfinite(other)) fail_on_range(kind);
    return kind == Kind::real ? checked_real(result) : result;
  });
}

/// Where the type has digits to spare, nothing needs a check.
template <char sign>
Kernel on_decimals(Type type) {
  if (type.is_word() && sign != '%') {
    return cellwise<Word, Word, Word>([](std::uint64_t one, std::uint64_t other) {
      return sign == '+' ? one + other : sign == '-' ? one - other : one * other;
    });
  }
  return with_exact_cell(type, []<class Cell>(Cell) {
    return cellwise<Cell, Cell, Cell>([](Wide one, Wide other) {
      if (sign == '*' && one == static_cast<Word>(one) && other == static_cast<Word>(other))
        return Wide{static_cast<Word>(one)} * static_cast<Word>(other);
      Wide result = 0;
      if (overflows<sign>(one, other, result)) fail_on_range(Kind::decimal);
      return checked_decimal(result, Type::most_digits);
    });
  });
}

template <char sign>
Expr with_decimals(const std::string& name, Exprs sides) {
  const Type one = decimal_type_of(sides[0]);
  const Type other = decimal_type_of(sides[1]);
  const int scale = sign == '*' ? one.scale + other.scale : std::max(one.scale, other.scale);
  if (scale > Type::most_digits) fail_on_range(Kind::decimal);
  const int digits = sign == '*' ? one.precision + other.precision
                                 : std::max(one.whole_digits(), other.whole_digits()) + scale + 1;
  const Type type(Kind::decimal, std::min(digits, Type::most_digits), scale);
  if (sign == '*' && !type.is_word() && sides[0]->type.is_word() && sides[1]->type.is_word()) {
    return call(name, type, std::move(sides),
                cellwise<Wide, Word, Word>([](Wide a, Word b) { return a * b; }));
  }
  for (Expr& side : sides)
    side = cast(side, {Kind::decimal, type.precision, sign == '*' ? side->type.scale : scale});
  return call(name, type, std::move(sides), on_decimals<sign>(type));
}

template <char sign>
Expr with_numbers(const std::string& name, Exprs sides, std::optional<Operation> operation) {
  const auto both = common_type(sides[0]->type, sides[1]->type);
  if (!both || !both->is_number() || (both->is_extended() && !operation)) return nullptr;
  if (both->kind == Kind::decimal && sign == '/') {
    for (Expr& side : sides) side = cast(side, inexact_numeric);
  } else if (both->kind == Kind::decimal) {
    if (!sides[0]->type.is_exact() || !sides[1]->type.is_exact()) unify(sides, name);
    return with_decimals<sign>(name, std::move(sides));
  }
  const Type type = unify(sides, name);
  return call(name, type, std::move(sides),
              type.is_whole()   ? on_wholes<sign>(type.kind)
              : type.is_float() ? on_floats<sign>(type.kind)
                                : extended_kernel(operation.value_or(Operation::add)));
}

Expr with_bits(const std::string& name, Exprs sides) {
  const auto both = common_type(sides[0]->type, sides[1]->type);
  if (!both || !both->is_whole()) return nullptr;
  const bool shifts = name.size() == 2;
  const Type type = shifts && sides[0]->type.is_whole() ? sides[0]->type : *both;
  unify(sides, name);
  return call(
      name, type, std::move(sides),
      cellwise<Word, Word, Word>([sign = name[0], kind = type.kind](Word one, Word other) -> Word {
        if (sign == '&') return one & other;
        if (sign == '|') return one | other;
        if (sign == '#') return one ^ other;
        const Word places = other & (kind == Kind::bigint ? 63 : 31);
        const Word moved = sign == '<' ? one << places : one >> places;
        if (kind == Kind::smallint) return static_cast<std::int16_t>(moved);
        return kind == Kind::integer ? static_cast<std::int32_t>(moved) : moved;
      }));
}

Expr with_prefix(const std::string& name, const Expr& value) {
  const Type type = value->type;
  if (name == "+" && type.is_number()) return value;
  if (name == "~" && type.is_whole()) return operate("#", {value, whole_constant(-1, type.kind)});
  if (name != "-" || !type.is_number()) return nullptr;
  if (type.is_whole()) return operate("-", {whole_constant(0, type.kind), value});
  if (type.is_extended()) return call(name, type, {value}, extended_kernel(Operation::negate));
  if (type.is_float()) return call(name, type, {value}, cellwise<double, double>(std::negate{}));
  return call(name, type, {value}, with_exact_cell(type, []<class Cell>(Cell) {
                return cellwise<Cell, Cell>(std::negate{});
              }));
}

template <class Number>
void apply_extended(Operation operation, std::span<const Vector> arguments, Vector& result) {
  static const Threads alone(1);
  const Number* const x = arguments.front().cells<Number>();
  const Number* const y = arguments.back().cells<Number>();
  auto* const out = result.cells<Number>();
  const std::size_t count = result.size;
  is_binary(operation) ? precision::apply(alone, operation, view_of(x, count), view_of(y, count),
                                          view_of(out, count))
                       : precision::apply(alone, operation, view_of(x, count), view_of(out, count));
  for (std::size_t row = 0; row < count; ++row) {
    if (isfinite(out[row]) || result.is_null(row) || !isfinite(x[row]) || !isfinite(y[row]))
      continue;
    if (operation == Operation::divide && y[row] == 0) fail_on_zero();
    if (isnan(out[row])) throw InputError("input is out of range");
    fail_on_range(result.type);
  }
}
}  // namespace

Kernel extended_kernel(Operation operation) {
  return [operation](std::span<const Vector> arguments, Vector& result) {
    (result.type.kind == Kind::double_double
         ? apply_extended<DoubleDouble>
         : apply_extended<QuadDouble>)(operation, arguments, result);
  };
}

Expr arithmetic_function(const std::string& name, Exprs arguments) {
  if (arguments.size() == 1) return with_prefix(name, arguments[0]);
  if (arguments.size() != 2) return nullptr;
  if (name == "+") return with_numbers<'+'>(name, arguments, Operation::add);
  if (name == "-") return with_numbers<'-'>(name, arguments, Operation::subtract);
  if (name == "*") return with_numbers<'*'>(name, arguments, Operation::multiply);
  if (name == "/") return with_numbers<'/'>(name, arguments, Operation::divide);
  if (name == "%" || name == "mod") return with_numbers<'%'>("%", arguments, std::nullopt);
  if (name == "&" || name == "|" || name == "#" || name == "<<" || name == ">>")
    return with_bits(name, std::move(arguments));
  return nullptr;
}
}  // namespace whorl::sql
