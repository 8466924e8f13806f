#include "whorl/precision/exact_sum.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <limits>
#include <optional>

#include "whorl/precision/condense.hpp"
#include "whorl/precision/exact_digits.hpp"

namespace whorl {
namespace {
using detail::block_step;
using detail::exact_digit_bits;
using detail::longest_block;
using detail::slice_bits;
using Block = std::array<double, longest_block>;

/// Some libraries make the whole process flush subnormal numbers to zero, or round another way.
/// Only integers are safe then.
bool is_arithmetic_standard() {
  const volatile double smallest = DBL_TRUE_MIN;
  const volatile double one = 1;
  return std::bit_cast<std::uint64_t>(smallest + smallest) == 2 && one + 0x1p-54 == 1 &&
         one - 0x1p-55 == 1;
}

/// Adds blocks in passes that each take 86 bits of the terms. Ordinary data needs one, and each
/// block is first tried on the scale of the last.
template <class Total>
class BlockAdder {
 public:
  explicit BlockAdder(Total& total) : total_(total) {}  // NOLINT(*-member-init): scratch

  void add(std::span<const double> terms) {
    if (last_exponent_) {
      const auto slices = detail::sum_slices(terms, *last_exponent_, nullptr);
      if (slices.leave_nothing) return take(slices, *last_exponent_);
      last_exponent_.reset();
    }
    constexpr int most_passes = 8;
    for (int pass = 0; pass < most_passes; ++pass) {
      const double largest = detail::largest_of(terms);
      if (!(largest < 0x1p1000)) break;
      const int exponent =
          std::max(largest == 0 ? 0 : std::ilogb(largest) + 2 - slice_bits, slice_bits - 1074);
      double* const rests = rests_[pass % 2].data();
      const auto slices = detail::sum_slices(terms, exponent, rests);
      if (!slices.fit) break;
      take(slices, exponent);
      if (slices.leave_nothing) {
        if (pass == 0) last_exponent_ = exponent;
        return;
      }
      terms = {rests, terms.size()};
    }
    for (const double term : terms) total_ += term;
  }

 private:
  void take(const detail::Slices& slices, int exponent) {
    total_.add_scaled(slices.upper, exponent);
    total_.add_scaled(slices.lower, exponent - slice_bits);
  }

  alignas(64) std::array<Block, 2> rests_;
  Total& total_;
  std::optional<int> last_exponent_;
};

/// How many of `count` terms the next block has.
std::size_t block_length(std::size_t count) {
  return std::min(longest_block, count / block_step * block_step);
}

/// The bits of the nearest double to leading 2^exponent, whose lowest bit a double has no place
/// for.
std::uint64_t rounded_bits(unsigned __int128 leading, int exponent) {
  const auto high = static_cast<std::uint64_t>(leading >> 64);
  const auto length = static_cast<int>(
      high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<std::uint64_t>(leading)));
  const int unit = std::max(exponent + length - 53, -1074);
  const int dropped = unit - exponent;
  if (dropped > length) return 0;
  if (unit > 971) return std::bit_cast<std::uint64_t>(std::numeric_limits<double>::infinity());
  if (dropped > 0) {
    const auto half = static_cast<unsigned __int128>(1) << (dropped - 1);
    leading = (leading + half - 1 + (leading >> dropped & 1)) >> dropped;
  }
  // The hidden bit, and a carry out of it, raise the exponent.
  return (static_cast<std::uint64_t>(unit + 1074) << 52) + static_cast<std::uint64_t>(leading);
}
}  // namespace

template <int factors>
ExactTotal<factors>& ExactTotal<factors>::operator+=(double term) {
  if (std::isfinite(term)) {
    detail::spread_term(term, lowest_exponent, [&](auto at, auto part) { digits_[at] += part; });
    count_terms(1);
  } else {
    non_finite_ += term;
  }
  return *this;
}

template <int factors>
ExactTotal<factors>& ExactTotal<factors>::operator+=(const ExactTotal& other) {
  for (std::size_t index = 0; index < digits_.size(); ++index) {
    digits_[index] += other.digits_[index];
  }
  non_finite_ += other.non_finite_;
  count_terms(other.terms_since_carry_ + 1);
  return *this;
}

template <int factors>
ExactTotal<factors>& ExactTotal<factors>::operator+=(std::span<const double> terms) {
  if (terms.size() >= block_step && is_arithmetic_standard()) {
    BlockAdder adder(*this);
    for (std::size_t length = 0; (length = block_length(terms.size())) > 0;) {
      adder.add(terms.first(length));
      terms = terms.subspan(length);
    }
  }
  for (const double term : terms) *this += term;
  return *this;
}

template <int factors>
void ExactTotal<factors>::add_product(double x, double y)
  requires(factors == 2)
{
  if (std::isfinite(x) && std::isfinite(y)) {
    detail::spread_product(x, y, lowest_exponent, [&](auto at, auto part) { digits_[at] += part; });
    count_terms(2);
  } else {
    non_finite_ += x * y;
  }
}

template <int factors>
void ExactTotal<factors>::add_products(std::span<const double> x, std::span<const double> y)
  requires(factors == 2)
{
  const bool has_vectors = is_arithmetic_standard();
  std::array adders{BlockAdder(*this), BlockAdder(*this)};
  alignas(64) std::array<Block, 2> parts;  // NOLINT(*-member-init): scratch
  for (std::size_t first = 0, length = 0; first < x.size(); first += length) {
    length = block_length(std::min(x.size() - first, longest_block / 2));
    if (has_vectors && length > 0 &&
        detail::split_products(x.subspan(first, length), &y[first], parts[0].data(),
                               parts[1].data())) {
      for (const int half : {0, 1}) adders[half].add(std::span(parts[half]).first(length));
      continue;
    }
    if (length == 0) length = x.size() - first;
    if constexpr (factors ==
                  2) {  // clang 14 instantiates this function in spite of its constraint.
      for (std::size_t at = first; at < first + length; ++at) add_product(x[at], y[at]);
    }
  }
}

template <int factors>
void ExactTotal<factors>::add_scaled(std::int64_t whole, int exponent) {
  const auto bits = static_cast<std::uint64_t>(whole);
  detail::spread_whole(whole < 0 ? 0 - bits : bits, exponent - lowest_exponent, whole < 0,
                       [&](auto at, auto part) { digits_[at] += part; });
  count_terms(1);
}

template <int factors>
void ExactTotal<factors>::count_terms(std::int64_t count) {
  terms_since_carry_ += count;
  if (terms_since_carry_ >= std::int64_t{1} << 29) carry();
}

// Afterwards only the top digit can be negative.
template <int factors>
void ExactTotal<factors>::carry() {
  for (std::size_t index = 0; index + 1 < digits_.size(); ++index) {
    digits_[index + 1] += digits_[index] >> exact_digit_bits;
    digits_[index] &= (std::int64_t{1} << exact_digit_bits) - 1;
  }
  terms_since_carry_ = 0;
}

template <int factors>
double ExactTotal<factors>::divided_by(std::uint64_t count) const {
  if (std::isnan(non_finite_)) return std::numeric_limits<double>::quiet_NaN();
  if (non_finite_ != 0) return non_finite_;

  ExactTotal magnitude = *this;
  auto& digits = magnitude.digits_;
  magnitude.carry();
  const bool negative = digits.back() < 0;
  if (negative) {
    for (auto& digit : digits) digit = -digit;
    magnitude.carry();
  }

  // Long division, until the quotient has 65 bits. A set lowest bit stands for all below them.
  unsigned __int128 leading = 0;
  unsigned __int128 rest = 0;
  int next = digit_count - 1;
  while (next > 0 && digits[next] == 0) --next;
  for (; next >= -1 && leading >> 64 == 0; --next) {
    rest = rest << exact_digit_bits | static_cast<std::uint64_t>(next < 0 ? 0 : digits[next]);
    leading = leading << exact_digit_bits | rest / count;
    rest %= count;
  }
  const auto lower = std::span(digits).first(std::max(next + 1, 0));
  if (rest != 0 || std::ranges::any_of(lower, [](auto digit) { return digit != 0; })) leading |= 1;
  const int exponent = (next + 1) * exact_digit_bits + lowest_exponent;
  return std::bit_cast<double>(rounded_bits(leading, exponent) | (negative ? 1ULL << 63 : 0));
}

template class ExactTotal<1>;
template class ExactTotal<2>;
}  // namespace whorl
