#pragma once
#include "whorl/precision/detail/networks.hpp"

/// Arithmetic on any values of several terms, with IEEE's rules for zeros, infinities and NaN.
namespace whorl::precision::detail {
template <class L, int count>
WHORL_INLINE const L& lead(const Terms<L, count>& x) {
  return x[0];
}

/// The networks turn infinities into NaN and lose the sign of zero. There, `plain` is right: the
/// same operation on the leading terms.
template <class L, int count>
WHORL_INLINE Terms<L, count> settled(const Terms<L, count>& result, const L& plain) {
  const auto is_right = is_regular(result[0]);
  if (all(is_right)) [[likely]]
    return result;
  const L other = select(result[0] == 0.0, copysign(L(0.0), plain), plain);
  return select(is_right, result, Terms<L, count>(select(is_nan(plain), L(+not_a_number), other)));
}

template <class L, int count, int of_y>
WHORL_PORTABLE inline auto operator+(const Terms<L, count>& x, const Terms<L, of_y>& y) {
  return settled(add<count>(x, y), x[0] + y[0]);
}
template <class L, int count, int of_y>
WHORL_INLINE auto operator-(const Terms<L, count>& x, const Terms<L, of_y>& y) {
  return x + -y;
}
template <class L, int count, int of_y>
WHORL_PORTABLE inline auto operator*(const Terms<L, count>& x, const Terms<L, of_y>& y) {
  return settled(multiply<count>(x, y), x[0] * y[0]);
}
template <class L, int count>
WHORL_INLINE auto operator+(const Terms<L, count>& x, double y) {
  return x + single<L>(y);
}

/// Long division, for ordinary magnitudes. Each digit is the nearest double, so that what is left
/// needs a term fewer.
template <int count, class L, int of_x, int of_y>
WHORL_PORTABLE inline Terms<L, count> quotient(const Terms<L, of_x>& x, const Terms<L, of_y>& y) {
  const L first = x[0] / y[0];
  const L rest = fused(-first, y[1], fused(-first, y[0], x[0]) + x[1]);
  if constexpr (count == 2) {
    return fast_two_sum(first, rest / y[0]);
  } else {
    const auto digit = single(first + rest / y[0]);
    const auto left = add<count>(x, multiply<count>(y, -digit));
    return add<count>(quotient<count - 1>(left, y), digit);
  }
}

template <class L, int count>
WHORL_PORTABLE inline Terms<L, count> operator/(const Terms<L, count>& x,
                                                const Terms<L, count>& y) {
  // What is left of a tiny number would underflow, and a multiple near a huge one overflow.
  const auto is_tiny = abs(x[0]) < 0x1p-700;
  const auto is_huge = abs(x[0]) > 0x1p1020;
  if (!any(is_tiny || is_huge)) [[likely]]
    return settled(quotient<count>(x, y), x[0] / y[0]);
  const L factor = select(is_tiny, L(0x1p300), select(is_huge, L(0.25), L(1.0)));
  return settled(quotient<count>(each_times(x, factor), each_times(y, factor)), x[0] / y[0]);
}

template <class L, int count>
WHORL_INLINE Terms<L, count> ordinary_root(const Terms<L, count>& x) {
  const L first = sqrt(x[0]);
  const auto half = fast_two_sum(first, (fused(-first, first, x[0]) + x[1]) / (first + first));
  if constexpr (count == 2) {
    return settled(half, first);
  } else {
    const auto left = add<count>(x, multiply<count>(half, -half));
    return settled(add<count>(half, quotient<2>(left, each_times(half, 2.0))), first);
  }
}

template <class L, int count>
WHORL_PORTABLE inline Terms<L, count> sqrt(const Terms<L, count>& x) {
  const auto is_tiny = x[0] < 0x1p-700;
  const auto is_huge = x[0] > 0x1p1020;
  if (!any(is_tiny || is_huge)) [[likely]]
    return ordinary_root(x);
  const L factor = select(is_tiny, L(0x1p200), select(is_huge, L(0.5), L(1.0)));
  return each_times(ordinary_root(each_times(x, factor * factor)), L(1.0) / factor);
}

/// The whole part of the leading term's binary logarithm. It is below all others for zero, and
/// above them for what is not finite.
template <class L, int count>
WHORL_INLINE L exponent_of(const Terms<L, count>& x) {
  const auto is_tiny = abs(x[0]) < 0x1p-900;
  return select(is_tiny, biased_exponent(x[0] * 0x1p100) - 1123.0, biased_exponent(x[0]) - 1023.0);
}

/// x 2^power, for a whole power.
template <class L, int count>
WHORL_PORTABLE inline Terms<L, count> scaled(const Terms<L, count>& x,
                                             const std::type_identity_t<L>& power) {
  const L whole = clamped(power, 2040);
  const L half = floor(whole * 0.5);
  const auto result = each_times(each_times(x, power_of_two(half)), power_of_two(whole - half));
  return settled(result, result[0]);
}

template <class L, int count>
WHORL_PORTABLE inline Terms<L, count> floor(const Terms<L, count>& x) {
  const L first = floor(x[0]);
  if constexpr (count == 1) {
    return single(first);
  } else {
    const auto goes_on = first == x[0] && abs(x[1]) > 0.0;
    if (!any(goes_on)) return Terms<L, count>(first);
    const auto sum = add<count>(floor(some_of<count - 1, 1>(x)), single(first));
    return select(goes_on, settled(sum, first), Terms<L, count>(first));
  }
}

/// The leading term, unless the second is a tie that the third decides.
template <int count>
WHORL_INLINE double nearest_double(const Terms<Lane, count>& x) {
  if constexpr (count > 2) {
    const Lane step = x[1] + x[1];
    const bool leans_on = (x[1] > 0.0 && x[2] > 0.0) || (x[1] < 0.0 && x[2] < 0.0);
    if (leans_on && (x[0] + step) - x[0] == step) return (x[0] + step).value;
  }
  return x[0].value;
}
}  // namespace whorl::precision::detail
