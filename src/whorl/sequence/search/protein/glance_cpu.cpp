#include <numeric>

#include "whorl/sequence/search/protein/glance.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/sequence/search/protein/glance_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::search::protein::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
/// Each 16 lanes are one side. A row of the band is four vectors, with four diagonals in a lane.
using Tag = hn::CappedTag<std::int8_t, 32>;
using Half = hn::Full128<std::int8_t>;
using Vector = hn::Vec<Tag>;
using Row = std::array<Vector, 4>;
constexpr std::size_t sides = hn::MaxLanes(Tag()) / 16;
constexpr std::size_t middle = 32;

HWY_INLINE Vector all(int value) { return hn::Set(Tag(), static_cast<std::int8_t>(value)); }

template <class AnyTag, class Make>
HWY_INLINE Vector by_side(AnyTag tag, const Make& make) {
  if constexpr (hn::MaxLanes(AnyTag()) == 16) {
    return make(0);
  } else {
    return hn::Combine(tag, make(1), make(0));
  }
}

template <int lanes>
HWY_INLINE Vector moved_up(Vector values) {
  return hn::CombineShiftRightBytes<16 - lanes>(Tag(), values, all(INT8_MIN));
}

template <int lanes = 8>
HWY_INLINE Vector highest_of_side(Vector values) {
  values = hn::Max(values, hn::CombineShiftRightBytes<lanes>(Tag(), values, values));
  if constexpr (lanes > 1) return highest_of_side<lanes / 2>(values);
  return values;
}

/// Fills `cells` from what they would be without gaps along the row.
HWY_INLINE void add_gaps_across(Row& cells, Vector open, Vector extend, int gap_extend) {
  Vector gap = cells[0];
#pragma GCC unroll 3
  for (std::size_t at = 1; at < 4; ++at) gap = hn::Max(hn::SaturatedSub(gap, extend), cells[at]);
  gap = moved_up<1>(gap);
  gap = hn::Max(gap, hn::SaturatedSub(moved_up<1>(gap), all(4 * gap_extend)));
  gap = hn::Max(gap, hn::SaturatedSub(moved_up<2>(gap), all(8 * gap_extend)));
  gap = hn::Max(gap, hn::SaturatedSub(moved_up<4>(gap), all(16 * gap_extend)));
#pragma GCC unroll 4
  for (Vector& cell : cells) {
    gap = hn::Max(hn::SaturatedSub(gap, extend), cell);
    cell = hn::Max(cell, hn::SaturatedSub(gap, open));
  }
}

int score_sides(const Glance& given, std::size_t first) {
  const Tag tag;
  const Glance glance = given;
  const auto letter = [](const Extension::Side& side, std::size_t at) {
    return static_cast<std::int8_t>(at < side.size ? side[at] : sequence::no_residue);
  };
  const Vector lowest = all(INT8_MIN);
  const Vector open = all(glance.gap_open);
  const Vector extend = all(glance.gap_extend);
  Row letters{};
  const auto take_letter = [&](std::size_t at) HWY_ATTR {
    const Vector next = by_side(tag, [&](std::size_t side) HWY_ATTR {
      return hn::Set(Half(), letter(glance.subject[first + side], at));
    });
    letters = {letters[1], letters[2], letters[3],
               hn::CombineShiftRightBytes<1>(tag, next, letters[0])};
  };
  letters.fill(all(sequence::no_residue));
#pragma GCC unroll 31
  for (std::size_t at = 0; at + 1 < middle; ++at) take_letter(at);
  Row downs{lowest, lowest, lowest, lowest};
  Row cells = downs;
  cells[0] =
      hn::IfThenZeroElse(hn::Eq(hn::And(hn::Iota(tag, 0), all(15)), all(middle / 4)), lowest);
  add_gaps_across(cells, open, extend, glance.gap_extend);

  Vector best = all(0);
  std::array<int, sides> scores{};
  for (std::size_t row = 0, going = (1 << sides) - 1; going != 0;) {
    Vector highest = lowest;
#pragma GCC unroll 4
    for (std::size_t step = 0; step < 4; ++step, ++row) {
      take_letter(row + middle - 1);
      const auto half = [&](std::size_t from) HWY_ATTR {
        return by_side(tag, [&](std::size_t side) HWY_ATTR {
          const auto own = static_cast<std::uint8_t>(letter(glance.query[first + side], row));
          return hn::LoadU(Half(), &(*glance.scores)[own][from]);
        });
      };
      const Vector low = half(0);
      const Vector high = half(16);
      const auto gap_below = [&](std::size_t at) HWY_ATTR {
        return hn::SaturatedSub(hn::Max(downs[at], hn::SaturatedSub(cells[at], open)), extend);
      };
      downs = {gap_below(1), gap_below(2), gap_below(3),
               hn::CombineShiftRightBytes<1>(tag, lowest, gap_below(0))};
#pragma GCC unroll 4
      for (std::size_t at = 0; at < 4; ++at) {
        // An index whose top bit is set picks 0.
        const Vector paired = hn::Or(
            hn::TableLookupBytesOr0(low, hn::And(hn::Add(letters[at], all(0x70)), all(0x8f))),
            hn::TableLookupBytesOr0(high, hn::Sub(letters[at], all(16))));
        cells[at] = hn::Max(hn::SaturatedAdd(cells[at], paired), downs[at]);
      }
      highest = hn::Max(hn::Max(cells[0], cells[1]), hn::Max(cells[2], cells[3]));
      best = hn::Max(best, highest);
      add_gaps_across(cells, open, extend, glance.gap_extend);
    }
    best = highest_of_side(best);
    HWY_ALIGN std::array<std::int8_t, 16 * sides> bests{};
    hn::Store(best, tag, bests.data());
    std::uint64_t alive = 0;
    hn::StoreMaskBits(tag, hn::Gt(highest, hn::Sub(best, all(glance.drop + 1))),
                      reinterpret_cast<std::uint8_t*>(&alive));
    for (std::size_t side = 0; side < sides; ++side) {
      if ((going >> side & 1) == 0) continue;
      // NOLINTNEXTLINE(*-signed-char-misuse)
      scores[side] = bests[16 * side];
      if (scores[side] == Glance::high) return Glance::high;
      if ((alive >> 16 * side & 0xffff) == 0 || row >= glance.query[first + side].size)
        going ^= 1 << side;
    }
  }
  return std::accumulate(scores.begin(), scores.end(), 0);
}

int score_glance(const Glance& glance) {
  return std::min(Glance::high, score_sides(glance, 0) + (sides == 1 ? score_sides(glance, 1) : 0));
}
}  // namespace whorl::search::protein::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::search::protein {
HWY_EXPORT(score_glance);
int Glance::score() const { return HWY_DYNAMIC_DISPATCH(score_glance)(*this); }
}  // namespace whorl::search::protein
#endif
