#pragma once
#include <array>
#include <cstdint>
#include <span>

namespace whorl {
/// The true sum of any doubles, kept as one long integer. Terms and partial sums may be added in
/// any order and grouping; value() rounds once. Trivially copyable, so it travels in tables.
class ExactSum {
 public:
  ExactSum() = default;
  explicit ExactSum(double term) { *this += term; }

  ExactSum& operator+=(double term);
  ExactSum& operator+=(const ExactSum& other);
  /// The same as adding the terms one by one, and several times faster.
  ExactSum& operator+=(std::span<const double> terms);

  /// The nearest double, ties to even. An exact zero is +0. A NaN term, or both infinities, gives
  /// NaN; otherwise the result is infinite only if a term is or the true sum is out of range.
  [[nodiscard]] double value() const;

 private:
  void carry();

  // Digit i counts units of 2^(32 i - 1074). A digit has 32 bits and 31 more of room for carries.
  std::array<std::int64_t, 68> digits_{};
  std::int64_t terms_since_carry_ = 0;
  double non_finite_ = 0;
};
}  // namespace whorl
