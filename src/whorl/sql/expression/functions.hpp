#pragma once
#include <optional>

#include "whorl/precision/operation.hpp"
#include "whorl/sql/expression/expression.hpp"

/// Makes expressions by PostgreSQL's rules for types. All throw InputError where those have none.
namespace whorl::sql {
/// A double where PostgreSQL has a numeric. It rounds half away from zero, as that would.
inline constexpr Type inexact_numeric{Kind::double_precision, 1};

[[nodiscard]] Expr cast(const Expr& value, Type type);
/// Only if that needs no saying, as from an integer to a double. Else it is null.
[[nodiscard]] Expr widened(const Expr& value, Type type);
[[nodiscard]] std::optional<Type> common_type(Type one, Type other);
/// Casts all to one type, and returns it. `construct` is what a message calls their place.
Type unify(Exprs& values, std::string_view construct);
[[nodiscard]] Expr as_condition(const Expr& value, std::string_view construct);
/// A literal that has met no type becomes text.
[[nodiscard]] Expr resolved(const Expr& value);
/// An exact number as the narrowest decimal that holds it.
[[nodiscard]] Type decimal_type_of(const Expr& value);

/// Functions beyond the engine's own. It gives null for what it doesn't have.
using Library = std::function<Expr(const std::string& name, const Exprs& arguments)>;

/// A function, or an operator by its sign. One with a single argument is a prefix.
[[nodiscard]] Expr operate(const std::string& name, Exprs arguments);
[[nodiscard]] Expr is_null(const Expr& value);
[[nodiscard]] Expr negation(const Expr& condition);
[[nodiscard]] Expr in_list(const Expr& value, const Exprs& list);
/// Conditions and values in turn, and a last value.
[[nodiscard]] Expr choice(Exprs parts);
[[nodiscard]] Expr coalesce(Exprs values);

inline constexpr const char* not_distinct = "is not distinct from";
/// The comparison that holds with its sides swapped. Empty if `name` is none.
[[nodiscard]] std::string_view mirrored(std::string_view name);

// The families of operate(). Each gives null for what it doesn't have.
[[nodiscard]] Expr comparison_function(const std::string& name, Exprs arguments);
[[nodiscard]] Expr arithmetic_function(const std::string& name, Exprs arguments);
[[nodiscard]] Expr math_function(const std::string& name, Exprs arguments);
[[nodiscard]] Expr date_function(const std::string& name, Exprs arguments);
[[nodiscard]] Expr date_format_function(const std::string& name, Exprs arguments);
[[nodiscard]] Expr text_function(const std::string& name, Exprs arguments);
[[nodiscard]] Expr pattern_function(const std::string& name, Exprs arguments);

/// A function of fixed types, or null unless the arguments widen to them.
[[nodiscard]] Expr call_with(const std::string& name, Type result, Exprs arguments,
                             const std::vector<Type>& types, Kernel kernel);
/// For double_double and quad_double.
[[nodiscard]] Kernel extended_kernel(precision::Operation operation);
[[nodiscard]] std::string signature_of(const std::string& name, const Exprs& arguments);
}  // namespace whorl::sql
