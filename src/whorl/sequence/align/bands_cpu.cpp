#include "whorl/sequence/align/bands.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/sequence/align/bands_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::align::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Cells = hn::ScalableTag<std::int16_t>;

std::size_t band_lanes() { return hn::Lanes(Cells()); }

// An end that is not clipped earns the cost of clipping, so a cell's floor is 0.
void fill_bands(const Bands::Work& given) {
  const Bands::Work work = given;
  const Cells tag;
  const std::size_t lanes = hn::Lanes(tag);
  const auto all = [&](int number)
                       HWY_ATTR { return hn::Set(tag, static_cast<std::int16_t>(number)); };
  const auto widened = [&](const std::uint8_t* at) HWY_ATTR {
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<std::uint8_t, Cells>(), at));
  };
  const auto zero = all(0);
  const auto one = all(1);
  const auto wall = all(-12'000);
  const auto first_of_gap = all(cost::gap_open + 1);
  const std::size_t pitch = work.width * lanes;
  const std::size_t columns = (work.rows + work.width) * lanes;
  std::int16_t* const insertions = work.room + lanes;
  std::int16_t* const letters = insertions + pitch;
  std::int16_t* const misses = letters + columns;
  for (std::size_t at = 0; at < columns; at += lanes) {
    const auto letter = widened(work.reference + at);
    const auto is_plain = hn::Eq(hn::And(letter, hn::Sub(letter, one)), zero);
    const auto is_wall = hn::Eq(letter, zero);
    hn::StoreU(hn::IfThenElse(hn::AndNot(is_wall, is_plain), letter, wall), tag, letters + at);
    hn::StoreU(hn::IfThenElse(is_wall, wall,
                              hn::IfThenElse(is_plain, all(-cost::mismatch), all(-cost::unknown))),
               tag, misses + at);
  }
  for (std::size_t at = 0; at < pitch; at += lanes) {
    hn::StoreU(all(cost::clip), tag, work.cells + at);
    hn::StoreU(zero, tag, insertions + at);
  }

  const auto lengths = hn::LoadU(tag, work.lengths);
  auto best = zero;
  auto best_row = zero;
  for (std::size_t row = 0; row < work.rows; ++row) {
    const auto base = widened(work.read + row * lanes);
    const auto relief = hn::IfThenElse(hn::Eq(base, zero), wall,
                                       hn::IfThenElseZero(hn::Eq(base, all(sequence::any_base)),
                                                          all(cost::mismatch - cost::unknown)));
    std::int16_t* const above = work.cells + row * pitch;
    auto deletion = zero;
    auto highest = zero;
    for (std::size_t at = 0; at < pitch; at += lanes) {
      const auto miss =
          hn::Min(hn::Add(hn::LoadU(tag, misses + row * lanes + at), relief), all(-cost::unknown));
      const auto pair =
          hn::IfThenElse(hn::Eq(hn::LoadU(tag, letters + row * lanes + at), base), one, miss);
      const auto paired = hn::Add(hn::LoadU(tag, above + at), pair);
      const auto insertion = hn::LoadU(tag, insertions + at);
      const auto cell = hn::Max(hn::Max(hn::Max(paired, zero), insertion), deletion);
      hn::StoreU(cell, tag, above + pitch + at);
      highest = hn::Max(highest, paired);
      const auto opened = hn::Sub(cell, first_of_gap);
      deletion = hn::Max(hn::Sub(deletion, one), opened);
      hn::StoreU(hn::Max(hn::Sub(insertion, one), opened), tag, work.room + at);
    }
    const auto is_last = hn::Eq(lengths, all(static_cast<int>(row) + 1));
    highest = hn::Add(highest,
                      hn::IfThenElseZero(hn::And(is_last, hn::Gt(highest, zero)), all(cost::clip)));
    best_row = hn::IfThenElse(hn::Gt(highest, best), all(static_cast<int>(row)), best_row);
    best = hn::Max(best, highest);
  }
  hn::StoreU(best, tag, work.best_scores);
  hn::StoreU(best_row, tag, work.best_rows);
}
}  // namespace whorl::align::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::align {
HWY_EXPORT(band_lanes);
std::size_t band_lanes() { return HWY_DYNAMIC_DISPATCH(band_lanes)(); }

HWY_EXPORT(fill_bands);
void fill_bands(const Bands::Work& work) { HWY_DYNAMIC_DISPATCH(fill_bands)(work); }
}  // namespace whorl::align
#endif
