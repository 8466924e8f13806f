#include <cmath>

#include "whorl/sequence/maf/batch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/sequence/maf/batch_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::maf::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Takes each person's least cost off, and caps the rest. Returns the sums of the costs of no and
/// of two copies, of the copies in the best genotypes, and of the bends.
std::array<std::int32_t, 4> level_costs(SmallCosts& costs, std::size_t count) {
  const hn::ScalableTag<std::int32_t> tag;
  const hn::Rebind<std::int16_t, decltype(tag)> small;
  const auto zero = hn::Zero(tag);
  auto of_none = zero;
  auto of_all = zero;
  auto copies = zero;
  auto bends = zero;
  for (std::size_t at = 0; at < count; at += hn::Lanes(tag)) {
    const auto load = [&](int column) HWY_ATTR {
      return hn::IfThenElseZero(hn::FirstN(tag, count - at),
                                hn::PromoteTo(tag, hn::LoadU(small, &costs[column][at])));
    };
    const auto least = hn::Min(load(0), hn::Min(load(1), load(2)));
    const auto leveled = [&](int column) HWY_ATTR {
      const auto cost = hn::Sub(load(column), least);
      hn::StoreU(hn::DemoteTo(small, hn::Min(cost, hn::Set(tag, 1000))), small, &costs[column][at]);
      return cost;
    };
    const auto none = leveled(0);
    const auto one = leveled(1);
    const auto two = leveled(2);
    of_none = hn::Add(of_none, none);
    of_all = hn::Add(of_all, two);
    copies = hn::Add(copies, hn::IfThenElseZero(hn::Gt(none, zero),
                                                hn::IfThenElse(hn::Eq(two, zero), hn::Set(tag, 2),
                                                               hn::Set(tag, 1))));
    const auto is_bent =
        hn::And(hn::Gt(hn::Add(one, one), hn::Add(hn::Add(none, two), hn::Set(tag, least_bend))),
                hn::Lt(hn::Max(none, two), hn::Set(tag, furthest_bend)));
    bends = hn::Sub(bends, hn::VecFromMask(tag, is_bent));
  }
  const auto sum = [&](auto lanes_of)
                       HWY_ATTR { return hn::GetLane(hn::SumOfLanes(tag, lanes_of)); };
  return {sum(of_none), sum(of_all), sum(copies), sum(bends)};
}
}  // namespace whorl::maf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::maf {
const std::array<double, 1001> likelihoods_of_costs = []() noexcept {
  std::array<double, 1001> table{};
  for (std::size_t cost = 0; cost < table.size(); ++cost)
    table[cost] = std::pow(10, -static_cast<double>(cost) / 10);
  return table;
}();

HWY_EXPORT(level_costs);
void Batch::People::add(SmallCosts& costs, std::size_t count) {
  const auto [of_none, of_all, copies, bends] = HWY_DYNAMIC_DISPATCH(level_costs)(costs, count);
  whole_costs_[0] += of_none;
  whole_costs_[1] += of_all;
  copies_ += copies;
  is_bent_ |= bends > 0;
  const auto [nones, ones, twos] = room_;
  std::size_t next = count_;
  for (std::size_t at = 0; at < count; ++at) {
    nones[next] = likelihoods_of_costs[costs[0][at]];
    ones[next] = likelihoods_of_costs[costs[1][at]];
    twos[next] = likelihoods_of_costs[costs[2][at]];
    next += (costs[0][at] | costs[1][at] | costs[2][at]) != 0 ? 1 : 0;
  }
  count_ = next;
}
}  // namespace whorl::maf
#endif
