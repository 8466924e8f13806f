#pragma once
#include "whorl/precision/detail/lane.hpp"
#include "whorl/precision/operation.hpp"

/// Every operation, with its special cases, for numbers of terms and of limbs alike. A kind of
/// number brings its arithmetic and the few functions that term_functions.hpp has. No formula
/// loses more than a bit or two to cancellation.
namespace whorl::precision::detail::formulas {
template <class Number>
using LaneOf = std::remove_cvref_t<decltype(lead(std::declval<Number>()))>;

template <class Number>
WHORL_INLINE Number exactly(double value) {
  return Number(LaneOf<Number>(value));
}

template <class Mask, class Number>
WHORL_INLINE Number unless(const Mask& mask, double value, const Number& otherwise) {
  return select(mask, exactly<Number>(value), otherwise);
}

/// For functions that pass through zero with a slope of one.
template <class Number>
WHORL_INLINE Number or_itself_if_tiny(const Number& x, const Number& result) {
  return select(exponent_of(x) < -8.0 - Number::bits, x, result);
}

/// Has the sign of x - y. A number may be spelled in terms in two ways, so they are not compared.
template <class Number>
WHORL_INLINE auto gap(const Number& x, const Number& y) {
  return select(is_infinite(lead(x)) && lead(x) == lead(y), LaneOf<Number>(0.0), lead(x - y));
}

template <class Number>
WHORL_INLINE auto is_whole(const Number& x) {
  return gap(floor(x), x) == 0.0;
}

/// For a whole number.
template <class Number>
WHORL_INLINE auto is_odd(const Number& x) {
  return !is_whole(scaled(x, -1.0));
}

#define WHORL_FORMULA     \
  template <class Number> \
  WHORL_PORTABLE inline Number

WHORL_FORMULA copy_of(const Number& x) { return x; }
WHORL_FORMULA negate_of(const Number& x) { return select(is_nan(lead(x)), x, -x); }
WHORL_FORMULA abs_of(const Number& x) { return select(has_minus(lead(x)), -x, x); }
WHORL_FORMULA copysign_of(const Number& x, const Number& sign) {
  return select(has_minus(lead(sign)), negate_of(abs_of(x)), abs_of(x));
}
WHORL_FORMULA add_of(const Number& x, const Number& y) { return x + y; }
WHORL_FORMULA subtract_of(const Number& x, const Number& y) { return x - y; }
WHORL_FORMULA multiply_of(const Number& x, const Number& y) { return x * y; }
WHORL_FORMULA divide_of(const Number& x, const Number& y) { return x / y; }
WHORL_FORMULA sqrt_of(const Number& x) { return sqrt(x); }

WHORL_FORMULA compare_of(const Number& x, const Number& y) {
  const auto side = gap(x, y);
  return unless(side < 0.0, -1, unless(side > 0.0, 1, Number(abs(side))));
}
/// Of two zeros, the one with a minus.
WHORL_FORMULA minimum_of(const Number& x, const Number& y) {
  const auto side = gap(x, y);
  return select(is_nan(lead(x)) || side < 0.0 || (side == 0.0 && has_minus(lead(x))), x, y);
}
WHORL_FORMULA maximum_of(const Number& x, const Number& y) {
  return negate_of(minimum_of(negate_of(x), negate_of(y)));
}

WHORL_FORMULA floor_of(const Number& x) { return floor(x); }
WHORL_FORMULA ceil_of(const Number& x) { return negate_of(floor(negate_of(x))); }
WHORL_FORMULA trunc_of(const Number& x) { return copysign_of(floor(abs_of(x)), x); }

template <bool ties_to_even, class Number>
WHORL_PORTABLE inline Number nearest(const Number& x) {
  const Number below = floor(abs_of(x));
  const auto side = gap(abs_of(x) - below, exactly<Number>(0.5));
  auto rises = side == 0.0;
  if (ties_to_even && any(rises)) rises = rises && is_odd(below);
  return copysign_of(select(rises || side > 0.0, below + 1.0, below), x);
}
WHORL_FORMULA rint_of(const Number& x) { return nearest<true>(x); }
WHORL_FORMULA round_of(const Number& x) { return nearest<false>(x); }

WHORL_FORMULA hypot_of(const Number& x, const Number& y) {
  const auto power = select(exponent_of(x) > exponent_of(y), exponent_of(x), exponent_of(y));
  const Number a = scaled(x, -power);
  const Number b = scaled(y, -power);
  return unless(is_infinite(lead(x)) || is_infinite(lead(y)), infinity,
                scaled(sqrt(a * a + b * b), power));
}

WHORL_FORMULA exp_of(const Number& x) {
  const auto [rest, power] = split_exp(x);
  return scaled(rest + 1.0, power);
}
WHORL_FORMULA expm1_of(const Number& x) {
  const auto [rest, power] = split_exp(x);
  return or_itself_if_tiny(
      x, select(power == 0.0 && !is_nan(lead(x)), rest, scaled(rest + 1.0, power) + -1.0));
}

WHORL_FORMULA any_log(const Number& x, const Number& above_one) {
  const auto is_plain = is_finite(lead(x)) && lead(x) > 0.0;
  const Number edge = unless(lead(x) == 0.0, -infinity, unless(lead(x) < 0.0, not_a_number, x));
  return select(is_plain, regular_log(unless(!is_plain, 1, x), unless(!is_plain, 0, above_one)),
                edge);
}
WHORL_FORMULA log_of(const Number& x) { return any_log(x, x + -1.0); }
WHORL_FORMULA log1p_of(const Number& x) { return or_itself_if_tiny(x, any_log(x + 1.0, x)); }
WHORL_FORMULA log2_of(const Number& x) { return tidied(log_of(x) / ln2_like(x)); }
WHORL_FORMULA log10_of(const Number& x) { return tidied(log_of(x) / ln10_like(x)); }

WHORL_FORMULA pow_of(const Number& x, const Number& y) {
  const auto is_plain = is_regular(lead(x)) && is_finite(lead(y));
  Number result = regular_power(unless(!is_plain, 1, abs_of(x)), unless(!is_plain, 1, y));
  if (!all(is_plain)) {
    const auto side = gap(abs_of(x), exactly<Number>(1));
    const auto grows = (side > 0.0 && lead(y) > 0.0) || (side < 0.0 && lead(y) < 0.0);
    const auto is_one = lead(y) == 0.0 || (side == 0.0 && (lead(x) > 0.0 || !is_nan(lead(y))));
    const Number edge = unless(is_nan(side) || is_nan(lead(y)), not_a_number,
                               unless(grows, infinity, exactly<Number>(0)));
    result = select(is_plain, result, unless(is_one, 1, edge));
  }
  const auto is_negative = has_minus(lead(x));
  if (!any(is_negative)) return result;
  const auto has_whole_y = is_whole(y);
  result = select(is_negative && has_whole_y && is_odd(y), negate_of(result), result);
  return unless(is_negative && is_plain && !has_whole_y, not_a_number, result);
}
WHORL_FORMULA exp2_of(const Number& x) { return pow_of(exactly<Number>(2), x); }

/// By Newton's method, first in doubles. Each step doubles the good bits.
WHORL_FORMULA cbrt_of(const Number& x) {
  const auto is_plain = is_regular(lead(x));
  const auto power = floor(exponent_of(x) / 3.0);
  const Number cube = unless(!is_plain, 1, scaled(abs_of(x), power * -3.0));
  auto guess = sqrt(lead(cube)) * 0.546 + 0.47;
  for (int step = 0; step < 4; ++step) {
    const auto square = guess * guess;
    guess = guess + fused(-square, guess, lead(cube)) / (square * 3.0);
  }
  Number root(guess);
  for (int good = 53; good < Number::bits; good *= 2) {
    const Number square = root * root;
    root = root + (cube - square * root) / (square * exactly<Number>(3));
  }
  return select(is_plain, copysign_of(scaled(tidied(root), power), x), x);
}

WHORL_FORMULA sine_after(const Number& x, int quarters) {
  const auto is_bad = !is_finite(lead(x));
  return unless(is_bad, not_a_number, sine_of(split_angle(unless(is_bad, 0, x)), quarters));
}
WHORL_FORMULA sin_of(const Number& x) { return or_itself_if_tiny(x, sine_after(x, 0)); }
WHORL_FORMULA cos_of(const Number& x) { return sine_after(x, 1); }
WHORL_FORMULA tan_of(const Number& x) {
  const auto is_bad = !is_finite(lead(x));
  const auto angle = split_angle(unless(is_bad, 0, x));
  return or_itself_if_tiny(x, unless(is_bad, not_a_number, sine_of(angle, 0) / sine_of(angle, 1)));
}

WHORL_FORMULA atan2_of(const Number& y, const Number& x) {
  Number rise = abs_of(y);
  Number run = abs_of(x);
  const auto is_bad = is_nan(lead(x)) || is_nan(lead(y));
  const auto is_edge = !is_finite(lead(x)) || !is_finite(lead(y)) || lead(y) == 0.0;
  if (any(is_edge)) {
    const auto zero = exactly<Number>(0);
    rise = select(is_edge, unless(is_infinite(lead(y)), 1, zero), rise);
    run = select(is_edge, unless(is_infinite(lead(y)) && is_finite(lead(x)), 0, zero + 1.0), run);
  }
  const auto is_steep = exponent_of(rise) > exponent_of(run) ||
                        (exponent_of(rise) == exponent_of(run) && gap(rise, run) > 0.0);
  Number angle = angle_in_octant(select(is_steep, run, rise), select(is_steep, rise, run));
  angle = select(is_steep, scaled(pi_like(x), -1.0) - angle, angle);
  if (any(has_minus(lead(x)))) angle = select(has_minus(lead(x)), pi_like(x) - angle, angle);
  return unless(is_bad, not_a_number, copysign_of(angle, y));
}
WHORL_FORMULA other_side(const Number& x) { return sqrt((-x + 1.0) * (x + 1.0)); }
WHORL_FORMULA atan_of(const Number& x) { return atan2_of(x, exactly<Number>(1)); }
WHORL_FORMULA asin_of(const Number& x) { return atan2_of(x, other_side(x)); }
WHORL_FORMULA acos_of(const Number& x) { return atan2_of(other_side(x), x); }

WHORL_FORMULA sinh_of(const Number& x) {
  const auto [rest, power] = split_exp(abs_of(x));
  const Number half = scaled(rest + 1.0, power - 1.0);
  const auto is_small = power == 0.0;
  const Number result = select(is_small, scaled(rest, -1.0), half) +
                        unless(!is_small, -0.25, scaled(rest, -2.0)) / half;
  return or_itself_if_tiny(x, copysign_of(result, x));
}
WHORL_FORMULA cosh_of(const Number& x) {
  const auto [rest, power] = split_exp(abs_of(x));
  const Number half = scaled(rest + 1.0, power - 1.0);
  return half + exactly<Number>(0.25) / half;
}
WHORL_FORMULA tanh_of(const Number& x) {
  const Number growth = expm1_of(scaled(abs_of(x), 1.0));
  const Number result = unless(is_infinite(lead(growth)), 1, growth / (growth + 2.0));
  return or_itself_if_tiny(x, copysign_of(result, x));
}

/// log1p(near), unless x is so large that its square might overflow. Then it is log(2x).
WHORL_FORMULA log1p_or_far(const Number& x, const Number& near) {
  const auto is_far = exponent_of(x) > 8.0 + Number::bits;
  return log1p_of(select(is_far, x, near)) + unless(!is_far, 0, ln2_like(x));
}
WHORL_FORMULA asinh_of(const Number& x) {
  const Number size = abs_of(x);
  const Number result = log1p_or_far(size, size + x * x / (sqrt(x * x + 1.0) + 1.0));
  return or_itself_if_tiny(x, copysign_of(result, x));
}
WHORL_FORMULA acosh_of(const Number& x) {
  const Number above = x + -1.0;
  return unless(lead(above) < 0.0, not_a_number, log1p_or_far(x, above + sqrt(above * (x + 1.0))));
}
WHORL_FORMULA atanh_of(const Number& x) {
  const Number size = abs_of(x);
  const Number result = scaled(log1p_of(scaled(size / (-size + 1.0), 1.0)), -1.0);
  return or_itself_if_tiny(x, copysign_of(result, x));
}
#undef WHORL_FORMULA

/// An operation on one number doesn't look at `y`.
template <Operation operation, class Number>
WHORL_INLINE Number evaluate(const Number& x, const Number& y) {
#define WHORL_CASE(name)                        \
  if constexpr (operation == Operation::name) { \
    if constexpr (is_binary(operation)) {       \
      return name##_of(x, y);                   \
    } else {                                    \
      return name##_of(x);                      \
    }                                           \
  } else
  WHORL_OPERATIONS(WHORL_CASE) { return y; }
#undef WHORL_CASE
}
}  // namespace whorl::precision::detail::formulas
