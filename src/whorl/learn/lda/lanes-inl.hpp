// What the dense and the sparse sampler share. Included once per instruction set.
#if defined(WHORL_LDA_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WHORL_LDA_LANES_INL
#undef WHORL_LDA_LANES_INL
#else
#define WHORL_LDA_LANES_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "whorl/core/random.hpp"
#include "whorl/learn/lda/sampler.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::lda::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, logical_lanes>;
using Ints = hn::RebindToSigned<Floats>;
constexpr std::size_t lanes = hn::MaxLanes(Floats{});
constexpr std::size_t parts = logical_lanes / lanes;

HWY_INLINE hn::Vec<Ints> load_ints(const std::int32_t* from) { return hn::LoadU(Ints{}, from); }
HWY_INLINE hn::Vec<Ints> load_ints(const std::uint16_t* from) {
  return hn::PromoteTo(Ints{}, hn::LoadU(hn::Rebind<std::uint16_t, Ints>{}, from));
}

/// A sum of weights in each logical lane.
struct LaneSums {
  hn::Vec<Floats> part[parts];
};

HWY_INLINE LaneSums no_sums() {
  LaneSums sums;
  for (auto& part : sums.part) part = hn::Zero(Floats{});
  return sums;
}

HWY_INLINE LaneSums load_sums(const float* from) {
  LaneSums sums;
  for (std::size_t part = 0; part < parts; ++part)
    sums.part[part] = hn::Load(Floats{}, from + part * lanes);
  return sums;
}

HWY_INLINE hn::Vec<Floats> spread(hn::Vec<Floats> values, hn::Vec<Ints> from) {
  return hn::TableLookupLanes(values, hn::IndicesFromVec(Floats{}, from));
}

/// Running sums over the lanes. Their additions are the same for any width of vector: within
/// fours, and then each upper half gets the total of its lower half.
class RunningSums {
 public:
  HWY_INLINE explicit RunningSums(const LaneSums& sums) : sums_(sums) {
    const Floats tag;
    const Ints ints;
    for (auto& part : sums_.part) {
      part = hn::Add(part, hn::ShiftLeftLanes<1>(tag, part));
      part = hn::Add(part, hn::ShiftLeftLanes<2>(tag, part));
      for (std::int32_t half = 4; half < std::int32_t{lanes}; half *= 2) {
        const auto lane = hn::Iota(ints, 0);
        const auto is_upper = hn::RebindMask(tag, hn::TestBit(lane, hn::Set(ints, half)));
        const auto last = hn::AndNot(hn::Set(ints, half), hn::Or(lane, hn::Set(ints, half - 1)));
        part = hn::IfThenElse(is_upper, hn::Add(part, spread(part, last)), part);
      }
    }
    for (std::size_t half = 1; half < parts; half *= 2) {
      for (std::size_t part = 0; part < parts; ++part) {
        if ((part & half) != 0)
          sums_.part[part] = hn::Add(sums_.part[part], last_of((part | (half - 1)) & ~half));
      }
    }
    for (std::size_t part = 0; part < parts; ++part)
      hn::Store(sums_.part[part], tag, stored_ + logical_lanes + part * lanes);
    stored_[logical_lanes - 1] = 0;
  }

  /// In every lane.
  [[nodiscard]] HWY_INLINE hn::Vec<Floats> total() const { return last_of(parts - 1); }

  /// The lane in which `target` falls.
  [[nodiscard]] HWY_INLINE std::size_t find(hn::Vec<Floats> target) const {
    std::size_t lane = 0;
    for (const auto& part : sums_.part) lane += hn::CountTrue(Floats{}, hn::Le(part, target));
    return std::min(lane, logical_lanes - 1);
  }
  [[nodiscard]] HWY_INLINE float before(std::size_t lane) const {
    return stored_[logical_lanes - 1 + lane];
  }

 private:
  [[nodiscard]] HWY_INLINE hn::Vec<Floats> last_of(std::size_t part) const {
    return spread(sums_.part[part], hn::Set(Ints{}, lanes - 1));
  }

  LaneSums sums_;
  alignas(64) float stored_[2 * logical_lanes];
};

/// Lists a run's word again. It now has only topics that it had, or that the run has `drawn`.
/// take(topic) returns its count and clears it.
template <class Take>
HWY_INLINE void relist(const Visit& visit, Run run, const Topic* drawn, const Take& take) {
  const std::size_t list = run.place - visit.first_place;
  const auto [start, length] = visit.words->heads[list];
  CountLists* const changed = visit.changed_words;
  Topic* const topics = changed == nullptr ? nullptr : &changed->topics[start];
  std::int32_t* const counts = changed == nullptr ? nullptr : &changed->counts[start];
  std::size_t size = 0;
  for (const std::span<const Topic> some :
       {std::span(&visit.words->topics[start], length), {drawn, run.tokens}}) {
    for (const Topic topic : some) {
      const std::int32_t count = take(topic);
      if (changed == nullptr) continue;
      topics[size] = topic;
      counts[size] = count;
      size += count > 0 ? 1 : 0;
    }
  }
  if (changed != nullptr) changed->heads[list].length = size;
}
}  // namespace whorl::lda::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
