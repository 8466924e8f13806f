#pragma once
#include <bit>
#include <cstdint>

#include "whorl/core/portable.hpp"

/// How a term falls on the digits of an ExactTotal. Each function calls add(digit, amount).
namespace whorl::detail {
constexpr int exact_digit_bits = 32;

/// A finite double is ± whole 2^exponent.
struct Unpacked {
  WHORL_PORTABLE explicit Unpacked(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const auto field = static_cast<int>(bits >> 52 & 0x7ff);
    whole = (bits & ~0ULL >> 12) | (field == 0 ? 0 : 1ULL << 52);
    exponent = (field == 0 ? 1 : field) - 1075;
    is_negative = bits >> 63 != 0;
  }

  std::uint64_t whole;
  int exponent;
  bool is_negative;
};

/// `place` counts bits from the lowest digit's.
template <class Add>
WHORL_PORTABLE void spread_whole(std::uint64_t whole, int place, bool is_negative, const Add& add) {
  const auto from = static_cast<unsigned>(place);
  auto shifted = static_cast<unsigned __int128>(whole) << from % exact_digit_bits;
  const std::int64_t sign = is_negative ? -1 : 1;
  for (unsigned part = 0; part < 3; ++part, shifted >>= exact_digit_bits)
    add(from / exact_digit_bits + part, sign * static_cast<std::uint32_t>(shifted));
}

template <class Add>
WHORL_PORTABLE void spread_term(double term, int lowest_exponent, const Add& add) {
  const Unpacked x(term);
  spread_whole(x.whole, x.exponent - lowest_exponent, x.is_negative, add);
}

template <class Add>
WHORL_PORTABLE void spread_product(double one, double other, int lowest_exponent, const Add& add) {
  const Unpacked x(one);
  const Unpacked y(other);
  const auto whole = static_cast<unsigned __int128>(x.whole) * y.whole;
  for (int half = 0; half < 128; half += 64) {
    spread_whole(static_cast<std::uint64_t>(whole >> half),
                 x.exponent + y.exponent + half - lowest_exponent, x.is_negative != y.is_negative,
                 add);
  }
}

/// From here to the inverse, the rounding error of a product is a double.
constexpr double smallest_split_product = 0x1p-960;
}  // namespace whorl::detail
