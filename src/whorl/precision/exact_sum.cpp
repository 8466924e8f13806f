#include "whorl/precision/exact_sum.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "whorl/precision/condense.hpp"

namespace whorl {
namespace {
using Wide = unsigned __int128;
constexpr int digit_bits = 32;
constexpr std::int64_t digit_mask = (std::int64_t{1} << digit_bits) - 1;
constexpr std::int64_t terms_between_carries = std::int64_t{1} << 29;
constexpr int lowest_exponent = -1074;
constexpr int fraction_bits = 52;
}  // namespace

ExactSum& ExactSum::operator+=(double term) {
  if (!std::isfinite(term)) {
    non_finite_ += term;
    return *this;
  }
  const auto bits = std::bit_cast<std::uint64_t>(term);
  const std::uint64_t exponent = bits >> fraction_bits & 0x7ff;
  const std::uint64_t hidden_bit = std::uint64_t{1} << fraction_bits;
  const std::uint64_t significand = (bits & (hidden_bit - 1)) | (exponent == 0 ? 0 : hidden_bit);
  const std::uint64_t position = exponent == 0 ? 0 : exponent - 1;
  Wide shifted = Wide{significand} << position % digit_bits;
  const std::int64_t sign = std::signbit(term) ? -1 : 1;
  for (std::size_t part = 0; part < 3; ++part, shifted >>= digit_bits) {
    digits_[position / digit_bits + part] += sign * static_cast<std::uint32_t>(shifted);
  }
  if (++terms_since_carry_ >= terms_between_carries) carry();
  return *this;
}

ExactSum& ExactSum::operator+=(const ExactSum& other) {
  for (std::size_t index = 0; index < digits_.size(); ++index) {
    digits_[index] += other.digits_[index];
  }
  non_finite_ += other.non_finite_;
  terms_since_carry_ += other.terms_since_carry_ + 1;
  if (terms_since_carry_ >= terms_between_carries) carry();
  return *this;
}

ExactSum& ExactSum::operator+=(std::span<const double> terms) {
  std::array<double, detail::condensed_terms> block{};
  for (; terms.size() >= block.size(); terms = terms.subspan(block.size())) {
    std::ranges::copy(terms.first(block.size()), block.begin());
    const std::size_t count = detail::condense(block);
    for (const double term : std::span(block).first(count)) *this += term;
  }
  for (const double term : terms) *this += term;
  return *this;
}

// Afterwards only the top digit can be negative.
void ExactSum::carry() {
  for (std::size_t index = 0; index + 1 < digits_.size(); ++index) {
    digits_[index + 1] += digits_[index] >> digit_bits;
    digits_[index] &= digit_mask;
  }
  terms_since_carry_ = 0;
}

double ExactSum::value() const {
  if (std::isnan(non_finite_)) return std::numeric_limits<double>::quiet_NaN();
  if (non_finite_ != 0) return non_finite_;

  ExactSum magnitude = *this;
  auto& digits = magnitude.digits_;
  magnitude.carry();
  const bool negative = digits.back() < 0;
  if (negative) {
    for (auto& digit : digits) digit = -digit;
    magnitude.carry();
  }

  // Three digits hold at least 65 bits, so a set lowest bit can stand for everything below them,
  // and the conversion to double does the one rounding. A subnormal sum has no bits to lose.
  std::size_t top = digits.size() - 1;
  while (top > 2 && digits[top] == 0) --top;
  const std::size_t bottom = top - 2;
  Wide leading = 0;
  for (std::size_t index = top + 1; index-- > bottom;) {
    leading = leading << digit_bits | static_cast<std::uint64_t>(digits[index]);
  }
  if (std::ranges::any_of(std::span(digits).first(bottom), [](auto digit) { return digit != 0; })) {
    leading |= 1;
  }
  const double rounded = std::ldexp(static_cast<double>(leading),
                                    static_cast<int>(bottom) * digit_bits + lowest_exponent);
  return negative ? -rounded : rounded;
}
}  // namespace whorl
