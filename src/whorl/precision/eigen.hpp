#pragma once
/// Lets Eigen's matrices hold DoubleDouble, QuadDouble and ManyDigits.
#include <Eigen/Core>

#include "whorl/precision/many_digits.hpp"
#include "whorl/precision/multi_term.hpp"

template <whorl::precision::Extended T>
struct Eigen::NumTraits<T> : Eigen::GenericNumTraits<T> {
  // NOLINTBEGIN(readability-identifier-naming)
  static constexpr int ReadCost = sizeof(T) / sizeof(double);
  static constexpr int AddCost = 8 * ReadCost * ReadCost;
  static constexpr int MulCost = AddCost;
  // NOLINTEND(readability-identifier-naming)

  /// Arithmetic on terms may be a few bits off.
  static T epsilon() { return ldexp(T(1), 3 - T::bits); }
  static T dummy_precision() { return ldexp(T(1), -T::bits * 7 / 8); }
};
