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

using Bytes = hn::Full128<std::uint8_t>;
using Lanes = hn::Vec<Bytes>;
constexpr int origin = 128;

/// Sixteen cells of an anti-diagonal, which step along the query and the subject in turn.
struct Narrow {
  struct Scores {
    Lanes gain;  ///< Of a match over a mismatch.
    Lanes mismatch;
    Lanes open;
    Lanes extend;
  };

  template <bool along_query>
  HWY_INLINE void step(const Scores& scores) {
    const Bytes tag;
    ++(along_query ? query : subject);
    const Lanes down =
        hn::TableLookupBytes(hn::LoadU(tag, subject), hn::Sub(hn::Set(tag, 15), hn::Iota(tag, 0)));
    const Lanes gain = hn::IfThenZeroElse(
        hn::Eq(hn::And(hn::LoadU(tag, query), down), hn::Zero(tag)), scores.gain);
    const Lanes opened = hn::SaturatedSub(last, scores.open);
    subject_gaps = hn::SaturatedSub(hn::Max(subject_gaps, opened), scores.extend);
    query_gaps = hn::SaturatedSub(hn::Max(query_gaps, opened), scores.extend);
    if constexpr (along_query) {
      subject_gaps = hn::ShiftRightBytes<1>(tag, subject_gaps);
    } else {
      query_gaps = hn::ShiftLeftBytes<1>(tag, query_gaps);
    }
    const Lanes paired = hn::SaturatedSub(hn::SaturatedAdd(older, gain), scores.mismatch);
    older = last;
    last = hn::Max(hn::Max(paired, along_query ? query_gaps : subject_gaps),
                   along_query ? subject_gaps : query_gaps);
  }

  /// Returns whether it is still alive.
  HWY_INLINE bool advance(const Scores& scores, int drop) {
    Lanes highest = hn::Zero(Bytes());
    for (int pair = 0; pair < 4; ++pair) {
      step<true>(scores);
      step<false>(scores);
      highest = hn::Max(highest, hn::Max(older, last));
    }
    best = std::max<int>(best, hn::GetLane(hn::MaxOfLanes(Bytes(), highest)));
    const Lanes floor = hn::Set(Bytes(), static_cast<std::uint8_t>(best - drop - 1));
    return !hn::AllTrue(Bytes(), hn::Eq(hn::Max(hn::Max(older, last), floor), floor));
  }

  const std::uint8_t* query;
  const std::uint8_t* subject;
  Lanes last = hn::IfThenElseZero(hn::Eq(hn::Iota(Bytes(), 0), hn::Set(Bytes(), 8)),
                                  hn::Set(Bytes(), origin));
  Lanes older = hn::Zero(Bytes());
  Lanes subject_gaps = hn::Zero(Bytes());
  Lanes query_gaps = hn::Zero(Bytes());
  int best = origin;
};

bool may_reach(const Costs& costs, const Flanks& left, const Flanks& right, int drop, int least) {
  if (std::max({least, drop, costs.gap_open, costs.gap_extend}) + costs.match + costs.mismatch >=
      origin)
    return true;
  const auto all = [](int value) { return hn::Set(Bytes(), static_cast<std::uint8_t>(value)); };
  const Narrow::Scores scores{all(costs.match + costs.mismatch), all(costs.mismatch),
                              all(costs.gap_open), all(costs.gap_extend)};
  for (const Flanks* flanks : {&left, &right}) {
    Narrow cells{flanks->query.letters() - 9, flanks->subject.letters() - 8};
    for (std::size_t letters = 12; cells.advance(scores, drop); letters += 4) {
      if (letters >= Flank::first_letters || cells.best - origin >= least) return true;
    }
    least -= cells.best - origin;
  }
  return least <= 0;
}
}  // namespace whorl::search::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::search {
HWY_EXPORT(fill_round);
int fill_round(const Band::Work& work) { return HWY_DYNAMIC_DISPATCH(fill_round)(work); }

HWY_EXPORT(may_reach);
bool may_reach(const Costs& costs, const Flanks& left, const Flanks& right, int drop, int least) {
  return HWY_DYNAMIC_DISPATCH(may_reach)(costs, left, right, drop, least);
}
}  // namespace whorl::search
#endif
