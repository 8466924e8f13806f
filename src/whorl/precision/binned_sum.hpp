#pragma once
#include <cmath>
#include <cstdint>
#include <cstring>

#include "whorl/core/portable.hpp"

namespace whorl {
/// A sum of up to 2^30 doubles that doesn't depend on their order or grouping, in a seventeenth of
/// ExactSum's space. Terms are cut into digits at fixed powers of 2^32, and only the three highest
/// places are kept, so each term loses less than 2^-64 of the largest. All zero bytes are zero.
struct BinnedSum {
  /// From this place up stand only infinities and NaN, which make value() NaN.
  static constexpr std::int64_t non_finite = 100;

  WHORL_PORTABLE BinnedSum& operator+=(double term) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &term, sizeof bits);
    const std::uint64_t exponent = bits >> 52 & 0x7ff;
    const std::uint64_t whole = (bits & ~0ULL >> 12) | (exponent > 0 ? 1ULL << 52 : 0);
    // The term is `whole` times 2^(highest - 52 - 1088).
    const std::uint64_t highest = (exponent > 0 ? exponent : 1) + 65;
    const std::uint64_t below_top = 52 - highest % 32;
    const std::uint64_t rest = whole << (64 - below_top);
    const std::int64_t sign = bits >> 63 != 0 ? -1 : 1;
    return *this +=
           BinnedSum{{sign * static_cast<std::int64_t>(whole >> below_top),
                      sign * static_cast<std::int64_t>(rest >> 32),
                      sign * static_cast<std::int64_t>(rest & 0xffffffff)},
                     exponent == 0x7ff ? non_finite : static_cast<std::int64_t>(highest / 32)};
  }

  WHORL_PORTABLE BinnedSum& operator+=(BinnedSum other) {
    raise_to(other.place);
    other.raise_to(place);
    for (int digit = 0; digit < 3; ++digit) digits[digit] += other.digits[digit];
    return *this;
  }

  /// Sums with one `place` add digit by digit.
  WHORL_PORTABLE void raise_to(std::int64_t higher) {
    for (int step = 0; step < 3 && place + step < higher; ++step) {
      digits[2] = digits[1];
      digits[1] = digits[0];
      digits[0] = 0;
    }
    if (place < higher) place = higher;
  }

  [[nodiscard]] WHORL_PORTABLE double value() const {
    if (place == non_finite) return NAN;
    constexpr __int128 base = 1LL << 32;
    return std::ldexp(static_cast<double>((digits[0] * base + digits[1]) * base + digits[2]),
                      static_cast<int>(32 * (place - 2) - 1088));
  }

  std::int64_t digits[3] = {};  ///< The highest first. It counts units of 2^(32 place - 1088).
  std::int64_t place = 0;
};
}  // namespace whorl
