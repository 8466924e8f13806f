#include <cstring>

#include "whorl/sequence/search/protein/words.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/sequence/search/protein/seeds_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::search::protein::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Positions = std::span<const std::uint32_t>;

/// Collects seeds in any order, and joins those on a diagonal.
class Runs {
 public:
  Runs(const Tables& tables, Range diagonals)
      : query_end_(tables.query_end), diagonals_(diagonals) {}

  void add(std::uint32_t across, std::uint32_t down) {
    const std::uint64_t diagonal = down + query_end_ - across;
    if (diagonal < diagonals_.begin || diagonal >= diagonals_.end) return;
    runs_.push_back({diagonal << 32 | across, across + seed_letters});
    // Repeats have very many seeds, but few runs.
    if (runs_.size() > (1 << 18) + 2 * joined_) join();
  }

  std::vector<Stretch> finish() {
    join();
    std::vector<Stretch> stretches;
    for (const Run& run : runs_) {
      const auto across = static_cast<std::uint32_t>(run.start);
      stretches.push_back({across,
                           static_cast<std::uint32_t>(run.start >> 32) + across - query_end_,
                           run.end - across});
    }
    return stretches;
  }

 private:
  struct Run {
    std::uint64_t start;  ///< The diagonal, and the position in the query.
    std::uint32_t end;
  };

  void join() {
    std::ranges::sort(runs_, {}, &Run::start);
    joined_ = 0;
    for (const Run run : runs_) {
      Run* const last = joined_ > 0 ? &runs_[joined_ - 1] : nullptr;
      if (last != nullptr &&
          run.start <= (last->start >> 32 << 32) + last->end + joining_distance) {
        last->end = std::max(last->end, run.end);
      } else {
        runs_[joined_++] = run;
      }
    }
    runs_.resize(joined_);
  }

  std::uint32_t query_end_;
  Range diagonals_;
  std::vector<Run> runs_;
  std::size_t joined_ = 0;
};

/// The windows of subjects that have the same word, one in each lane. They are turned on their
/// side once, and then meet every place of the queries that is a neighbour of the word.
template <class Tag>
class Windows {
 public:
  using Vector = hn::Vec<Tag>;
  static constexpr std::size_t lanes = hn::MaxLanes(Tag());

  /// Takes as many `places` as it has lanes, and returns the rest.
  Positions match(const Tables& tables, Positions places, Positions neighbours, Runs& runs) {
    const Positions own = places.first(std::min(lanes, places.size()));
    load(tables.subject, own);
    for (const std::uint32_t across : neighbours) {
      for (std::uint64_t passed = score(tables, across) & UINT64_MAX >> (64 - own.size());
           passed != 0; passed &= passed - 1)
        runs.add(across, own[static_cast<std::size_t>(std::countr_zero(passed))]);
    }
    return places.subspan(own.size());
  }

 private:
  static Vector all(int value) { return hn::Set(Tag(), static_cast<std::int8_t>(value)); }

  void load(const std::uint8_t* subject, Positions places) {
    const Tag tag;
    for (std::size_t lane = 0; lane < places.size(); ++lane) {
      for (std::size_t part = 0; part < window_letters; part += 16)
        std::memcpy(&low_[(part + lane % 16) * lanes + lane / 16 * 16],
                    subject + places[lane] - before_seed + part, 16);
    }
    for (std::size_t part = 0; part < window_letters; part += 16) {
      std::array<Vector, 16> rows;  // NOLINT(*-member-init)
#pragma GCC unroll 16
      for (std::size_t row = 0; row < 16; ++row)
        rows[row] = hn::Load(tag, &low_[(part + row) * lanes]);
      // Four perfect shuffles transpose.
#pragma GCC unroll 4
      for (int round = 0; round < 4; ++round) {
        const std::array before = rows;
#pragma GCC unroll 8
        for (std::size_t row = 0; row < 8; ++row) {
          rows[2 * row] = hn::InterleaveLower(tag, before[row], before[row + 8]);
          rows[2 * row + 1] = hn::InterleaveUpper(tag, before[row], before[row + 8]);
        }
      }
#pragma GCC unroll 16
      for (std::size_t row = 0; row < 16; ++row) {
        // An index whose top bit is set picks 0.
        hn::Store(hn::And(hn::Add(rows[row], all(0x70)), all(0x8f)), tag,
                  &low_[(part + row) * lanes]);
        hn::Store(hn::Sub(rows[row], all(16)), tag, &high_[(part + row) * lanes]);
      }
    }
  }

  /// A bit for each lane that passes, as in stages::Seeds.
  HWY_NOINLINE std::uint64_t score(const Tables& tables, std::uint32_t across) const {
    const Tag tag;
    const std::uint16_t* const rows = &tables.neighbourhoods->rows[across - before_seed];
    const auto score = [&](std::size_t at) HWY_ATTR {
      const std::int8_t* const row = tables.scores + rows[at];
      return hn::Or(
          hn::TableLookupBytesOr0(hn::LoadDup128(tag, row), hn::Load(tag, &low_[at * lanes])),
          hn::TableLookupBytesOr0(hn::LoadDup128(tag, row + 16),
                                  hn::Load(tag, &high_[at * lanes])));
    };
    const Vector two = hn::Add(score(before_seed), score(before_seed + 1));
    Vector behind = score(before_seed - 1);
    const auto is_first =
        hn::Lt(hn::SaturatedAdd(two, behind), all(tables.threshold_before(across)));
    Vector left = hn::Max(behind, hn::Zero(tag));
#pragma GCC unroll 32
    for (std::size_t step = 2; step <= before_seed; ++step) {
      behind = hn::SaturatedAdd(behind, score(before_seed - step));
      left = hn::Max(left, behind);
    }
    Vector ahead = hn::Add(two, score(before_seed + 2));
    Vector right = ahead;
#pragma GCC unroll 32
    for (std::size_t at = before_seed + seed_letters; at < window_letters; ++at) {
      ahead = hn::SaturatedAdd(ahead, score(at));
      right = hn::Max(right, ahead);
    }
    const auto is_high =
        hn::Gt(hn::SaturatedAdd(left, right), all(tables.least_window_score(across) - 1));
    std::uint64_t bits = 0;
    hn::StoreMaskBits(tag, hn::And(is_first, is_high), reinterpret_cast<std::uint8_t*>(&bits));
    return bits;
  }

  // The letters, as indices of the first and of the second half of a row of scores.
  HWY_ALIGN std::array<std::int8_t, window_letters * lanes> low_{};
  HWY_ALIGN std::array<std::int8_t, window_letters * lanes> high_{};
};

std::vector<Stretch> find_seeds(const Tables& tables, Range diagonals) {
  const WordIndex subjects = index_subjects(tables);
  Runs runs(tables, diagonals);
  Windows<hn::CappedTag<std::int8_t, 64>> wide;
  Windows<hn::CappedTag<std::int8_t, 32>> narrow;
  for (std::size_t word = 0; word < WordIndex::words; ++word) {
    const Positions neighbours = tables.neighbourhoods->of(word);
    for (Positions places = subjects.of(word); !places.empty() && !neighbours.empty();)
      places = places.size() > 32 ? wide.match(tables, places, neighbours, runs)
                                  : narrow.match(tables, places, neighbours, runs);
  }
  return runs.finish();
}
}  // namespace whorl::search::protein::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::search::protein {
HWY_EXPORT(find_seeds);
std::vector<Stretch> find_seeds(const Tables& tables, Range diagonals) {
  return HWY_DYNAMIC_DISPATCH(find_seeds)(tables, diagonals);
}
}  // namespace whorl::search::protein
#endif
