#pragma once
#include <limits>

#include "whorl/precision/detail/lane.hpp"

namespace whorl::precision::detail {
/// std::numeric_limits, for a type with full precision from 2^(least - 1) to just below 2^most.
template <class T, int least, int most>
struct Limits : std::numeric_limits<double> {
  static constexpr bool is_iec559 = false;
  static constexpr int digits = T::bits;
  static constexpr int digits10 = static_cast<int>((digits - 1) * 0.30102999566);
  static constexpr int max_digits10 = digits10 + 3;
  static constexpr int min_exponent = least;
  static constexpr int max_exponent = most;
  static constexpr int min_exponent10 = static_cast<int>((least - 1) * 0.30102999566398);
  static constexpr int max_exponent10 = static_cast<int>(most * 0.30102999566398);

  WHORL_PORTABLE static T epsilon() { return ldexp(T(1), 1 - digits); }
  WHORL_PORTABLE static T round_error() { return 0.5; }
  WHORL_PORTABLE static T min() { return ldexp(T(1), least - 1); }
  WHORL_PORTABLE static T denorm_min() { return least > -1074 ? T(DBL_TRUE_MIN) : min(); }
  WHORL_PORTABLE static T max() { return T::largest(); }
  WHORL_PORTABLE static T lowest() { return -max(); }
  WHORL_PORTABLE static T infinity() { return +detail::infinity; }
  // NOLINTNEXTLINE(readability-identifier-naming)
  WHORL_PORTABLE static T quiet_NaN() { return +not_a_number; }
};
}  // namespace whorl::precision::detail
