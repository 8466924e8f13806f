#include <cstring>

#include "whorl/sequence/pairwise/lanes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/sequence/pairwise/lanes_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::pairwise::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// A pass down the query fills so many columns, which stay in registers.
constexpr std::size_t pass_columns = 4;
/// Fills up a target's first pass or, for global scores, its last, and scores 0.
constexpr std::uint8_t filler = sequence::no_residue;

template <class Cell, Mode mode>
class Lanes {
 public:
  using Tag = hn::ScalableTag<Cell>;
  using Vector = hn::Vec<Tag>;
  static constexpr std::size_t count = hn::MaxLanes(Tag());

  Lanes(const Scoring& scoring, Letters query, std::span<const LaneTarget> targets,
        Buffer<std::byte>& scratch)
      : scoring_(scoring), query_(query), waiting_(targets), scores_(scoring.scores) {
    scratch.grow_to(2 * query.size() * sizeof(Vector), {});
    rows_ = reinterpret_cast<Cell*>(scratch.data());
    for (const std::uint8_t letter : query) present_ |= 1U << letter;
    for (auto& row : scores_) row[filler] = 0;
  }

  void run() {
    Vector best = all(zero());
    for (std::size_t passes = 0; (passes = change_targets(best)) > 0;) {
      do {
        make_profile();
        best = pass(best);
      } while (--passes > 0 && !(mode == Mode::local && has_overflowed(best)));
    }
  }

 private:
  struct Lane {
    const LaneTarget* target = nullptr;
    std::ptrdiff_t next = 0;  ///< In its letters.
  };

  static Vector all(int value) { return hn::Set(Tag(), static_cast<Cell>(value)); }
  /// A local score above this may wrap round in its next step.
  [[nodiscard]] int ceiling() const { return hwy::LimitsMax<Cell>() - scoring_.highest; }
  [[nodiscard]] bool has_overflowed(Vector best) const {
    return !hn::AllFalse(Tag(), hn::Gt(best, all(ceiling())));
  }

  /// The cell for a score of 0. Local scores have room below it in place of saturating arithmetic,
  /// which on Intel's cores competes with the maxima for one port.
  [[nodiscard]] int zero() const {
    if (mode == Mode::semiglobal) return 0;
    return hwy::LimitsMin<Cell>() +
           (mode == Mode::global ? 3 * scoring_.gap_open + 128 : scoring_.steepest_fall());
  }
  /// Of the first row and column. Global scores are ramped.
  [[nodiscard]] Vector edge() const {
    return all(zero() - (mode == Mode::global ? scoring_.gap_open : 0));
  }
  [[nodiscard]] Vector opening() const {
    return all(scoring_.gap_open + (mode == Mode::global ? 0 : scoring_.gap_extend));
  }
  /// A local gap never falls below 0, and so no cell does.
  static Vector open_gap(Vector cell, Vector cost, Vector floor) {
    if (mode != Mode::local) return hn::Sub(cell, cost);
    // With masks this is as many instructions, and one maximum fewer.
    if (HWY_TARGET <= HWY_AVX3)
      return hn::IfThenElse(hn::Gt(cell, hn::Add(floor, cost)), hn::Sub(cell, cost), floor);
    return hn::Max(hn::Sub(cell, cost), floor);
  }

  [[nodiscard]] int score_of(std::size_t lane, int best) const {
    const std::size_t letters = lanes_[lane].target->letters.size();
    if (mode == Mode::local) return best > ceiling() ? overflowed : best - zero();
    if (mode == Mode::global)
      return last_row_[(letters - 1) % pass_columns * count + lane] - zero() -
             static_cast<int>(query_.size() + letters) * scoring_.gap_extend;
    for (std::size_t row = 0; row < query_.size(); ++row)
      best = std::max<int>(best, rows_[2 * row * count + lane]);
    return best;
  }

  [[nodiscard]] int sum_of_column(std::size_t lane) const {
    int sum = 0;
    for (std::size_t row = 0; row < 2 * query_.size(); ++row) sum += rows_[row * count + lane];
    return sum;
  }

  /// Notes the seam that a lane is at. Returns where it must stop next.
  [[nodiscard]] std::ptrdiff_t mind_seams(std::size_t lane) const {
    const auto& [target, next] = lanes_[lane];
    constexpr std::ptrdiff_t overlap = Seams::overlap;
    const std::ptrdiff_t end = std::ssize(target->letters);
    if (target->seams == nullptr) return end;
    if (next == overlap) target->seams->after_overlap = sum_of_column(lane);
    if (next == end) target->seams->at_end = sum_of_column(lane);
    return next < overlap && end % pass_columns == 0 ? overlap : end;
  }

  /// Returns the passes until the next target ends, or 0 if none is left.
  std::size_t change_targets(Vector& best) {
    HWY_ALIGN std::array<Cell, count> bests{};
    HWY_ALIGN std::array<Cell, count> are_fresh{};
    hn::Store(best, Tag(), bests.data());
    std::size_t passes = SIZE_MAX;
    for (std::size_t index = 0; index < count; ++index) {
      auto& [target, next] = lanes_[index];
      if (target != nullptr &&
          (next >= mind_seams(index) || (mode == Mode::local && bests[index] > ceiling()))) {
        *target->score = score_of(index, bests[index]);
        target = nullptr;
      }
      are_fresh[index] = target == nullptr ? -1 : 0;
      if (target == nullptr && !waiting_.empty()) {
        target = &std::exchange(waiting_, waiting_.subspan(1)).front();
        next = mode == Mode::global
                   ? 0
                   : -static_cast<std::ptrdiff_t>(-target->letters.size() % pass_columns);
      }
      if (target != nullptr)
        passes = std::min(
            passes, divide_up(static_cast<std::size_t>(mind_seams(index) - next), pass_columns));
    }
    if (passes == SIZE_MAX) return 0;
    const auto is_fresh = hn::MaskFromVec(hn::Load(Tag(), are_fresh.data()));
    const Vector first = edge();
    const Vector opened = open_gap(first, opening(), first);
    for (Cell *row = rows_, *const end = row + 2 * query_.size() * count; row != end;
         row += 2 * count) {
      hn::Store(hn::IfThenElse(is_fresh, first, hn::Load(Tag(), row)), Tag(), row);
      hn::Store(hn::IfThenElse(is_fresh, opened, hn::Load(Tag(), row + count)), Tag(), row + count);
    }
    hn::Store(hn::IfThenElse(is_fresh, all(zero()), first), Tag(), corner_.data());
    best =
        hn::IfThenElse(is_fresh, mode == Mode::local ? first : all(hwy::LimitsMin<Cell>()), best);
    return passes;
  }

  void take_letters() {
    HWY_ALIGN std::array<std::uint8_t, pass_columns * count> fours;  // NOLINT(*-member-init)
    fours.fill(filler);
    for (std::size_t index = 0; index < count; ++index) {
      auto& [target, next] = lanes_[index];
      if (target == nullptr) continue;
      const std::ptrdiff_t first = std::exchange(next, next + std::ptrdiff_t{pass_columns});
      std::uint8_t* const four = &fours[pass_columns * index];
      if (first >= 0 && next <= std::ssize(target->letters)) {
        std::memcpy(four, target->letters.data() + first, pass_columns);
        continue;
      }
      for (auto at = std::max<std::ptrdiff_t>(first, 0);
           at < std::min(next, std::ssize(target->letters)); ++at)
        four[at - first] = target->letters.data()[at];
    }
    const hn::Rebind<std::uint8_t, Tag> bytes;
    std::array<hn::Vec<decltype(bytes)>, pass_columns> columns{};
    hn::LoadInterleaved4(bytes, fours.data(), columns[0], columns[1], columns[2], columns[3]);
    for (std::size_t column = 0; column < pass_columns; ++column)
      hn::Store(hn::BitCast(Bytes(), columns[column]), Bytes(), &letters_[column * count]);
  }

  /// The scores of each letter of the query against the next columns.
  void make_profile() {
    take_letters();
    const Bytes bytes;
    const Vector ramp = all(mode == Mode::global ? 2 * scoring_.gap_extend : 0);
    for (std::size_t column = 0; column < pass_columns; ++column) {
      const auto letters = hn::Load(bytes, &letters_[column * count]);
      const auto is_high = hn::Gt(letters, hn::Set(bytes, 15));
      const auto places = hn::And(letters, hn::Set(bytes, 15));
      for (std::uint32_t left = present_; left != 0; left &= left - 1) {
        const auto letter = static_cast<std::size_t>(std::countr_zero(left));
        const auto scores = hn::IfThenElse(is_high, look_up(&scores_[letter][16], places),
                                           look_up(scores_[letter].data(), places));
        Cell* const place = &profile_[(letter * pass_columns + column) * count];
        if constexpr (sizeof(Cell) == 1) {
          hn::Store(scores, bytes, place);
        } else {
          hn::Store(hn::Add(hn::PromoteTo(Tag(), scores), ramp), Tag(), place);
        }
      }
    }
  }

  using Bytes = hn::Rebind<std::int8_t, Tag>;
  static hn::Vec<Bytes> look_up(const std::int8_t* sixteen, hn::Vec<Bytes> places) {
    if constexpr (count <= 16) {
      return hn::TableLookupBytes(hn::LoadU(hn::Full128<std::int8_t>(), sixteen), places);
    } else {
      return hn::TableLookupBytes(hn::LoadDup128(Bytes(), sixteen), places);
    }
  }

  /// `best` is of all cells for local scores, and of the last row for semiglobal ones.
  HWY_NOINLINE Vector pass(Vector best) {
    const Tag tag;
    const Vector open = opening();
    const Vector floor = edge();
    const Vector extend = all(scoring_.gap_extend);
    std::array<Vector, pass_columns> diagonal{hn::Load(tag, corner_.data()), edge(), edge(),
                                              edge()};
    std::array<Vector, pass_columns> gap_down{};
    gap_down.fill(open_gap(floor, open, floor));
    hn::Store(edge(), tag, corner_.data());
    Vector cell = edge();
    Cell* row = rows_;
    for (const std::uint8_t letter : query_) {
      const Cell* const scores = &profile_[letter * pass_columns * count];
      cell = hn::Load(tag, row);
      Vector gap_across = hn::Load(tag, row + count);
#pragma GCC unroll 4
      for (std::size_t column = 0; column < pass_columns; ++column) {
        const Vector paired = hn::Add(diagonal[column], hn::Load(tag, scores + column * count));
        diagonal[column] = cell;
        if (mode == Mode::local) best = hn::Max(best, paired);
        cell = hn::Max(hn::Max(paired, gap_down[column]), gap_across);
        const Vector opened = open_gap(cell, open, floor);
        gap_across =
            hn::Max(mode == Mode::global ? gap_across : hn::Sub(gap_across, extend), opened);
        gap_down[column] = hn::Max(
            mode == Mode::global ? gap_down[column] : hn::Sub(gap_down[column], extend), opened);
      }
      hn::Store(cell, tag, row);
      hn::Store(gap_across, tag, row + count);
      row += 2 * count;
    }
    const std::array last_row{diagonal[1], diagonal[2], diagonal[3], cell};
    for (std::size_t column = 0; column < pass_columns; ++column) {
      if constexpr (mode == Mode::global)
        hn::Store(last_row[column], tag, &last_row_[column * count]);
      if constexpr (mode == Mode::semiglobal) {
        const Vector letters = hn::PromoteTo(tag, hn::Load(Bytes(), &letters_[column * count]));
        best = hn::IfThenElse(hn::Eq(letters, all(filler)), best, hn::Max(best, last_row[column]));
      }
    }
    return best;
  }

  HWY_ALIGN std::array<Cell, sequence::residue_names.size() * pass_columns * count> profile_{};
  HWY_ALIGN std::array<Cell, pass_columns * count> last_row_{};
  HWY_ALIGN std::array<Cell, count> corner_{};
  HWY_ALIGN std::array<std::int8_t, pass_columns * count> letters_{};
  const Scoring& scoring_;
  Letters query_;
  std::span<const LaneTarget> waiting_;
  sequence::ScoreTable<std::int8_t> scores_;
  std::array<Lane, count> lanes_{};
  Cell* rows_ =
      nullptr;  // For each, the last column, and what a gap across would make of the next.
  std::uint32_t present_ = 0;  // A bit for each letter that the query has.
};

std::size_t vector_bytes() { return hn::Lanes(hn::ScalableTag<std::int8_t>()); }

void score_in_lanes(const Scoring& scoring, LaneWidth width, Letters query,
                    std::span<const LaneTarget> targets, Buffer<std::byte>& scratch) {
  if (width == LaneWidth::one_byte) {
    Lanes<std::int8_t, Mode::local>(scoring, query, targets, scratch).run();
  } else if (scoring.mode == Mode::local) {
    Lanes<std::int16_t, Mode::local>(scoring, query, targets, scratch).run();
  } else if (scoring.mode == Mode::global) {
    Lanes<std::int16_t, Mode::global>(scoring, query, targets, scratch).run();
  } else {
    Lanes<std::int16_t, Mode::semiglobal>(scoring, query, targets, scratch).run();
  }
}
}  // namespace whorl::pairwise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::pairwise {
HWY_EXPORT(vector_bytes);
std::size_t count_lanes(LaneWidth width) {
  return HWY_DYNAMIC_DISPATCH(vector_bytes)() / (width == LaneWidth::one_byte ? 1 : 2);
}

bool suits_lanes(const Scoring& scoring, LaneWidth width, std::size_t shorter) {
  if (width == LaneWidth::one_byte)
    return scoring.mode == Mode::local && scoring.steepest_fall() < 128 && scoring.highest < 32;
  const auto spare = static_cast<std::size_t>(3 * (scoring.gap_open + scoring.gap_extend)) + 256;
  if (scoring.mode == Mode::global) return scoring.ramped_range(shorter) + spare <= UINT16_MAX;
  return scoring.mode == Mode::local ||
         shorter * static_cast<std::size_t>(std::max(scoring.highest, scoring.gap_extend)) +
                 spare <=
             INT16_MAX;
}

HWY_EXPORT(score_in_lanes);
void score_in_lanes(const Scoring& scoring, LaneWidth width, Letters query,
                    std::span<const LaneTarget> targets, Buffer<std::byte>& scratch) {
  HWY_DYNAMIC_DISPATCH(score_in_lanes)(scoring, width, query, targets, scratch);
}
}  // namespace whorl::pairwise
#endif
