#pragma once
#include "whorl/precision/detail/turns.hpp"

/// Arithmetic on many digits for the GPU, one thread to a number. A result keeps a limb more than
/// its operands, whose lowest bit is set if anything was lost, so that it can be rounded correctly.
namespace whorl::precision::detail {
enum class Kind : std::uint8_t { zero, regular, infinite, nan };

/// 0.limbs times 2^exponent. If it is regular, the top bit of the last limb is set. The exponent
/// has no limit until the number is stored.
template <int count>
struct Limbs {
  static constexpr int bits = 64 * count;

  WHORL_PORTABLE Limbs() : Limbs(Kind::zero, false) {}
  WHORL_PORTABLE Limbs(Kind of_kind, bool minus)
      : kind(of_kind), is_negative(minus && of_kind != Kind::nan) {
    WHORL_OVER_LIMBS
    for (Limb& limb : limbs) limb = 0;
  }
  // With copies of its own, a number is passed to and from functions by its address.
  WHORL_PORTABLE Limbs(const Limbs& x) { take(x); }
  WHORL_PORTABLE Limbs& operator=(const Limbs& x) {  // NOLINT(*-self-assignment): harmless
    take(x);
    return *this;
  }
  WHORL_PORTABLE explicit Limbs(Lane value)
      : Limbs(is_regular(value) ? Kind::regular
              : is_nan(value)   ? Kind::nan
              : value == 0.0    ? Kind::zero
                                : Kind::infinite,
              has_minus(value)) {
    if (kind != Kind::regular) return;
    int power = 0;
    limbs[count - 1] = static_cast<Limb>(::fabs(::frexp(value.value, &power)) * 0x1p64);
    exponent = power;
  }
  template <int other>
  WHORL_PORTABLE explicit Limbs(const Limbs<other>& x) {
    take(x);
  }

  /// Keeps the highest limbs.
  template <int other>
  WHORL_OUTLINE void take(const Limbs<other>& x) {
    WHORL_OVER_LIMBS
    for (int at = 1; at <= count; ++at) limbs[count - at] = at <= other ? x.limbs[other - at] : 0;
    exponent = x.exponent;
    kind = x.kind;
    is_negative = x.is_negative;
  }

  Limb limbs[count];
  std::int64_t exponent = 0;
  Kind kind = Kind::zero;
  bool is_negative = false;
};

/// Whether any bit below place `at` is set.
WHORL_INLINE bool has_bits_below(const Limb* limbs, int count, std::int64_t at) {
  Limb found = 0;
  WHORL_OVER_LIMBS
  for (int index = 0; index < count; ++index) {
    const std::int64_t below = at - 64 * std::int64_t{index};
    if (below > 0) found |= below < 64 ? limbs[index] << (64 - below) : limbs[index];
  }
  return found != 0;
}

/// 0.raw times 2^exponent, where `raw` may begin with zeros, or go on if it `has_more`.
template <int count, int given>
WHORL_PORTABLE Limbs<count> normalized(const Limb (&raw)[given], std::int64_t exponent,
                                       bool is_negative, bool has_more = false) {
  int top = given;
  while (top > 0 && raw[top - 1] == 0) --top;
  if (top == 0) return {};
  const int length = 64 * top - std::countl_zero(raw[top - 1]);
  Limbs<count> x(Kind::regular, is_negative);
  x.exponent = exponent - (64 * given - length);
  WHORL_OVER_LIMBS
  for (int at = 0; at < count; ++at) x.limbs[at] = bits_at(raw, given, length - 64 * (count - at));
  if (has_more || has_bits_below(raw, given, length - 64 * count)) x.limbs[0] |= 1;
  return x;
}

/// target += source. Returns the carry.
WHORL_INLINE Limb add_limbs(Limb* target, const Limb* source, int count) {
  TwoLimbs carry = 0;
  WHORL_OVER_LIMBS
  for (int at = 0; at < count; ++at) {
    carry += TwoLimbs{target[at]} + source[at];
    target[at] = static_cast<Limb>(carry);
    carry >>= 64;
  }
  return static_cast<Limb>(carry);
}

/// target -= factor source, where the target has a limb more. Returns whether it fell below zero.
WHORL_INLINE bool subtract_multiple(Limb* target, const Limb* source, int count, Limb factor) {
  Limb owed = 0;
  WHORL_OVER_LIMBS
  for (int at = 0; at < count; ++at) {
    const TwoLimbs product = TwoLimbs{source[at]} * factor + owed;
    const auto low = static_cast<Limb>(product);
    owed = static_cast<Limb>(product >> 64) + (target[at] < low ? 1 : 0);
    target[at] -= low;
  }
  const bool falls_short = target[count] < owed;
  target[count] -= owed;
  return falls_short;
}

/// Undoes one multiple of subtract_multiple. Returns whether the target is still below zero.
WHORL_INLINE bool add_back(Limb* target, const Limb* source, int count) {
  return add_limbs(target, source, count) == 0 || ++target[count] != 0;
}

/// Never too small, and at most two too large (Knuth's algorithm D).
WHORL_INLINE Limb guess_digit(const Limb* rest, int count, Limb divisor_top) {
  if (rest[count] >= divisor_top) return ~Limb{0};
  return static_cast<Limb>((TwoLimbs{rest[count]} << 64 | rest[count - 1]) / divisor_top);
}

template <int count>
WHORL_INLINE bool is_smaller(const Limbs<count>& x, const Limbs<count>& y) {
  if (x.exponent != y.exponent) return x.exponent < y.exponent;
  int at = count - 1;
  while (at > 0 && x.limbs[at] == y.limbs[at]) --at;
  return x.limbs[at] < y.limbs[at];
}

template <int count>
WHORL_OUTLINE Limbs<count + 1> full_sum(const Limbs<count>& x, const Limbs<count>& y) {
  using Sum = Limbs<count + 1>;
  const bool subtracts = x.is_negative != y.is_negative;
  if (x.kind != Kind::regular || y.kind != Kind::regular) {
    if (x.kind != y.kind || !subtracts) return Sum(x.kind > y.kind ? x : y);
    return {x.kind == Kind::zero ? Kind::zero : Kind::nan, false};
  }
  const Limbs<count>& large = is_smaller(x, y) ? y : x;
  const Limbs<count>& small = &large == &x ? y : x;
  const std::int64_t shift = large.exponent - small.exponent - 64;
  Limb raw[count + 2];
  WHORL_OVER_LIMBS
  for (int at = 0; at < count + 2; ++at) raw[at] = bits_at(small.limbs, count, shift + 64LL * at);
  if (has_bits_below(small.limbs, count, shift)) raw[0] |= 1;
  if (subtracts) negate_limbs(raw, count + 2);
  raw[count + 1] += add_limbs(raw + 1, large.limbs, count);
  return normalized<count + 1>(raw, large.exponent + 64, large.is_negative);
}

template <int count>
WHORL_OUTLINE Limbs<count + 1> full_product(const Limbs<count>& x, const Limbs<count>& y) {
  const bool is_negative = x.is_negative != y.is_negative;
  if (x.kind != Kind::regular || y.kind != Kind::regular) {
    const Kind higher = x.kind > y.kind ? x.kind : y.kind;
    if (x.kind != Kind::zero && y.kind != Kind::zero) return {higher, is_negative};
    return {higher > Kind::regular ? Kind::nan : Kind::zero, is_negative};
  }
  Limb raw[2 * count] = {};
  WHORL_OVER_LIMBS
  for (int row = 0; row < count; ++row) {
    TwoLimbs carry = 0;
    WHORL_OVER_LIMBS
    for (int at = 0; at < count; ++at) {
      carry += TwoLimbs{x.limbs[row]} * y.limbs[at] + raw[row + at];
      raw[row + at] = static_cast<Limb>(carry);
      carry >>= 64;
    }
    raw[row + count] = static_cast<Limb>(carry);
  }
  return normalized<count + 1>(raw, x.exponent + y.exponent, is_negative);
}

template <int count, int of_y>
WHORL_OUTLINE Limbs<count + 1> full_quotient(const Limbs<count>& x, const Limbs<of_y>& y) {
  const bool is_negative = x.is_negative != y.is_negative;
  if (x.kind != Kind::regular || y.kind != Kind::regular) {
    const bool is_bad = x.kind == y.kind || x.kind == Kind::nan || y.kind == Kind::nan;
    return {is_bad ? Kind::nan : x.kind < y.kind ? Kind::zero : Kind::infinite, is_negative};
  }
  Limb rest[count + of_y + 2] = {};
  WHORL_OVER_LIMBS
  for (int at = 0; at < count; ++at) rest[of_y + 1 + at] = x.limbs[at];
  Limb digits[count + 2];
  WHORL_OVER_LIMBS
  for (int at = count + 1; at >= 0; --at) {
    Limb digit = guess_digit(rest + at, of_y, y.limbs[of_y - 1]);
    for (bool is_short = subtract_multiple(rest + at, y.limbs, of_y, digit); is_short; --digit)
      is_short = add_back(rest + at, y.limbs, of_y);
    digits[at] = digit;
  }
  return normalized<count + 1>(digits, x.exponent - y.exponent + 64, is_negative,
                               has_bits_below(rest, of_y, 64 * of_y));
}

/// Long division by twice the root so far, which gains a limb in each step.
template <int count>
WHORL_OUTLINE Limbs<count + 1> full_root(const Limbs<count>& x) {
  if (x.is_negative && x.kind != Kind::zero) return {Kind::nan, false};
  if (x.kind != Kind::regular) return Limbs<count + 1>(x);
  constexpr int length = count + 1;
  // The exponent becomes even, and twice the root just fills its limbs.
  const int shift = 2 + static_cast<int>(x.exponent & 1);
  Limb rest[2 * length];
  WHORL_OVER_LIMBS
  for (int at = 0; at < 2 * length; ++at)
    rest[at] = bits_at(x.limbs, count, 64 * (at + count - 2 * length) + shift);

  const TwoLimbs top = TwoLimbs{rest[2 * length - 1]} << 64 | rest[2 * length - 2];
  auto first = static_cast<Limb>(::sqrt(static_cast<double>(rest[2 * length - 1])) * 0x1p32);
  first = static_cast<Limb>((top / first + first) / 2);
  if (TwoLimbs{first} * first > top) --first;
  subtract_multiple(rest + 2 * length - 2, &first, 1, first);
  Limb twice[length] = {};
  twice[length - 1] = 2 * first;
  WHORL_OVER_LIMBS
  for (int at = length - 2; at >= 0; --at) {
    Limb* const window = rest + 2 * at;
    const int span = length - at;
    Limb digit = guess_digit(window, span, twice[length - 1]);
    twice[at] = digit;
    bool is_short = subtract_multiple(window, twice + at, span, digit);
    for (; is_short; --digit) {
      // d (t + d) and (d - 1) (t + d - 1) differ by t + d - 1 and d.
      twice[at] = digit - 1;
      is_short = add_back(window, twice + at, span);
      TwoLimbs carry = digit;
      WHORL_OVER_LIMBS
      for (int place = 0; place <= span; ++place, carry >>= 64)
        window[place] = static_cast<Limb>(carry += window[place]);
      is_short = is_short && carry == 0;
    }
    TwoLimbs carry = digit;
    WHORL_OVER_LIMBS
    for (int place = at; place < length; ++place, carry >>= 64)
      twice[place] = static_cast<Limb>(carry += twice[place]);
  }
  return normalized<count + 1>(twice, (x.exponent + shift) / 2 - 1, false,
                               has_bits_below(rest, 2 * length, 128 * length));
}

/// Clears the `dropped` lowest bits. If the number `rises`, it goes to the next larger magnitude.
template <int count>
WHORL_PORTABLE void drop_bits(Limbs<count>& x, int dropped, bool rises) {
  WHORL_OVER_LIMBS
  for (int at = 0; at < dropped / 64; ++at) x.limbs[at] = 0;
  Limb unit = Limb{1} << dropped % 64;
  x.limbs[dropped / 64] &= ~(unit - 1);
  WHORL_OVER_LIMBS
  for (int at = dropped / 64; rises && at < count; ++at, unit = 1)
    rises = (x.limbs[at] += unit) == 0;
  if (!rises) return;
  x.limbs[count - 1] = Limb{1} << 63;
  ++x.exponent;
}

/// To the nearest number of `bits` bits, ties to even.
template <int count>
WHORL_PORTABLE Limbs<count> rounded(Limbs<count> x, int bits) {
  const int dropped = 64 * count - bits;
  if (x.kind != Kind::regular || dropped <= 0) return x;
  const Limb last = bits_at(x.limbs, count, dropped - 1);
  drop_bits(x, dropped,
            (last & 1) != 0 && ((last & 2) != 0 || has_bits_below(x.limbs, count, dropped - 1)));
  return x;
}

template <int count>
WHORL_PORTABLE Limbs<count> floor(Limbs<count> x) {
  if (x.kind != Kind::regular || x.exponent >= 64 * count) return x;
  if (x.exponent < 1) return Limbs<count>(x.is_negative ? -1.0 : 0.0);
  const int dropped = 64 * count - static_cast<int>(x.exponent);
  drop_bits(x, dropped, x.is_negative && has_bits_below(x.limbs, count, dropped));
  return x;
}

// What formulas.hpp asks of a kind of number. These cut their results off.

/// Zero or infinite only if the number is.
template <int count>
WHORL_PORTABLE Lane lead(const Limbs<count>& x) {
  if (x.kind == Kind::nan) return +not_a_number;
  Lane size = x.kind == Kind::zero ? 0 : +infinity;
  if (x.kind == Kind::regular) {
    const Lane power = clamped(Lane(static_cast<double>(x.exponent)), 1000);
    size = static_cast<double>(x.limbs[count - 1] >> 11) * 0x1p-53 * power_of_two(power);
  }
  return x.is_negative ? -size : size;
}

template <int count>
WHORL_PORTABLE Lane exponent_of(const Limbs<count>& x) {
  if (x.kind == Kind::regular) return static_cast<double>(x.exponent - 1);
  return x.kind == Kind::zero ? -0x1p40 : 0x1p40;
}

template <int count>
WHORL_PORTABLE Limbs<count> scaled(Limbs<count> x, Lane power) {
  if (x.kind == Kind::regular) x.exponent += static_cast<std::int64_t>(power.value);
  return x;
}

template <int count>
WHORL_OUTLINE Limbs<count> select(bool mask, const Limbs<count>& yes, const Limbs<count>& no) {
  return mask ? yes : no;
}

template <int count>
WHORL_PORTABLE Limbs<count> operator-(Limbs<count> x) {
  x.is_negative = !x.is_negative && x.kind != Kind::nan;
  return x;
}
template <int count>
WHORL_OUTLINE Limbs<count> operator+(const Limbs<count>& x, const Limbs<count>& y) {
  return Limbs<count>(full_sum(x, y));
}
template <int count>
WHORL_OUTLINE Limbs<count> operator+(const Limbs<count>& x, double y) {
  return x + Limbs<count>(y);
}
template <int count>
WHORL_OUTLINE Limbs<count> operator-(const Limbs<count>& x, const Limbs<count>& y) {
  return x + -y;
}
template <int count>
WHORL_OUTLINE Limbs<count> operator*(const Limbs<count>& x, const Limbs<count>& y) {
  return Limbs<count>(full_product(x, y));
}
template <int count, int of_y>
WHORL_OUTLINE Limbs<count> operator/(const Limbs<count>& x, const Limbs<of_y>& y) {
  return Limbs<count>(full_quotient(x, y));
}
template <int count>
WHORL_OUTLINE Limbs<count> sqrt(const Limbs<count>& x) {
  return Limbs<count>(full_root(x));
}
}  // namespace whorl::precision::detail
