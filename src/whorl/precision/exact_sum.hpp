#pragma once
#include <array>
#include <cstdint>
#include <span>

namespace whorl {
/// The true sum of doubles, or of products of two, kept as one long integer. Terms and partial sums
/// may be added in any order and grouping; value() rounds once. Trivially copyable, so it travels
/// in tables. Use it as ExactSum or ExactDot.
template <int factors>
class ExactTotal {
 public:
  /// Every total is a whole multiple of this power of two.
  static constexpr int lowest_exponent = -1074 * factors;
  static constexpr int digit_count = 68 * factors;

  ExactTotal() = default;
  explicit ExactTotal(double term) { *this += term; }

  ExactTotal& operator+=(double term);
  ExactTotal& operator+=(const ExactTotal& other);
  /// The same as adding the terms one by one, and many times faster.
  ExactTotal& operator+=(std::span<const double> terms);

  /// The true product, though it may be too large or too small for a double.
  void add_product(double x, double y)
    requires(factors == 2);
  /// Of equally many.
  void add_products(std::span<const double> x, std::span<const double> y)
    requires(factors == 2);

  /// Adds whole 2^exponent. The power must be one that terms can have.
  void add_scaled(std::int64_t whole, int exponent);

  /// The nearest double, ties to even. An exact zero is +0. A NaN term, or both infinities, gives
  /// NaN; otherwise the result is infinite only if a term is or the true sum is out of range.
  [[nodiscard]] double value() const { return divided_by(1); }
  /// Likewise for the true quotient, such as a mean.
  [[nodiscard]] double divided_by(std::uint64_t count) const;

 private:
  void count_terms(std::int64_t count);
  void carry();

  // Digit i counts 2^(32 i) of the lowest units. It has 32 bits and 31 more of room for carries.
  std::array<std::int64_t, digit_count> digits_{};
  std::int64_t terms_since_carry_ = 0;
  double non_finite_ = 0;
};

using ExactSum = ExactTotal<1>;
using ExactDot = ExactTotal<2>;
}  // namespace whorl
