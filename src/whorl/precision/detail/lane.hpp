#pragma once
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <limits>

#include "whorl/core/portable.hpp"

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    __FINITE_MATH_ONLY__ || FLT_EVAL_METHOD > 0
#error "Whorl's extended precision needs IEEE arithmetic: compile without -ffast-math and its parts"
#endif
static_assert(sizeof(0.1) == sizeof(double), "compile without -fsingle-precision-constant");
#if defined(__clang__) && defined(__x86_64__) && !defined(__CUDACC__)
// No macro tells of clang's unsafe flags, but they make this an error.
#pragma float_control(except, on, push)
#pragma float_control(pop)
#endif

#define WHORL_INLINE WHORL_PORTABLE __attribute__((always_inline)) inline
/// For long functions, so that each is compiled once. The CUDA headers redefine the usual spelling.
#ifdef __CUDACC__
#define WHORL_OUTLINE WHORL_PORTABLE __noinline__
#else
#define WHORL_OUTLINE __attribute__((noinline))
#endif

namespace whorl::precision::detail {
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Keeps the compiler from fusing the product that made `value` with a sum that uses it.
WHORL_INLINE double as_rounded(double value) {
#ifdef __CUDA_ARCH__
#elif defined(__x86_64__)
  asm("" : "+x"(value));
#elif defined(__aarch64__)
  asm("" : "+w"(value));
#else
  asm("" : "+m"(value));
#endif
  return value;
}

/// A double whose operations round as they are written, whatever the compiler's flags. The
/// algorithms are templates over this, or over vectors that have the same functions.
struct Lane {
  Lane() = default;
  WHORL_INLINE constexpr Lane(double given) : value(given) {}  // NOLINT(*-explicit-constructor)

#ifdef __CUDA_ARCH__
  friend WHORL_INLINE Lane operator+(Lane a, Lane b) { return __dadd_rn(a.value, b.value); }
  friend WHORL_INLINE Lane operator-(Lane a, Lane b) { return __dsub_rn(a.value, b.value); }
  friend WHORL_INLINE Lane operator*(Lane a, Lane b) { return __dmul_rn(a.value, b.value); }
#else
  friend WHORL_INLINE Lane operator+(Lane a, Lane b) { return a.value + b.value; }
  friend WHORL_INLINE Lane operator-(Lane a, Lane b) { return a.value - b.value; }
  friend WHORL_INLINE Lane operator*(Lane a, Lane b) { return as_rounded(a.value * b.value); }
#endif
  friend WHORL_INLINE Lane operator/(Lane a, Lane b) { return as_rounded(a.value / b.value); }
  friend WHORL_INLINE Lane operator-(Lane a) { return -a.value; }
  friend WHORL_INLINE bool operator==(Lane a, Lane b) { return a.value == b.value; }
  friend WHORL_INLINE bool operator<(Lane a, Lane b) { return a.value < b.value; }
  friend WHORL_INLINE bool operator>(Lane a, Lane b) { return a.value > b.value; }

  double value;
};

/// a b + c, rounded once.
WHORL_INLINE Lane fused(Lane a, Lane b, Lane c) { return ::fma(a.value, b.value, c.value); }
/// a - b. Vectors work it out on their multipliers, which would else be idle.
WHORL_INLINE Lane difference(Lane a, Lane b) { return a - b; }
WHORL_INLINE Lane sqrt(Lane a) { return ::sqrt(a.value); }
WHORL_INLINE Lane floor(Lane a) { return ::floor(a.value); }
WHORL_INLINE Lane abs(Lane a) { return ::fabs(a.value); }
WHORL_INLINE Lane copysign(Lane a, Lane sign) { return ::copysign(a.value, sign.value); }
WHORL_INLINE Lane select(bool mask, Lane yes, Lane no) { return mask ? yes : no; }
WHORL_INLINE bool all(bool mask) { return mask; }
WHORL_INLINE bool any(bool mask) { return mask; }

/// For whole powers from -1022 to 1023.
WHORL_INLINE Lane power_of_two(Lane power) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(power.value + 1023) << 52);
}
/// The exponent's field, as it is stored.
WHORL_INLINE Lane biased_exponent(Lane a) {
  return static_cast<double>(std::bit_cast<std::uint64_t>(a.value) >> 52 & 0x7ff);
}
WHORL_INLINE Lane look_up(const double* table, Lane index) {
  return table[static_cast<int>(index.value)];
}

template <class L>
WHORL_INLINE auto is_nan(const L& a) {
  return !(a == a);  // NOLINT(misc-redundant-expression)
}
template <class L>
WHORL_INLINE auto is_finite(const L& a) {
  return abs(a) < +infinity;
}
template <class L>
WHORL_INLINE auto is_infinite(const L& a) {
  return abs(a) == +infinity;
}
/// Finite, and not zero.
template <class L>
WHORL_INLINE auto is_regular(const L& a) {
  return abs(a) < +infinity && abs(a) > 0.0;
}
template <class L>
WHORL_INLINE auto has_minus(const L& a) {
  return copysign(L(1.0), a) < 0.0;
}

/// For magnitudes below 2^51.
template <class L>
WHORL_INLINE L nearest_whole(const L& a) {
  return (a + 0x1.8p52) - 0x1.8p52;
}

template <class L>
WHORL_INLINE L clamped(const L& a, double limit) {
  return select(abs(a) > limit, copysign(L(limit), a), a);
}
}  // namespace whorl::precision::detail
