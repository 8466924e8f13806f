#include "whorl/precision/condense.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/precision/condense_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Adding and subtracting a large power of two splits off each term's leading bits. Those lie on one
// coarse grid, so they add without rounding. The next round does the same with what is left.
std::size_t condense(std::span<double, condensed_terms> terms) {
  constexpr int headroom_bits = 10;
  const hn::ScalableTag<double> tag;
  const auto largest_of = [&](const double* values) HWY_ATTR {
    auto largest = hn::Zero(tag);
    for (std::size_t index = 0; index < condensed_terms; index += hn::Lanes(tag)) {
      largest = hn::Max(largest, hn::Abs(hn::LoadU(tag, values + index)));
    }
    return hn::GetLane(hn::MaxOfLanes(tag, largest));
  };

  std::array<double, condensed_terms> rests;  // NOLINT(*-member-init): each round writes all.
  std::array<double, 4> totals{};
  const double* source = terms.data();
  for (std::size_t round = 0; round < totals.size(); ++round, source = rests.data()) {
    const double largest = largest_of(source);
    if (!(largest < 0x1p1000)) break;
    const int exponent = largest == 0 ? 0 : std::ilogb(largest);
    const auto splitter = hn::Set(tag, std::ldexp(1.5, exponent + headroom_bits));
    auto total = hn::Zero(tag);
    auto rest_bits = hn::Zero(tag);
    for (std::size_t index = 0; index < condensed_terms; index += hn::Lanes(tag)) {
      const auto term = hn::LoadU(tag, source + index);
      const auto leading = hn::Sub(hn::Add(term, splitter), splitter);
      const auto rest = hn::Sub(term, leading);
      total = hn::Add(total, leading);
      rest_bits = hn::Or(rest_bits, rest);
      hn::StoreU(rest, tag, &rests[index]);
    }
    totals[round] = hn::GetLane(hn::SumOfLanes(tag, total));
    if (std::isnan(totals[round])) break;
    if (hn::AllTrue(tag, hn::Eq(rest_bits, hn::Zero(tag)))) {
      std::ranges::copy(totals, terms.begin());
      return round + 1;
    }
  }
  return condensed_terms;
}
}  // namespace whorl::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::detail {
HWY_EXPORT(condense);
std::size_t condense(std::span<double, condensed_terms> terms) {
  return HWY_DYNAMIC_DISPATCH(condense)(terms);
}
}  // namespace whorl::detail
#endif
