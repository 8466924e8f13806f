#include "whorl/sequence/search/band.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/sequence/search/band_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::search::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

int fill_round(const Band::Work& given) {
  const Band::Work work = given;
  const hn::CappedTag<std::int16_t, Band::lanes> cells;
  const hn::Rebind<std::int8_t, decltype(cells)> bytes;
  const std::size_t lanes = hn::Lanes(cells);
  const Costs& costs = work.rules->costs;
  const auto agreement = hn::LoadU(hn::Full128<std::int8_t>(), work.rules->agreement.data());
  const auto backward =
      hn::Sub(hn::Set(bytes, static_cast<std::int8_t>(lanes - 1)), hn::Iota(bytes, 0));
  const auto mismatch = hn::Set(bytes, static_cast<std::int8_t>(-costs.mismatch));
  const auto open = hn::Set(cells, static_cast<std::int16_t>(costs.gap_open));
  const auto extend = hn::Set(cells, static_cast<std::int16_t>(costs.gap_extend));
  const auto floor = hn::Set(cells, static_cast<std::int16_t>(work.floor));
  const auto letters = [&](const std::uint8_t* at) {
    return hn::LoadU(bytes, reinterpret_cast<const std::int8_t*>(at));
  };
  const std::size_t pitch = work.width + Band::lanes;

  auto highest = hn::Zero(cells);
  for (std::size_t step = 0; step < Band::round_steps; ++step) {
    const std::int16_t* const older = work.rows + step * pitch;
    const std::int16_t* const last = older + pitch;
    std::int16_t* const row = work.rows + (step + 2) * pitch;
    std::int16_t* const query_gaps = work.query_gaps - step;
    hn::Store(hn::Zero(cells), cells, row - lanes);
    for (std::size_t at = 0; at < work.width; at += lanes) {
      const auto across = letters(work.query + at);
      const auto down =
          hn::TableLookupBytes(letters(work.subject + step - at - (lanes - 1)), backward);
      const auto score = hn::IfThenElse(
          hn::Eq(hn::And(across, down), hn::Zero(bytes)), mismatch,
          hn::Min(hn::TableLookupBytes(agreement, across), hn::TableLookupBytes(agreement, down)));
      const auto gap = [&](std::int16_t* gaps, const std::int16_t* from) {
        const auto longer =
            hn::Sub(hn::Max(hn::LoadU(cells, gaps), hn::Sub(hn::LoadU(cells, from), open)), extend);
        hn::StoreU(longer, cells, gaps);
        return longer;
      };
      const auto best = hn::Max(
          hn::Add(hn::LoadU(cells, older + at - 1), hn::PromoteTo(cells, score)),
          hn::Max(gap(work.subject_gaps + at, last + at), gap(query_gaps + at, last + at - 1)));
      hn::Store(hn::IfThenZeroElse(hn::Lt(best, floor), best), cells, row + at);
      highest = hn::Max(highest, best);
    }
  }
  return hn::GetLane(hn::MaxOfLanes(cells, highest));
}
}  // namespace whorl::search::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::search {
HWY_EXPORT(fill_round);
int fill_round(const Band::Work& work) { return HWY_DYNAMIC_DISPATCH(fill_round)(work); }
}  // namespace whorl::search
#endif
