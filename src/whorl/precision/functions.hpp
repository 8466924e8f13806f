#pragma once
#include <concepts>

#include "whorl/precision/detail/lane.hpp"
#include "whorl/precision/operation.hpp"

/// The operators and functions of DoubleDouble, QuadDouble and ManyDigits. Where two numbers meet,
/// one may be a double or an integer, and is first rounded to the type of the other.
namespace whorl::precision {
template <class T>
concept Extended = requires(const T& x) { T::template apply<Operation::add>(x, x); };

namespace detail {
template <class X, class Y>
concept Operands =
    (Extended<X> && std::convertible_to<Y, X>) || (Extended<Y> && std::convertible_to<X, Y>);

template <Operation operation, class X, class Y>
WHORL_INLINE auto apply_to_both(const X& x, const Y& y) {
  using Number = std::conditional_t<Extended<X> && std::convertible_to<Y, X>, X, Y>;
  return Number::template apply<operation>(x, y);
}

template <class X, class Y>
WHORL_INLINE double side_of(const X& x, const Y& y) {
  return static_cast<double>(apply_to_both<Operation::compare>(x, y));
}
}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WHORL_UNARY(name)                            \
  template <Extended T>                              \
  [[nodiscard]] WHORL_PORTABLE T name(const T& x) {  \
    return T::template apply<Operation::name>(x, x); \
  }
#define WHORL_BINARY_AS(name, operation)                           \
  template <class X, class Y>                                      \
    requires detail::Operands<X, Y>                                \
  [[nodiscard]] WHORL_PORTABLE auto name(const X& x, const Y& y) { \
    return detail::apply_to_both<Operation::operation>(x, y);      \
  }
#define WHORL_BINARY(name) WHORL_BINARY_AS(name, name)
#define WHORL_OPERATOR(sign, operation)                     \
  WHORL_BINARY_AS(operator sign, operation)                 \
  template <Extended T, std::convertible_to<T> Y>           \
  WHORL_PORTABLE T& operator sign## = (T & x, const Y& y) { \
    return x = x sign y;                                    \
  }
#define WHORL_COMPARISON(sign)                                              \
  template <class X, class Y>                                               \
    requires detail::Operands<X, Y>                                         \
  [[nodiscard]] WHORL_PORTABLE bool operator sign(const X& x, const Y& y) { \
    return detail::side_of(x, y) sign 0;                                    \
  }
WHORL_UNARY_FUNCTIONS(WHORL_UNARY)
WHORL_BINARY_FUNCTIONS(WHORL_BINARY)
WHORL_OPERATOR(+, add)
WHORL_OPERATOR(-, subtract)
WHORL_OPERATOR(*, multiply)
WHORL_OPERATOR(/, divide)
WHORL_COMPARISON(==)
WHORL_COMPARISON(!=)
WHORL_COMPARISON(<)
WHORL_COMPARISON(<=)
WHORL_COMPARISON(>)
WHORL_COMPARISON(>=)
// NOLINTEND(bugprone-macro-parentheses)
#undef WHORL_UNARY
#undef WHORL_BINARY_AS
#undef WHORL_BINARY
#undef WHORL_OPERATOR
#undef WHORL_COMPARISON

template <Extended T>
[[nodiscard]] WHORL_PORTABLE T operator-(const T& x) {
  return T::template apply<Operation::negate>(x, x);
}
template <Extended T>
[[nodiscard]] WHORL_PORTABLE T operator+(const T& x) {
  return x;
}
template <Extended T>
[[nodiscard]] WHORL_PORTABLE T fabs(const T& x) {
  return abs(x);
}

template <Extended T>
[[nodiscard]] WHORL_PORTABLE bool isnan(const T& x) {
  return detail::is_nan(x.lead());
}
template <Extended T>
[[nodiscard]] WHORL_PORTABLE bool isinf(const T& x) {
  return detail::is_infinite(x.lead());
}
template <Extended T>
[[nodiscard]] WHORL_PORTABLE bool isfinite(const T& x) {
  return detail::is_finite(x.lead());
}
template <Extended T>
[[nodiscard]] WHORL_PORTABLE bool signbit(const T& x) {
  return detail::has_minus(x.lead());
}
}  // namespace whorl::precision
