#include "whorl/sequence/pairwise/strip.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/sequence/pairwise/strip_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::pairwise::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<int>;
using Vector = hn::Vec<Tag>;
constexpr std::size_t lanes = hn::MaxLanes(Tag());

/// The first lanes all get the first's value.
HWY_INLINE Vector moved_down(Vector values, int steps) {
  const Tag tag;
  const Vector sources = hn::Max(hn::Sub(hn::Iota(tag, 0), hn::Set(tag, steps)), hn::Zero(tag));
  return hn::TableLookupLanes(values, hn::IndicesFromVec(tag, sources));
}

HWY_INLINE Vector from_above(Vector values, int first) {
  return hn::IfThenElse(hn::FirstN(Tag(), 1), hn::Set(Tag(), first), moved_down(values, 1));
}

HWY_INLINE int lane_of(Vector values, std::size_t lane) {
  const Tag tag;
  return hn::GetLane(
      hn::TableLookupLanes(values, hn::IndicesFromVec(tag, hn::Set(tag, static_cast<int>(lane)))));
}

template <bool is_local>
Peak fill(const Strip::Work& given) {
  const Strip::Work work = given;
  const Tag tag;
  const std::size_t height = work.depth * lanes;
  const Vector open = hn::Set(tag, work.scoring->gap_open);
  const int gap_extend = work.scoring->gap_extend;
  const Vector extend = hn::Set(tag, gap_extend);
  const std::size_t last_lane = (work.rows - 1) / work.depth;
  const std::size_t last_place = (work.rows - 1) % work.depth * lanes;
  Vector first_zero =
      hn::Add(hn::Mul(hn::Iota(tag, 0), hn::Set(tag, static_cast<int>(work.depth) * gap_extend)),
              hn::Set(tag, work.corner_ramp + gap_extend));
  Vector from_lanes_above = hn::Set(tag, impossible);
  int corner = work.top.cells[-1];
  int* cells = work.cells;
  Peak peak;
  for (std::size_t column = 0; column < work.target.size(); ++column) {
    const int* const scores = work.profile + work.target[column] * height;
    const int* const before = std::exchange(cells, cells + work.pitch);
    Vector diagonal =
        from_above(hn::Max(hn::Load(tag, before + height - lanes), from_lanes_above), corner);
    Vector gap_down = hn::Set(tag, impossible);
    Vector zero = first_zero = hn::Add(first_zero, extend);
    Vector best = hn::Zero(tag);
#pragma GCC unroll 2
    for (std::size_t at = 0; at < height; at += lanes) {
      Vector paired = hn::Add(diagonal, hn::Load(tag, scores + at));
      if constexpr (is_local) {
        paired = hn::Max(paired, zero);
        best = hn::Max(best, hn::Sub(paired, zero));
        zero = hn::Add(zero, extend);
      }
      diagonal = hn::Max(hn::Load(tag, before + at), from_lanes_above);
      const Vector gap_across =
          hn::Max(hn::Load(tag, work.gaps_across + at), hn::Sub(diagonal, open));
      hn::Store(gap_across, tag, work.gaps_across + at);
      const Vector cell = hn::Max(paired, gap_across);
      hn::Store(hn::Max(cell, gap_down), tag, cells + at);
      gap_down = hn::Max(gap_down, hn::Sub(cell, open));
    }
    from_lanes_above = from_above(gap_down, work.top.gaps[column]);
#pragma GCC unroll 4
    for (int steps = 1; std::cmp_less(steps, lanes); steps *= 2)
      from_lanes_above = hn::Max(from_lanes_above, moved_down(from_lanes_above, steps));
    hn::Store(from_lanes_above, tag, cells + height);
    work.top.gaps[column] = lane_of(hn::Max(from_lanes_above, gap_down), lanes - 1);
    corner = std::exchange(work.top.cells[column],
                           std::max(cells[last_place + last_lane], cells[height + last_lane]));
    if constexpr (is_local) {
      const int highest = hn::GetLane(hn::MaxOfLanes(tag, best));
      peak.column = highest > peak.score ? column + 1 : peak.column;
      peak.score = std::max(peak.score, highest);
    }
  }
  return peak;
}

Peak fill_columns(const Strip::Work& work) {
  return work.scoring->mode == Mode::local ? fill<true>(work) : fill<false>(work);
}

std::size_t strip_lanes() { return lanes; }
}  // namespace whorl::pairwise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::pairwise {
HWY_EXPORT(strip_lanes);
std::size_t strip_lanes() { return HWY_DYNAMIC_DISPATCH(strip_lanes)(); }

HWY_EXPORT(fill_columns);
Peak fill_columns(const Strip::Work& work) { return HWY_DYNAMIC_DISPATCH(fill_columns)(work); }
}  // namespace whorl::pairwise
#endif
