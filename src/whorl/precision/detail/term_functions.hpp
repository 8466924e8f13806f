#pragma once
#include "whorl/precision/detail/term_arithmetic.hpp"
#include "whorl/precision/detail/turns.hpp"

/// The few functions of several terms that formulas.hpp builds the others from. Each takes out the
/// nearest entry of a table, and sums a short series for the rest.
namespace whorl::precision::detail {
// NOLINTBEGIN(readability-redundant-parentheses): it misreads references to arrays.
template <class L, const double (&table)[5], int... at>
WHORL_INLINE auto constant_from(std::integer_sequence<int, at...> /*places*/) {
  constexpr double values[] = {table[at]...};
  return terms_by<L, sizeof...(at)>([&](int place) { return values[place]; });
}

template <class L, int count, const double (&table)[5]>
WHORL_INLINE Terms<L, count> constant() {
  return constant_from<L, table>(std::make_integer_sequence<int, count>{});
}

template <class L, int count>
WHORL_INLINE Terms<L, count> ln2_like(const Terms<L, count>& /*x*/) {
  return constant<L, count, tables::ln2>();
}
template <class L, int count>
WHORL_INLINE Terms<L, count> ln10_like(const Terms<L, count>& /*x*/) {
  return constant<L, count, tables::ln10>();
}

template <int count, int stored = 4, class L>
WHORL_INLINE Terms<L, count> row_of(const double* table, const L& row) {
  const L first = row * static_cast<double>(stored);
  return terms_by<L, count>([&](int at) { return look_up(table + at, first); });
}

/// The coefficients are the rows `first`, `first + step` … of a table, and the argument's magnitude
/// is at most 1 / `shrink`.
template <const auto& table, int first, int step, int shrink>
struct Series {
  template <int power, int at>
  static constexpr double coefficient = table[first + step * power][at];

  /// How many terms this power needs, so that the whole has `count` good ones.
  template <int count, int power>
  static constexpr int terms = [] {
    double size = 4 * coefficient<power, 0> / coefficient<0, 0>;
    for (int factor = 0; factor < power; ++factor) size /= shrink;
    int needed = count;
    for (; needed > 0 && size < 0x1p-53; --needed) size *= 0x1p53;
    return needed;
  }();
};

/// By Horner's rule, in which the higher powers take fewer terms.
template <class Plan, int power = 0, class L, int count>
WHORL_INLINE auto sum_of(const Terms<L, count>& x) {
  constexpr int needed = Plan::template terms<count, power>;
  constexpr double values[] = {
      Plan::template coefficient<power, 0>, Plan::template coefficient<power, 1>,
      Plan::template coefficient<power, 2>, Plan::template coefficient<power, 3>};
  const auto own = terms_by<L, needed>([&](int at) { return values[at]; });
  if constexpr (Plan::template terms<count, power + 1> == 0) {
    return own;
  } else {
    constexpr int higher = Plan::template terms<count, power + 1>;
    return add<needed>(own, multiply<higher>(sum_of<Plan, power + 1>(x), x));
  }
}

/// x - multiple * the table's constant, which is held to one term more.
template <const double (&table)[5], class L, int count>
WHORL_INLINE Terms<L, count> less_multiple(const Terms<L, count>& x, const L& multiple) {
  const auto value = constant<L, count + 1, table>();
  return add<count>(add<count>(x, two_product(-multiple, value[0])),
                    multiply<count>(some_of<count, 1>(value), single(-multiple)));
}

/// (1 + rest) 2^power, where the rest is from -0.3 to 0.42.
template <class Number, class Power>
struct Exponential {
  Number rest;
  Power power;
};

/// Beyond this, e^x is zero or infinite.
inline constexpr double exp_reach = 1100;

/// e^x, given the nearest number of steps of ln(2)/64 and what they leave.
template <class L, int count>
WHORL_OUTLINE Exponential<Terms<L, count>, L> exp_of_steps(const L& steps,
                                                           const Terms<L, count>& left) {
  using Plan = Series<tables::inverse_factorials, 1, 1, 180>;
  const L power = nearest_whole(steps * 0x1p-6);
  const auto entry = row_of<count>(tables::powers(), steps - power * 64.0 + 32.0);
  const auto small = multiply<count>(sum_of<Plan>(left), left);
  return {add<count>(entry, add<count>(small, multiply<count>(entry, small))), power};
}

template <class L>
WHORL_INLINE L exp_steps(const L& x) {
  return select(is_nan(x), L(0.0), nearest_whole(x * 92.33248261689366));  // 64 / ln(2)
}

template <class L, int count>
WHORL_PORTABLE inline auto split_exp(const Terms<L, count>& x) {
  const auto within = select(abs(x[0]) > +exp_reach, Terms<L, count>(clamped(x[0], exp_reach)), x);
  const L steps = exp_steps(within[0]);
  return exp_of_steps(steps, less_multiple<tables::ln2>(within, steps * 0x1p-6));
}

/// z³/3 ± z⁵/5 …: with z itself, the series of atanh for a square of z², and of atan for -z².
template <class L, int count>
WHORL_OUTLINE Terms<L, count> odd_series(const Terms<L, count>& z, const Terms<L, count>& square) {
  using Plan = Series<tables::inverse_odds, 1, 1, 16'000>;
  return multiply<count>(sum_of<Plan>(square), multiply<count>(z, square));
}

/// The tail is so much smaller than the head that their sum has eight good bits to spare, which
/// pow needs.
template <class L, int count>
struct Logarithm {
  L head;
  Terms<L, count> tail;
};

/// Of (1 + above) 2^power, where `above` is from -1/4 to 1/2. With c the nearest 64th, the
/// logarithm of c + n is that of c, and 2 atanh(n / (n + 2c)).
template <class L, int count>
WHORL_OUTLINE Logarithm<L, count> split_log(const Terms<L, count>& above, const L& power) {
  const L steps = nearest_whole(above[0] * 64.0);
  const L twice_c = steps * 0x1p-5 + 2.0;
  const auto n = add<count>(above, single(steps * -0x1p-6));
  const auto divisor = add<count>(n, single(twice_c));
  const L z_head = n[0] / divisor[0];
  const auto left =
      add<count>(add<count>(n, two_product(-z_head, twice_c)), multiply<count>(n, single(-z_head)));
  const auto z_tail = quotient<count>(left, divisor);
  const auto z = add<count>(z_tail, single(z_head));

  const auto ln2 = constant<L, count + 1, tables::ln2>();
  const auto entry = row_of<count + 1, 5>(tables::logs(), steps + 16.0);
  const auto octaves = two_product(power, ln2[0]);
  const auto known = two_sum(octaves[0], entry[0]);
  const auto head = two_sum(known[0], z_head + z_head);
  auto tail = add<count>(two_sum(octaves[1], known[1]), single(head[1]));
  tail = add<count>(tail, multiply<count>(some_of<count, 1>(ln2), single(power)));
  tail = add<count>(add<count>(tail, some_of<count, 1>(entry)), each_times(z_tail, 2.0));
  return {head[0], add<count>(tail, each_times(odd_series(z, multiply<count>(z, z)), 2.0))};
}

/// The power of two that brings x to between 3/4 and 3/2.
template <class L, int count>
WHORL_INLINE L octave_of(const Terms<L, count>& x) {
  const L power = exponent_of(x);
  return select(scaled(single(x[0]), -power)[0] < 1.5, power, power + 1.0);
}

/// For a finite x above zero. `above_one` is x - 1, perhaps to more places than x has.
template <class L, int count>
WHORL_PORTABLE inline Terms<L, count> regular_log(const Terms<L, count>& x,
                                                  const Terms<L, count>& above_one) {
  const L power = octave_of(x);
  const auto above = select(power == 0.0, above_one, add<count>(scaled(x, -power), single<L>(-1)));
  const auto logarithm = split_log(above, power);
  return logarithm.tail + single(logarithm.head);
}

/// The terms below a value's last few bits are noise. Without them, log10(1000) is just 3.
template <class L, int count>
WHORL_INLINE Terms<L, count> tidied(const Terms<L, count>& x) {
  constexpr double noise = count == 2 ? 0x1p-103 : 0x1p-208;
  return select(abs(x[1]) < abs(x[0]) * +noise, Terms<L, count>(x[0]), x);
}

/// By squaring. Lanes that don't ask for it get a count of zero.
template <class L, int count>
WHORL_OUTLINE Terms<L, count> whole_power(Terms<L, count> base, L times) {
  Terms<L, count> result(L(1.0));
  for (; any(times > 0.0); base = multiply<count>(base, base)) {
    const L half = floor(times * 0.5);
    result = select(half + half == times, result, multiply<count>(result, base));
    times = half;
  }
  return result;
}

template <class L, int count>
WHORL_OUTLINE Terms<L, count> power_by_logs(const Terms<L, count>& x, const Terms<L, count>& y) {
  const L power = octave_of(x);
  const auto [head, tail] = split_log(add<count>(scaled(x, -power), single<L>(-1)), power);
  const auto product = two_product(y[0], head);
  const auto is_within = abs(product[0]) < +exp_reach;
  auto rest =
      add<count>(multiply<count>(some_of<count - 1, 1>(y), single(head)), single(product[1]));
  rest = select(is_within, add<count>(rest, multiply<count>(y, tail)), Terms<L, count>(L(0.0)));
  const Terms<L, count> most(clamped(product[0], exp_reach));
  const L steps = exp_steps(most[0] + rest[0]);
  const auto result =
      exp_of_steps(steps, add<count>(less_multiple<tables::ln2>(most, steps * 0x1p-6), rest));
  return scaled(tidied(result.rest + 1.0), result.power);
}

/// For finite numbers, and an x above zero.
template <class L, int count>
WHORL_PORTABLE inline Terms<L, count> regular_power(const Terms<L, count>& x,
                                                    const Terms<L, count>& y) {
  const L times = abs(y[0]);
  const auto has_whole_y = y[1] == 0.0 && floor(times) == times && times < 2048.0;
  if (!any(has_whole_y)) return power_by_logs(x, y);

  // Squaring is for when it rounds only a few times, or never.
  const L power = exponent_of(x);
  const auto base = scaled(x, -power);
  const L most_bits = (power + base[0] - 0.91) * times;
  const auto is_exact =
      x[1] == 0.0 && (base[0] == 1.0 || (floor(x[0]) == x[0] && most_bits < 53.0 * count - 2));
  const auto squares = has_whole_y && (times < 5.0 || is_exact);
  auto result = whole_power(base, select(squares, times, L(0.0)));
  if (any(y[0] < 0.0)) result = select(y[0] < 0.0, Terms<L, count>(L(1.0)) / result, result);
  result = scaled(result, select(squares, power * y[0], L(0.0)));
  return all(squares) ? result : select(squares, result, power_by_logs(x, y));
}

/// Some steps of pi/128, and what they leave.
template <class L, int count>
struct Reduced {
  L steps;
  Terms<L, count> left;
};

template <int count>
WHORL_OUTLINE Reduced<Lane, count> reduce_exactly(const Terms<Lane, count>& x) {
  constexpr int limbs = 2 * count + 4;
  Turns<limbs> turns;
  for (const Lane& term : x.term) {
    int power = 0;
    const double whole = ::fabs(::frexp(term.value, &power)) * 0x1p53;
    turns.add(static_cast<Limb>(whole), power - 53, term < 0.0);
  }
  const auto steps = turns.take_steps(8);
  int top = 64 * limbs;
  while (top > 0 && bits_at(turns.limbs, limbs, top - 8) == 0) top -= 8;
  Terms<Lane, count> fraction(0.0);
  for (int at = top - 48 * (count + 1); at < top; at += 48) {
    const auto piece = static_cast<double>(bits_at(turns.limbs, limbs, at) & 0xffff'ffff'ffff);
    fraction = add<count>(fraction, single(piece * power_of_two(at + 1.0 - 64 * limbs)));
  }
  const auto left = multiply<count>(fraction, constant<Lane, count, tables::pi>());
  return {static_cast<double>(steps.taken), steps.is_beyond ? -left : left};
}

template <int count>
WHORL_INLINE void reduce_exactly_where(bool /*mask*/, const Terms<Lane, count>& x,
                                       Reduced<Lane, count>& reduced) {
  reduced = reduce_exactly(x);
}

/// The sine and the cosine less one of what the steps leave.
template <class L, int count>
struct Angle {
  L steps;
  Terms<L, count> small_sine;
  Terms<L, count> small_dip;
};

/// For a finite x.
template <class L, int count>
WHORL_OUTLINE Angle<L, count> split_angle(const Terms<L, count>& x) {
  const L steps = nearest_whole(x[0] * 40.74366543152521);  // 128 / pi
  Reduced<L, count> reduced{steps, less_multiple<tables::pi>(x, steps * 0x1p-7)};
  const auto is_at_root =
      floor(steps * 0x1p-6) * 64.0 == steps && abs(reduced.left[0]) < abs(x[0]) * 0x1p-48;
  const auto is_hard = is_at_root || abs(x[0]) > 0x1p40;
  if (any(is_hard)) reduce_exactly_where(is_hard, x, reduced);

  using Odd = Series<tables::inverse_factorials, 1, 2, 6300>;
  using Even = Series<tables::inverse_factorials, 2, 2, 6300>;
  const auto square = multiply<count>(reduced.left, -reduced.left);
  return {reduced.steps, multiply<count>(sum_of<Odd>(square), reduced.left),
          multiply<count>(sum_of<Even>(square), square)};
}

template <int count, class L>
WHORL_INLINE Terms<L, count> sine_of_steps(const L& steps) {
  const L half_turns = nearest_whole(steps * 0x1p-7);
  const L left = steps - half_turns * 128.0;
  const L sign = select(floor(half_turns * 0.5) * 2.0 == half_turns, left, -left);
  return each_times(row_of<count>(tables::sines(), abs(left)), copysign(L(1.0), sign));
}

/// Of the angle and some quarter turns more.
template <class L, int count>
WHORL_OUTLINE Terms<L, count> sine_of(const Angle<L, count>& angle, int quarters) {
  const L steps = angle.steps + 64.0 * quarters;
  const auto sine = sine_of_steps<count>(steps);
  const auto cosine = sine_of_steps<count>(steps + 64.0);
  return add<count>(sine, add<count>(multiply<count>(sine, angle.small_dip),
                                     multiply<count>(cosine, angle.small_sine)));
}

/// atan(small / large), for finite numbers from zero up. With c the nearest 64th to their ratio, it
/// is the angle of c, and that of (small - c large) / (large + c small).
template <class L, int count>
WHORL_OUTLINE Terms<L, count> angle_in_octant(const Terms<L, count>& small,
                                              const Terms<L, count>& large) {
  const L power = exponent_of(large);
  const auto rise = scaled(small, -power);
  const auto run = scaled(large, -power);
  const L steps = nearest_whole(rise[0] / run[0] * 64.0);
  const auto c = single(steps * 0x1p-6);
  const auto z = quotient<count>(add<count>(rise, multiply<count>(run, -c)),
                                 add<count>(run, multiply<count>(rise, c)));
  return add<count>(row_of<count>(tables::angles(), steps),
                    add<count>(z, odd_series(z, multiply<count>(z, -z))));
}

template <class L, int count>
WHORL_INLINE Terms<L, count> pi_like(const Terms<L, count>& /*x*/) {
  return constant<L, count, tables::pi>();
}
// NOLINTEND(readability-redundant-parentheses)
}  // namespace whorl::precision::detail
