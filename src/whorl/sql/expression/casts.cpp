#include <fmt/format.h>

#include "whorl/core/error.hpp"
#include "whorl/precision/text.hpp"
#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/expression/kernels.hpp"
#include "whorl/sql/values/calendar.hpp"
#include "whorl/sql/values/spelling.hpp"

namespace whorl::sql {
namespace {
void to_text(std::span<const Vector> arguments, Vector& result) {
  Heap& heap = result.own_heap();
  std::string text;
  for (std::size_t row = 0; row < result.size; ++row) {
    text.clear();
    if (!result.is_null(row)) append_value(text, arguments[0], row);
    result.cells<Text>()[row] = heap.add(text);
  }
}

/// Text, or a number by way of its text.
void by_parsing(std::span<const Vector> arguments, Vector& result) {
  std::memset(result.values.get(), 0, result.size * result.type.width());
  std::string text;
  for (std::size_t row = 0; row < result.size; ++row) {
    if (result.is_null(row)) continue;
    text.clear();
    append_value(text, arguments[0], row);
    parse_value(text, result, row);
  }
}

Kernel between_exact(Type from, Type to) {
  const int shift = to.scale - from.scale;
  const bool is_safe =
      shift >= 0 && (from.is_whole() && to.is_whole()
                         ? from.kind <= to.kind
                         : from.whole_digits() + (to.is_whole() ? 1 : 0) <= to.whole_digits());
  if (is_safe && shift == 0 && from.width() == to.width()) return share_cells;
  const Wide unit = powers_of_ten[std::abs(shift)];
  return with_exact_cell(from, [&]<class In>(In) {
    return with_exact_cell(to, [&]<class Out>(Out) {
      if (is_safe) {
        return cellwise<Out, In>([factor = static_cast<Out>(unit)](In value) {
          return static_cast<Out>(value) * factor;
        });
      }
      return cellwise<Out, In>([=](Wide value) {
        if (shift < 0) {
          value = (value + (value < 0 ? -unit : unit) / 2) / unit;
        } else if (__builtin_mul_overflow(value, unit, &value)) {
          fail_on_range(to);
        }
        return to.is_whole() ? checked_whole(value, to.kind) : checked_decimal(value, to.precision);
      });
    });
  });
}

Kernel from_exact(Type from, Type to) {
  if (to.is_exact()) return between_exact(from, to);
  if (to.is_extended()) return by_parsing;
  if (to.kind == Kind::boolean && from.is_whole())
    return cellwise<Flag, Word>([](Word value) { return value != 0; });
  if (!to.is_float()) return nullptr;
  if (from.is_whole() && to.kind == Kind::double_precision)
    return cellwise<double, Word>([](Word value) { return static_cast<double>(value); });
  return with_exact_cell(from, [&]<class In>(In) {
    return cellwise<double, In>([scale = from.scale, is_real = to.kind == Kind::real](In value) {
      const double nearest = decimal_to_double(value, scale);
      return is_real ? checked_real(nearest) : nearest;
    });
  });
}

Kernel from_float(Type from, Type to) {
  if (to.kind == Kind::double_precision) return share_cells;
  if (to.kind == Kind::real) return cellwise<double, double>(&checked_real);
  if (to.kind == Kind::double_double) return cellwise<DoubleDouble, double>(std::identity{});
  if (to.kind == Kind::quad_double) return cellwise<QuadDouble, double>(std::identity{});
  if (to.is_whole()) {
    return cellwise<Word, double>(
        [kind = to.kind, is_numeric = from == inexact_numeric](double value) {
          if (!(std::abs(value) < 1e30)) fail_on_range(kind);
          return checked_whole(static_cast<Wide>(is_numeric ? std::round(value) : std::rint(value)),
                               kind);
        });
  }
  if (to.kind != Kind::decimal) return nullptr;
  // As in PostgreSQL, only the digits that every such float has count.
  return with_exact_cell(to, [&]<class Out>(Out) {
    return cellwise<Out, double>([to, digits = from.kind == Kind::real ? 6 : 15](double value) {
      const auto numeral = Numeral::of(fmt::format("{:.{}g}", value, digits));
      const auto scaled = numeral ? numeral->at_scale(to.scale) : std::nullopt;
      return checked_decimal(scaled.value_or(powers_of_ten.back()), to.precision);
    });
  });
}

template <class In>
Kernel from_extended(Type to) {
  if (to.kind == Kind::double_precision) return cellwise<double, In>(std::identity{});
  if (to.kind == Kind::double_double) return cellwise<DoubleDouble, In>(std::identity{});
  if (to.kind == Kind::quad_double) return cellwise<QuadDouble, In>(std::identity{});
  return to.is_number() ? by_parsing : nullptr;
}

Kernel cast_kernel(Type from, Type to) {
  if (to.is_text()) return from.is_text() ? share_cells : to_text;
  if (from.is_text()) return by_parsing;
  if (from.is_exact()) return from_exact(from, to);
  if (from.is_float()) return from_float(from, to);
  if (from.kind == Kind::double_double) return from_extended<DoubleDouble>(to);
  if (from.kind == Kind::quad_double) return from_extended<QuadDouble>(to);
  if (from.kind == Kind::boolean && to.is_whole()) return cellwise<Word, Flag>(std::identity{});
  if (from.kind == Kind::date && to.kind == Kind::timestamp)
    return cellwise<Word, Word>(
        [](Word days) { return checked_days(days) * microseconds_per_day; });
  if (from.kind == Kind::timestamp && to.kind == Kind::date)
    return cellwise<Word, Word>([](Word time) { return floor_divide(time, microseconds_per_day); });
  return nullptr;
}

/// A quoted number that meets a decimal keeps its own digits.
Expr as_numeral(const Expr& value) {
  if (value->type.kind != Kind::unknown || !value->is_constant() || value->is_null()) return value;
  const auto numeral = Numeral::of(value->value.cells<Text>()->view());
  const auto type = numeral ? numeral->type() : std::nullopt;
  return type ? cast(value, *type) : value;
}
}  // namespace

Expr cast(const Expr& value, Type type) {
  if (value->type == type) return value;
  if (value->is_null()) return null_of(type);
  if (value->type.kind == Kind::unknown && value->is_constant() && !type.is_text()) {
    Vector parsed(type, 1);
    parse_value(value->value.cells<Text>()->view(), parsed, 0);
    return constant(std::move(parsed));
  }
  if (value->type.is_extended() && type.is_whole())
    return cast(cast(operate("round", {value}), {Kind::decimal, Type::most_digits}), type);
  Kernel kernel = cast_kernel(value->type, type);
  if (!kernel)
    throw InputError(fmt::format("cannot cast type {} to {}", value->type.name(), type.name()));
  return call("cast", type, {value}, std::move(kernel));
}

Expr widened(const Expr& value, Type type) {
  return common_type(value->type, type) == type ? cast(value, type) : nullptr;
}

std::optional<Type> common_type(Type one, Type other) {
  if (one.kind > other.kind) std::swap(one, other);
  if (one == other || one.kind == Kind::unknown || (one.is_moment() && other.is_moment()))
    return other;
  if (!one.is_number() || !other.is_number()) return std::nullopt;
  if (one.is_float() && other.is_float()) return Kind::double_precision;
  if (other.kind == Kind::real) return Kind::double_precision;
  if (other.kind != Kind::decimal) return other;
  const int scale = std::max(one.scale, other.scale);
  const int digits = std::max(one.whole_digits(), other.whole_digits()) + scale;
  return Type(Kind::decimal, std::min(digits, Type::most_digits), scale);
}

Type decimal_type_of(const Expr& value) {
  Type type(Kind::decimal, value->type.whole_digits() + value->type.scale, value->type.scale);
  if (value->is_constant() && value->type.is_whole()) {
    const Wide whole = *value->value.cells<Word>();
    while (type.precision > 1 && std::max(whole, -whole) < powers_of_ten[type.precision - 1])
      --type.precision;
  }
  return type;
}

Type unify(Exprs& values, std::string_view construct) {
  const bool has_decimal = std::ranges::count(values, Kind::decimal, [](const Expr& value) {
                             return value->type.kind;
                           }) > 0;
  Type type;
  for (Expr& value : values) {
    if (has_decimal) value = as_numeral(value);
    const auto both = common_type(
        type, has_decimal && value->type.is_exact() ? decimal_type_of(value) : value->type);
    if (!both) {
      throw InputError(fmt::format("{} types {} and {} cannot be matched", construct, type.name(),
                                   value->type.name()));
    }
    type = *both;
  }
  if (type.kind == Kind::unknown) type = Kind::text;
  for (Expr& value : values) value = cast(value, type);
  return type;
}

Expr as_condition(const Expr& value, std::string_view construct) {
  if (Expr condition = widened(value, Kind::boolean)) return condition;
  throw InputError(fmt::format("argument of {} must be type boolean, not type {}", construct,
                               value->type.name()));
}

Expr resolved(const Expr& value) {
  return value->type.kind == Kind::unknown ? cast(value, Kind::text) : value;
}
}  // namespace whorl::sql
