#pragma once
#include "whorl/precision/detail/limbs.hpp"

/// The few functions of limbs that formulas.hpp builds the others from. Each shrinks its argument,
/// sums a series and undoes the shrinking. Together they lose fewer than 64 bits.
namespace whorl::precision::detail {
template <int count>
WHORL_OUTLINE Limbs<count> limbs_of_table(const Limb* table, int exponent) {
  Limbs<count> x(Kind::regular, false);
  WHORL_OVER_LIMBS
  for (int at = 0; at < count; ++at) x.limbs[count - 1 - at] = table[at];
  x.exponent = exponent;
  return x;
}

template <int count>
WHORL_PORTABLE Limbs<count> pi_like(const Limbs<count>& /*x*/) {
  return limbs_of_table<count>(tables::pi_limbs(), 2);
}
template <int count>
WHORL_PORTABLE Limbs<count> ln2_like(const Limbs<count>& /*x*/) {
  return limbs_of_table<count>(tables::ln2_limbs(), 0);
}
template <int count>
WHORL_PORTABLE Limbs<count> ln10_like(const Limbs<count>& /*x*/) {
  return limbs_of_table<count>(tables::ln10_limbs(), 2);
}
template <int count>
WHORL_PORTABLE Limbs<count> tidied(const Limbs<count>& x) {
  return x;
}

template <int count>
WHORL_PORTABLE bool still_counts(const Limbs<count>& term, const Limbs<count>& sum) {
  return term.kind == Kind::regular && term.exponent > sum.exponent - 64 * count;
}

/// How often to halve x, so that halving and summing cost about the same.
template <int count>
WHORL_PORTABLE int halvings_for(const Limbs<count>& x) {
  const double wanted = exponent_of(x).value + 10 + count * 0.5;
  return x.kind == Kind::regular && wanted > 0 ? static_cast<int>(wanted) : 0;
}

/// x/step! + x²/(2 step)! + …
template <int count>
WHORL_OUTLINE Limbs<count> factorial_series(const Limbs<count>& x, int step) {
  Limbs<count> term = scaled(x, 1.0 - step);
  Limbs<count> sum = term;
  for (int last = 2 * step; still_counts(term, sum); last += step) {
    term = term * x / Limbs<1>(static_cast<double>(step == 1 ? last : last * (last - 1)));
    sum = sum + term;
  }
  return sum;
}

/// (1 + rest) 2^power, where the rest is from -0.3 to 0.42.
template <int count>
struct LimbExponential {
  Limbs<count> rest;
  Lane power;
};

template <int count>
WHORL_OUTLINE LimbExponential<count> split_exp(const Limbs<count>& x) {
  if (x.kind == Kind::nan) return {x, 0.0};
  if (abs(lead(x)) > 0x1p31) return {{}, copysign(0x1p32, lead(x))};
  const Lane power = nearest_whole(lead(x) * 1.4426950408889634);
  const auto left = x - ln2_like(x) * Limbs<count>(power);
  const int halvings = halvings_for(left);
  auto rest = factorial_series(scaled(left, -halvings), 1);
  for (int round = 0; round < halvings; ++round) rest = rest * (rest + 2.0);
  return {rest, power};
}

/// atan(z), or atanh(z) if it `is_hyperbolic`.
template <int count>
WHORL_OUTLINE Limbs<count> inverse_tangent(Limbs<count> z, bool is_hyperbolic) {
  const auto square_of = [is_hyperbolic](const auto& x) { return x * (is_hyperbolic ? x : -x); };
  const int halvings = halvings_for(z) / 3;
  for (int round = 0; round < halvings; ++round) z = z / (sqrt(-square_of(z) + 1.0) + 1.0);
  const auto square = square_of(z);
  Limbs<count> sum = z;
  for (int odd = 3; still_counts(z, sum); odd += 2) {
    z = z * square;
    sum = sum + z / Limbs<1>(static_cast<double>(odd));
  }
  return scaled(sum, halvings);
}

template <int count>
WHORL_OUTLINE Limbs<count> regular_log(const Limbs<count>& x, const Limbs<count>& above_one) {
  const Lane power = exponent_of(x) + (x.limbs[count - 1] >> 62 == 3 ? 1.0 : 0.0);
  const auto above = select(power == 0.0, above_one, scaled(x, -power) + -1.0);
  return scaled(inverse_tangent(above / (above + 2.0), true), 1.0) +
         ln2_like(x) * Limbs<count>(power);
}

template <int count>
WHORL_OUTLINE Limbs<count> regular_power(const Limbs<count>& x, const Limbs<count>& y) {
  const auto result = split_exp(y * regular_log(x, x + -1.0));
  return scaled(result.rest + 1.0, result.power);
}

template <int count>
WHORL_PORTABLE Limbs<count> angle_in_octant(const Limbs<count>& small, const Limbs<count>& large) {
  return inverse_tangent(small / large, false);
}

/// Some quarter turns, and the sine and the cosine of what they leave.
template <int count>
struct LimbAngle {
  int quarters;
  Limbs<count> sine;
  Limbs<count> cosine;
};

/// The table of turns ends here. Larger angles give NaN.
inline constexpr int largest_angle_exponent = 4096;

template <int count>
WHORL_OUTLINE LimbAngle<count> split_angle(const Limbs<count>& x) {
  if (x.exponent > largest_angle_exponent) return {0, {Kind::nan, false}, {Kind::nan, false}};
  Limbs<count> left = x;
  int quarters = 0;
  if (abs(lead(x)) > 0.78) {
    Turns<2 * count> turns;
    WHORL_OVER_LIMBS
    for (int at = 0; at < count; ++at) {
      if (x.limbs[at] != 0) turns.add(x.limbs[at], x.exponent - 64LL * (count - at), x.is_negative);
    }
    const auto steps = turns.take_steps(2);
    quarters = steps.taken;
    left = normalized<count>(turns.limbs, 1, steps.is_beyond) * pi_like(x);
  }
  const int halvings = halvings_for(left) / 2;
  const auto small = scaled(left, -halvings);
  auto dip = factorial_series(small * -small, 2);
  for (int round = 0; round < halvings; ++round) dip = scaled(dip * (dip + 2.0), 1.0);
  const auto sine = sqrt(-dip * (dip + 2.0));
  return {quarters, left.is_negative ? -sine : sine, dip + 1.0};
}

template <int count>
WHORL_PORTABLE Limbs<count> sine_of(const LimbAngle<count>& angle, int quarters) {
  quarters += angle.quarters;
  const auto& value = quarters % 2 == 0 ? angle.sine : angle.cosine;
  return quarters % 4 < 2 ? value : -value;
}
}  // namespace whorl::precision::detail
