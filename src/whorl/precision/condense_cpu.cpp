#include "whorl/precision/condense.hpp"

#include <cmath>

#include "whorl/precision/exact_digits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/precision/condense_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<double> tag;
constexpr hn::ScalableTag<std::int64_t> whole_tag;
using Vector = hn::Vec<decltype(tag)>;
constexpr std::size_t chains = 4;

/// Many processors can multiply and add beside adding.
HWY_INLINE Vector difference(Vector a, Vector b) {
  return HWY_NATIVE_FMA ? hn::NegMulAdd(b, hn::Set(tag, 1), a) : hn::Sub(a, b);
}

/// Adds to `total` what it has places for, and returns the rest.
HWY_INLINE Vector take_slice(Vector term, Vector& total) {
  const Vector before = total;
  total = hn::Add(total, term);
  return difference(term, hn::Sub(total, before));
}

// A total starts at 1.5 times a large power of two. While it keeps that exponent its last place is
// fixed, and its bits count in units of it.
template <bool keeps_rests>
Slices slices_of(std::span<const double> terms, int exponent, double* rests) {
  const Vector upper_start = hn::Set(tag, std::ldexp(1.5, exponent + 52));
  const Vector lower_start = hn::Set(tag, std::ldexp(1.5, exponent + 52 - slice_bits));
  Vector upper[chains] = {upper_start, upper_start, upper_start, upper_start};
  Vector lower[chains] = {lower_start, lower_start, lower_start, lower_start};
  Vector changed_bits = hn::Zero(tag);
  Vector rest_bits = hn::Zero(tag);
  for (std::size_t at = 0; at < terms.size();) {
    HWY_UNROLL(4)
    for (std::size_t chain = 0; chain < chains; ++chain, at += hn::Lanes(tag)) {
      const Vector term = hn::LoadU(tag, &terms[at]);
      const Vector rest = take_slice(take_slice(term, upper[chain]), lower[chain]);
      changed_bits = hn::Or(changed_bits, hn::Xor(upper[chain], upper_start));
      rest_bits = hn::Or(rest_bits, rest);
      if (keeps_rests) hn::StoreU(rest, tag, rests + at);
    }
  }
  const auto units_in = [](const Vector* totals, Vector start) HWY_ATTR {
    auto units = hn::Zero(whole_tag);
    for (std::size_t chain = 0; chain < chains; ++chain) {
      units = hn::Add(
          units, hn::Sub(hn::BitCast(whole_tag, totals[chain]), hn::BitCast(whole_tag, start)));
    }
    return hn::GetLane(hn::SumOfLanes(whole_tag, units));
  };
  const auto none = hn::Zero(whole_tag);
  if (!hn::AllTrue(whole_tag,
                   hn::Eq(hn::ShiftRight<52>(hn::BitCast(whole_tag, changed_bits)), none)))
    return {};
  return {true, hn::AllTrue(tag, hn::Eq(rest_bits, hn::Zero(tag))), units_in(upper, upper_start),
          units_in(lower, lower_start)};
}

Slices sum_slices(std::span<const double> terms, int exponent, double* rests) {
  return (rests != nullptr ? slices_of<true> : slices_of<false>)(terms, exponent, rests);
}

double largest_of(std::span<const double> terms) {
  Vector largest[chains] = {hn::Zero(tag), hn::Zero(tag), hn::Zero(tag), hn::Zero(tag)};
  for (std::size_t at = 0; at < terms.size();) {
    HWY_UNROLL(4)
    for (std::size_t chain = 0; chain < chains; ++chain, at += hn::Lanes(tag))
      largest[chain] = hn::Max(largest[chain], hn::Abs(hn::LoadU(tag, &terms[at])));
  }
  return hn::GetLane(hn::MaxOfLanes(
      tag, hn::Max(hn::Max(largest[0], largest[1]), hn::Max(largest[2], largest[3]))));
}

bool split_products(std::span<const double> x, const double* y, double* nearest, double* errors) {
  if (!HWY_NATIVE_FMA) return false;
  auto are_split = hn::FirstN(tag, hn::Lanes(tag));
  for (std::size_t at = 0; at < x.size(); at += hn::Lanes(tag)) {
    const Vector one = hn::LoadU(tag, &x[at]);
    const Vector other = hn::LoadU(tag, y + at);
    const Vector product = hn::Mul(one, other);
    hn::StoreU(product, tag, nearest + at);
    hn::StoreU(hn::MulSub(one, other, product), tag, errors + at);
    const auto is_zero = hn::Eq(hn::Min(hn::Abs(one), hn::Abs(other)), hn::Zero(tag));
    const auto is_large = hn::Gt(hn::Abs(product), hn::Set(tag, smallest_split_product));
    are_split = hn::And(are_split, hn::And(hn::Or(is_zero, is_large), hn::IsFinite(product)));
  }
  return hn::AllTrue(tag, are_split);
}
}  // namespace whorl::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::detail {
HWY_EXPORT(sum_slices);
HWY_EXPORT(largest_of);
HWY_EXPORT(split_products);

Slices sum_slices(std::span<const double> terms, int exponent, double* rests) {
  return HWY_DYNAMIC_DISPATCH(sum_slices)(terms, exponent, rests);
}
double largest_of(std::span<const double> terms) { return HWY_DYNAMIC_DISPATCH(largest_of)(terms); }
bool split_products(std::span<const double> x, const double* y, double* nearest, double* errors) {
  return HWY_DYNAMIC_DISPATCH(split_products)(x, y, nearest, errors);
}
}  // namespace whorl::detail
#endif
