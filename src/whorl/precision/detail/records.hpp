#pragma once
#include "whorl/precision/detail/formulas.hpp"
#include "whorl/precision/detail/limb_functions.hpp"

/// A stored number of many digits: a head word, and then its limbs, the lowest first. Equal numbers
/// have equal words, and +0 is all zeros.
namespace whorl::precision::detail {
/// MPFR's usual range.
inline constexpr std::int64_t largest_exponent = (1 << 30) - 1;
inline constexpr int most_bits_on_gpu = 4096;

WHORL_PORTABLE constexpr int limbs_for(int bits) { return (bits + 63) / 64; }

struct Head {
  WHORL_PORTABLE static Head of(Limb word) {
    return {static_cast<Kind>(word & 3), (word & 4) != 0, static_cast<std::int64_t>(word) >> 3};
  }
  [[nodiscard]] WHORL_PORTABLE Limb word() const {
    return static_cast<Limb>(kind) | (is_negative && kind != Kind::nan ? 4 : 0) |
           (kind == Kind::regular ? static_cast<Limb>(exponent) << 3 : 0);
  }

  Kind kind;
  bool is_negative;
  std::int64_t exponent;
};

/// Keeps the highest limbs. The record's words are `step` apart.
template <int count>
WHORL_PORTABLE Limbs<count> load_limbs(const Limb* record, std::ptrdiff_t step, int bits) {
  const Head head = Head::of(*record);
  Limbs<count> x(head.kind, head.is_negative);
  x.exponent = head.exponent;
  const int stored = limbs_for(bits);
  WHORL_OVER_LIMBS
  for (int at = 0; at < count; ++at) {
    if (at < stored) x.limbs[count - 1 - at] = record[(stored - at) * step];
  }
  return x;
}

template <int count>
WHORL_OUTLINE void store_limbs(const Limbs<count>& exact, Limb* record, std::ptrdiff_t step,
                               int bits) {
  auto x = rounded(exact, bits);
  if (x.kind == Kind::regular && x.exponent > largest_exponent) x.kind = Kind::infinite;
  if (x.kind == Kind::regular && x.exponent < -largest_exponent) {
    const bool rises = exact.exponent == -largest_exponent - 1 &&
                       has_bits_below(exact.limbs, count, 64 * count - 1);
    x = scaled(Limbs<count>(copysign(rises ? 0.5 : 0.0, lead(x))), -1.0 * largest_exponent);
  }
  *record = Head{x.kind, x.is_negative, x.exponent}.word();
  const int stored = limbs_for(bits);
  WHORL_OVER_LIMBS
  for (int at = 0; at < stored; ++at)
    record[(stored - at) * step] =
        x.kind == Kind::regular && at < count ? x.limbs[count - 1 - at] : 0;
}

/// The limbs that an operation works with, for operands of `count`.
WHORL_PORTABLE constexpr int working_limbs(Operation operation, int count) {
  return is_approximated(operation) ? count + 2 : count;
}

/// What store_limbs rounds to the result. The operands have their working_limbs.
template <Operation operation, int count>
WHORL_PORTABLE auto evaluate_limbs(const Limbs<count>& x, const Limbs<count>& y) {
  if constexpr (operation == Operation::add) {
    return full_sum(x, y);
  } else if constexpr (operation == Operation::subtract) {
    return full_sum(x, -y);
  } else if constexpr (operation == Operation::multiply) {
    return full_product(x, y);
  } else if constexpr (operation == Operation::divide) {
    return full_quotient(x, y);
  } else if constexpr (operation == Operation::sqrt) {
    return full_root(x);
  } else {
    return formulas::evaluate<operation>(x, y);
  }
}

/// The nearest one.
WHORL_PORTABLE inline double double_of_record(const Limb* record, std::ptrdiff_t step, int bits) {
  auto x = load_limbs<1>(record, step, bits);
  if (x.kind != Kind::regular) return lead(x).value;
  WHORL_OVER_LIMBS
  for (int at = 1; at < limbs_for(bits); ++at) x.limbs[0] |= record[at * step] != 0 ? 1 : 0;
  const double sign = x.is_negative ? -1 : 1;
  const std::int64_t kept = x.exponent < -1021 ? x.exponent + 1074 : 53;
  if (kept < 1) return kept == 0 && x.limbs[0] << 1 != 0 ? sign * 0x1p-1074 : sign * 0;
  x = rounded(x, static_cast<int>(kept));
  return ::ldexp(sign * static_cast<double>(x.limbs[0]), static_cast<int>(x.exponent - 64));
}

/// On the host, by MPFR. The result may be an operand.
void apply_to_records(Operation operation, int bits, const Limb* x, const Limb* y, Limb* result);
}  // namespace whorl::precision::detail
