// These have no vectors, but gain much from each instruction set's counting and shifting of bits.
#include "whorl/sequence/align/stages.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/sequence/align/stages_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::align::HWY_NAMESPACE {
using pipeline::run_items;

HWY_INLINE void fetch_row(const Bwt& bwt, std::uint64_t row) {
  __builtin_prefetch(bwt.blocks + row / 64);
  __builtin_prefetch(bwt.milestones + row / Milestone::rows);
}

HWY_FLATTEN void search_all(const Tables& given, std::span<const std::uint64_t> anchors,
                            Seed* seeds) {
  const Tables tables = given;
  Cursor cursors[run_items];
  std::size_t growing[run_items];
  for (std::size_t item = 0; item < anchors.size(); ++item) {
    cursors[item] = Cursor(tables, tables.anchors[anchors[item]]);
    __builtin_prefetch(tables.bwt.jump_for(cursors[item].first_bases()));
    growing[item] = item;
  }
  const auto fetch = [&](const Interval& rows) HWY_ATTR {
    fetch_row(tables.bwt, rows.first);
    __builtin_prefetch(tables.bwt.blocks + (rows.first + rows.size) / 64);
  };
  for (Cursor& cursor : std::span(cursors, anchors.size())) {
    cursor.jump(tables);
    fetch(cursor.rows());
  }
  for (std::size_t left = anchors.size(); left > 0;) {
    for (const std::size_t item : std::span(growing, std::exchange(left, 0))) {
      growing[left] = item;
      left += cursors[item].step(tables) ? 1 : 0;
      fetch(cursors[item].rows());
    }
  }
  for (std::size_t item = 0; item < anchors.size(); ++item)
    seeds[item] = cursors[item].seed(tables);
}

HWY_FLATTEN void locate_all(const Tables& tables, std::span<const Spot> spots, Spot* places) {
  const Bwt bwt = tables.bwt;
  std::uint64_t rows[run_items];
  std::uint64_t steps[run_items];
  std::size_t walking[run_items];
  for (std::size_t item = 0; item < spots.size(); ++item) {
    fetch_row(bwt, rows[item] = spots[item].at);
    steps[item] = 0;
    walking[item] = item;
  }
  for (std::size_t left = spots.size(); left > 0;) {
    // Whether a row is sampled can't be foreseen, so no branch depends on it.
    for (const std::size_t item : std::span(walking, std::exchange(left, 0))) {
      walking[left] = item;
      left += bwt.is_sampled(rows[item]) ? 0 : 1;
    }
    for (const std::size_t item : std::span(walking, left)) {
      fetch_row(bwt, rows[item] = bwt.step_back(rows[item]));
      ++steps[item];
    }
  }
  const std::uint32_t* samples[run_items];
  for (std::size_t item = 0; item < spots.size(); ++item)
    __builtin_prefetch(samples[item] = bwt.sample_for(rows[item]));
  for (std::size_t item = 0; item < spots.size(); ++item)
    places[item] =
        on_first_strand(tables, spots[item], bwt.position_in(samples[item]) + steps[item]);
}

HWY_FLATTEN void verify_all(const Tables& given, std::span<const Spot> places, Hit* hits) {
  const Tables tables = given;
  for (const Spot& place : places) {
    const std::uint64_t* const word = tables.reference + place.at / 32;
    __builtin_prefetch(word - std::min<std::uint64_t>(place.at / 32, 3));
    __builtin_prefetch(word + 4);
  }
  for (const Spot& place : places) *hits++ = verify(tables, place);
}
}  // namespace whorl::align::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::align {
HWY_EXPORT(search_all);
void search_all(const Tables& tables, std::span<const std::uint64_t> anchors, Seed* seeds) {
  HWY_DYNAMIC_DISPATCH(search_all)(tables, anchors, seeds);
}

HWY_EXPORT(locate_all);
void locate_all(const Tables& tables, std::span<const Spot> rows, Spot* places) {
  HWY_DYNAMIC_DISPATCH(locate_all)(tables, rows, places);
}

HWY_EXPORT(verify_all);
void verify_all(const Tables& tables, std::span<const Spot> places, Hit* hits) {
  HWY_DYNAMIC_DISPATCH(verify_all)(tables, places, hits);
}
}  // namespace whorl::align
#endif
