#pragma once
#include "whorl/precision/detail/lane.hpp"
#include "whorl/precision/detail/tables.hpp"

/// Before a loop over limbs. Unrolled in full, the long ones take nvcc minutes.
#ifdef __CUDA_ARCH__
#define WHORL_OVER_LIMBS _Pragma("unroll 2")
#else
#define WHORL_OVER_LIMBS
#endif

namespace whorl::precision::detail {
using Limb = std::uint64_t;
using TwoLimbs = __uint128_t;

/// The 64 bits from place `at` up of a number whose lowest limb is first. It is zero all around.
WHORL_INLINE Limb bits_at(const Limb* limbs, int count, std::int64_t at) {
  const std::int64_t index = at >> 6;
  const Limb low = 0 <= index && index < count ? limbs[index] : 0;
  const Limb high = -1 <= index && index + 1 < count ? limbs[index + 1] : 0;
  return static_cast<Limb>((TwoLimbs{high} << 64 | low) >> (at & 63));
}

WHORL_INLINE void negate_limbs(Limb* limbs, int count) {
  Limb carry = 1;
  WHORL_OVER_LIMBS
  for (int at = 0; at < count; ++at) {
    limbs[at] = ~limbs[at] + carry;
    if (limbs[at] != 0) carry = 0;
  }
}

/// An angle as a fraction of a full turn, after Payne and Hanek (1983): only those bits of 1/(2 pi)
/// are used that reach the fraction. The lowest limb is not to be trusted.
template <int count>
struct Turns {
  /// Adds whole 2^power radians.
  WHORL_OUTLINE void add(Limb whole, std::int64_t power, bool is_negative) {
    const auto limb_of_table = [](std::int64_t index) {
      return 0 <= index && index < tables::turn_limb_count ? tables::turn_limbs()[index] : 0;
    };
    if (is_negative) negate_limbs(limbs, count);
    TwoLimbs carry = 0;
    WHORL_OVER_LIMBS
    for (int at = 0; at < count; ++at) {
      const std::int64_t index = (power >> 6) + count - 1 - at;
      const TwoLimbs both = TwoLimbs{limb_of_table(index)} << 64 | limb_of_table(index + 1);
      carry += (both << (power & 63) >> 64) * whole + limbs[at];
      limbs[at] = static_cast<Limb>(carry);
      carry >>= 64;
    }
    if (is_negative) negate_limbs(limbs, count);
  }

  struct Steps {
    int taken;
    bool is_beyond;  ///< Whether what is left is to be subtracted.
  };
  /// Takes out the nearest multiple of 2^-bits turns, and leaves the magnitude of the rest.
  WHORL_PORTABLE Steps take_steps(int bits) {
    Limb& top = limbs[count - 1];
    const Limb steps = (top + (Limb{1} << (63 - bits))) >> (64 - bits);
    top -= steps << (64 - bits);
    const bool is_beyond = top >> 63 != 0;
    if (is_beyond) negate_limbs(limbs, count);
    return {static_cast<int>(steps), is_beyond};
  }

  Limb limbs[count] = {};
};
}  // namespace whorl::precision::detail
