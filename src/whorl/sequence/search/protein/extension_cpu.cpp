#include "whorl/sequence/search/protein/extension.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/sequence/search/protein/extension_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::search::protein::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::Full128<std::int16_t>;
using Bytes = hn::Full128<std::uint8_t>;
using Vector = hn::Vec<Tag>;
constexpr std::size_t group = Extension::group;
/// Above what a dropped cell can gain in a step.
constexpr int lowest_floor = 1024;
constexpr int highest_best = 28'000;

HWY_INLINE Vector all(int value) { return hn::Set(Tag(), static_cast<std::int16_t>(value)); }
HWY_INLINE bool is_dropped(const std::int16_t* cells) {
  return hn::AllTrue(Tag(), hn::Eq(hn::LoadU(Tag(), cells), hn::Zero(Tag())));
}

/// Makes groups ready up to `end`. For each, 16 bytes pick from a row's first half, and 16 from its
/// second.
void prepare(Extension::Table& table, std::size_t begin, std::size_t end) {
  if (table.gaps.size() < end * group) {
    table.gaps.resize(2 * end * group);
    table.indices.resize(4 * table.gaps.size(), 0x80);
  }
  for (std::size_t column = begin * group; column < end * group; ++column) {
    const std::uint8_t letter =
        column - 1 < table.subject.size ? table.subject[column - 1] : sequence::no_residue;
    std::uint8_t* const index = &table.indices[column / group * 32 + column % group * 2];
    index[0] = letter < 16 ? letter : 0x80;
    index[16] = letter < 16 ? 0x80 : letter - 16;
  }
}

template <bool has_high_bytes>
// NOLINTNEXTLINE(*-function-size): its vectors must stay in registers.
int fill(Extension::Table& table) {
  const Tag tag;
  const Scheme& scheme = *table.scheme;
  const Vector open = all(scheme.gap_open);
  const Vector extend = all(scheme.gap_extend);
  const Vector bias = all(scheme.bias);
  const Vector ramp = hn::Mul(hn::Iota(tag, 0), extend);
  const Vector ramp_and_open = hn::Add(ramp, open);
  const Vector group_cost = all(int{group} * scheme.gap_extend);
  const Vector last_lane = all(0x0f0e);
  const std::size_t all_groups = table.subject.size / group + 1;
  // A row reaches no further than this beyond the one before.
  const std::size_t reach =
      static_cast<std::size_t>((table.drop + lowest_floor * (has_high_bytes ? 1 : 0) + 128) /
                               scheme.gap_extend) /
          group +
      2;

  int origin = lowest_floor + table.drop;
  int best = origin;
  std::size_t best_row = 0;
  std::size_t ready = 0;
  table.rows.clear();
  table.cells.shorten(0);
  // A row of dropped cells goes before the first, whose corner is put in by hand.
  std::fill_n(table.cells.extend(group), group, 0);
  std::size_t above = 0;  // The cells of the row before, from `live.begin` on.
  Range live{0, 1};
  std::size_t with_gaps = 0;  // Groups from here on have no valid ones.
  for (std::size_t row = 0; row <= table.query.size; ++row) {
    if (ready < live.end) {
      prepare(table, ready, live.end + 1);
      ready = live.end + 1;
    }
    std::int16_t* const gaps = table.gaps.data();
    for (; with_gaps < live.end; ++with_gaps)
      hn::StoreU(hn::Zero(tag), tag, gaps + with_gaps * group);
    const std::size_t start = table.cells.size();
    std::int16_t* const cells = table.cells.extend((live.size() + reach) * group);
    const std::int16_t* const before = &table.cells[above];
    const std::uint8_t letter = row == 0 ? sequence::no_residue : table.query[row - 1];
    const auto half = [&](const sequence::ScoreTable<std::uint8_t>& bytes, std::size_t first) {
      return hn::Load(Bytes(), &bytes[letter][first]);
    };
    const std::array halves{half(scheme.low_bytes, 0), half(scheme.low_bytes, 16),
                            half(scheme.high_bytes, 0), half(scheme.high_bytes, 16)};
    const int floor = best - table.drop;
    const Vector too_low = all(floor - 1);
    const std::uint8_t* indices = &table.indices[live.begin * 32];
    Vector left = hn::Zero(tag);
    Vector carry = hn::Zero(tag);  // The best so far in the row, ramped for the next group.
    Vector highest = hn::Zero(tag);
    if (row == 0)
      hn::StoreU(hn::IfThenElseZero(hn::FirstN(tag, 1), all(origin + scheme.gap_extend)), tag,
                 gaps);
    std::size_t at = 0;
    for (std::int16_t* gap = gaps + live.begin * group; at < live.size() * group;
         at += group, indices += 32) {
      const auto picked = [&](std::size_t first) {
        return hn::BitCast(
            tag,
            hn::Or(hn::TableLookupBytesOr0(halves[first], hn::LoadU(Bytes(), indices)),
                   hn::TableLookupBytesOr0(halves[first + 1], hn::LoadU(Bytes(), indices + 16))));
      };
      const Vector scores = hn::Sub(
          has_high_bytes ? hn::Or(picked(0), hn::ShiftLeft<8>(picked(2))) : picked(0), bias);
      const Vector up = hn::LoadU(tag, before + at);
      const Vector gap_down = hn::Sub(hn::Max(hn::LoadU(tag, gap + at), hn::Sub(up, open)), extend);
      hn::StoreU(gap_down, tag, gap + at);
      const Vector straight =
          hn::Max(hn::Add(hn::CombineShiftRightBytes<14>(tag, up, left), scores), gap_down);
      left = up;
      highest = hn::Max(highest, straight);
      Vector running = hn::Add(straight, ramp);
      running = hn::Max(running, hn::ShiftLeftBytes<2>(tag, running));
      running = hn::Max(running, hn::ShiftLeftBytes<4>(tag, running));
      running = hn::Max(hn::Max(running, hn::ShiftLeftBytes<8>(tag, running)), carry);
      carry = hn::Sub(hn::TableLookupBytes(running, last_lane), group_cost);
      const Vector cell = hn::Max(straight, hn::Sub(running, ramp_and_open));
      hn::StoreU(hn::IfThenElseZero(hn::Gt(cell, too_low), cell), tag, cells + at);
    }
    if (row == 0) gaps[0] = 0;
    for (; hn::GetLane(carry) - scheme.gap_open >= floor && live.begin + at / group < all_groups;
         at += group) {
      const Vector cell = hn::Sub(carry, ramp_and_open);
      hn::StoreU(hn::IfThenElseZero(hn::Gt(cell, too_low), cell), tag, cells + at);
      carry = hn::Sub(carry, group_cost);
    }
    hn::StoreU(hn::Zero(tag), tag, cells + at);
    table.cells.shorten(start + at + group);
    const int row_best = hn::GetLane(hn::MaxOfLanes(tag, highest));
    if (row_best < floor) break;
    best_row = row_best > best ? row : best_row;
    best = std::max(best, row_best);
    if (best > highest_best) {
      const int shift = floor - lowest_floor;
      for (std::size_t cell = 0; cell < at; ++cell)
        cells[cell] = static_cast<std::int16_t>(std::max(cells[cell] - shift, 0));
      for (std::size_t cell = live.begin * group; cell < live.end * group; ++cell)
        gaps[cell] = static_cast<std::int16_t>(std::max(gaps[cell] - shift, 0));
      origin -= shift;
      best -= shift;
    }
    table.rows.push_back({start, static_cast<std::uint32_t>(live.begin),
                          static_cast<std::uint32_t>(live.begin + at / group), origin});

    std::size_t skipped = 0;
    while (is_dropped(cells + skipped)) skipped += group;
    while (is_dropped(cells + at - group)) at -= group;
    with_gaps = std::min(live.end, live.begin + at / group);
    live = {live.begin + skipped / group,
            std::min(all_groups, live.begin + at / group + (cells[at - 1] != 0 ? 1 : 0))};
    above = start + skipped;
  }
  table.best_row = best_row;
  return best - origin;
}

int fill_table(Extension::Table& table) {
  return table.scheme->bias > 128 ? fill<true>(table) : fill<false>(table);
}
}  // namespace whorl::search::protein::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::search::protein {
HWY_EXPORT(fill_table);
int fill_table(Extension::Table& table) { return HWY_DYNAMIC_DISPATCH(fill_table)(table); }
}  // namespace whorl::search::protein
#endif
