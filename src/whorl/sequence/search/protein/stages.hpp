#pragma once
#include <algorithm>
#include <span>
#include <vector>

#include "whorl/core/portable.hpp"
#include "whorl/core/range.hpp"
#include "whorl/pipeline/graph.hpp"

/// The pipeline that finds blastp's ungapped hits, for either device.
///
/// A hit needs two neighbourhood words on a diagonal, and an extension that scores well. Such
/// scores are rarer than second words, and suit vectors better. So it first asks each word for the
/// score of the letters around it, and applies BLAST's rule only where that is high.
namespace whorl::search::protein {
/// The letters around a seed, which is a word of three.
constexpr std::uint32_t window_letters = 48;
constexpr std::uint32_t before_seed = 22;
constexpr std::uint32_t seed_letters = 3;
/// Seeds on a diagonal with at most so many letters between them go on together.
constexpr std::uint32_t joining_distance = 64;
/// Padding before and after the letters of a tile.
constexpr std::uint32_t margin = 32;
/// Padding that ends each record. No window or stretch spans it, so neighbours don't change a hit.
constexpr std::uint32_t record_gap = joining_distance + 1;

class Neighbourhoods;

/// In raw scores, which mean more or less for each query's own letters.
struct QueryLimits {
  int trigger = 0;  ///< An ungapped hit of this score is worth gaps.
  int drop = 0;
};

/// What the stages read of a tile. Positions include the margin.
struct Tables {
  const std::int8_t* scores = nullptr;  ///< 32 by 32.
  const std::uint8_t* query = nullptr;
  const std::uint8_t* seeds = nullptr;     ///< The query with its masks.
  const std::uint8_t* triggers = nullptr;  ///< By position in the query.
  const std::uint32_t* query_ends = nullptr;
  const QueryLimits* limits = nullptr;
  const std::uint8_t* subject = nullptr;
  const std::uint32_t* subject_ends = nullptr;
  std::uint32_t queries = 0;
  std::uint32_t subjects = 0;
  std::uint32_t query_end = 0;
  std::uint32_t subject_end = 0;
  const Neighbourhoods* neighbourhoods = nullptr;  ///< On the CPU.
  std::size_t diagonals_per_input = 1;
  int seed_threshold = 0;
  int slack = 0;  ///< What a window may lack of the trigger, as a hit may be longer.
  int longest_drop = 0;
  int word_size = 0;
  int word_threshold = 0;
  int hit_window = 0;

  [[nodiscard]] WHORL_PORTABLE int score(std::uint32_t across, std::uint32_t down) const {
    return scores[32 * query[across] + subject[down]];
  }
  [[nodiscard]] WHORL_PORTABLE std::size_t diagonals() const { return query_end + subject_end; }
  [[nodiscard]] WHORL_PORTABLE int least_window_score(std::uint32_t across) const {
    return std::min(triggers[across] - slack, INT8_MAX);
  }
  /// Only the first of a run of words is a seed. This is what the word before needs to be one.
  [[nodiscard]] WHORL_PORTABLE int threshold_before(std::uint32_t across) const {
    return seeds[across - 1] == query[across - 1] ? seed_threshold : INT8_MAX;
  }
};

/// A part of a diagonal.
struct Stretch {
  std::uint32_t query;
  std::uint32_t subject;
  std::uint32_t length;
};

struct Ungapped : Stretch {
  std::uint32_t query_record;  ///< In the tile.
  std::uint32_t subject_record;
  int score;
};

/// What stages::Seeds gives for these diagonals, by an index and vector code.
[[nodiscard]] std::vector<Stretch> find_seeds(const Tables& tables, Range diagonals);

namespace stages {
/// Gives the runs of seeds whose windows come near the trigger. Its sums are those of bytes.
struct Seeds {
  using In = std::size_t;
  static constexpr std::size_t gain = pipeline::unbounded;

  template <class Emit>
  WHORL_PORTABLE void operator()(In input, Emit&& stretches) const {
    const Tables own = *tables;
    for (std::size_t at = 0; at < own.diagonals_per_input; ++at)
      follow(own, input * own.diagonals_per_input + at, stretches);
  }
  template <class Emit>
  void run(std::span<const In> inputs, Emit&& stretches) const {
    const std::size_t each = tables->diagonals_per_input;
    for (const Stretch& stretch :
         find_seeds(*tables, {inputs.front() * each, (inputs.back() + 1) * each}))
      stretches(stretch);
  }

  WHORL_PORTABLE static int add(int one, int other) {
    return std::min(std::max(one + other, INT8_MIN), INT8_MAX);
  }

  WHORL_PORTABLE static bool passes(const Tables& own, std::uint32_t across, std::uint32_t down) {
    const auto score = [&](std::uint32_t at) {
      return own.score(across + at - before_seed, down + at - before_seed);
    };
    const int two = score(before_seed) + score(before_seed + 1);
    if (add(two, score(before_seed - 1)) >= own.threshold_before(across)) return false;
    int left = 0;
    for (int sum = 0, at = before_seed; at-- > 0; left = std::max(left, sum))
      sum = add(sum, score(static_cast<std::uint32_t>(at)));
    int right = two + score(before_seed + 2);
    for (int sum = right, at = before_seed + seed_letters; at < int{window_letters};
         right = std::max(right, sum))
      sum = add(sum, score(static_cast<std::uint32_t>(at++)));
    return left + right >= own.least_window_score(across);
  }

  template <class Emit>
  WHORL_PORTABLE static void follow(const Tables& own, std::size_t diagonal, Emit& stretches) {
    const std::size_t first = diagonal < own.query_end ? own.query_end - diagonal : 0;
    auto across = static_cast<std::uint32_t>(first + margin);
    auto down = static_cast<std::uint32_t>(across + diagonal - own.query_end);
    Stretch open{0, 0, 0};
    // The scores of the last letter, and of the last two.
    for (int one = INT8_MIN, two = INT8_MIN; across < own.query_end && down < own.subject_end;
         ++across, ++down) {
      // NOLINTNEXTLINE(*-signed-char-misuse)
      const int score = own.scores[32 * own.seeds[across] + own.subject[down]];
      if (two + score >= own.seed_threshold && passes(own, across - 2, down - 2)) {
        if (open.length == 0 || across - 2 > open.query + open.length + joining_distance) {
          stretches.keep_if(open.length > 0, open);
          open = {across - 2, down - 2, 0};
        }
        open.length = across + 1 - open.query;
      }
      two = one + score;
      one = score;
    }
    stretches.keep_if(open.length > 0, open);
  }

  const Tables* tables;
};

/// Scores a stretch and its flanks, and keeps the part that has to do with reaching the trigger.
struct ExactScore {
  using In = Stretch;
  static constexpr std::size_t gain = 1;

  template <class Emit>
  WHORL_PORTABLE void operator()(Stretch stretch, Emit&& kept) const {
    const Tables own = *tables;
    const std::uint32_t shift = stretch.subject - stretch.query;
    int sum = 0;
    std::uint32_t start = stretch.query;
    int behind = 0;
    // Padding ends both loops, if nothing else does.
    for (std::uint32_t at = start - 1; sum - behind < own.longest_drop; --at) {
      behind += own.score(at, at + shift);
      start = behind > sum ? at : start;
      sum = std::max(sum, behind);
    }
    std::uint32_t first = start;
    std::uint32_t end = 0;
    int peak = 0;
    for (std::uint32_t at = stretch.query;
         at < stretch.query + stretch.length || (sum > 0 && peak - sum < own.longest_drop); ++at) {
      sum = std::max(sum + own.score(at, at + shift), 0);
      peak = at < stretch.query + stretch.length ? sum : std::max(peak, sum);
      start = sum == 0 ? at + 1 : start;
      const int trigger = own.triggers[at];
      if (sum < trigger) continue;
      first = end == 0 ? start : first;
      end = at + 1;
    }
    kept.keep_if(end > 0, Stretch{first, first + shift, end - first});
  }

  const Tables* tables;
};

/// Within one query and one subject, which have `room` letters from its start on.
struct Piece : Stretch {
  std::uint32_t query_record;
  std::uint32_t subject_record;
  std::uint32_t room_behind;
  std::uint32_t room;
};

struct FindRecords {
  using In = Stretch;
  static constexpr std::size_t gain = 1;

  WHORL_PORTABLE static std::uint32_t record_at(const std::uint32_t* ends, std::uint32_t count,
                                                std::uint32_t position) {
    std::uint32_t first = 0;
    for (; count > 1; count -= count / 2)
      first += ends[first + count / 2 - 1] <= position ? count / 2 : 0;
    return first;
  }

  template <class Emit>
  WHORL_PORTABLE void operator()(Stretch stretch, Emit&& pieces) const {
    const Tables& own = *tables;
    const std::uint32_t across = record_at(own.query_ends, own.queries, stretch.query);
    const std::uint32_t down = record_at(own.subject_ends, own.subjects, stretch.subject);
    const std::uint32_t behind =
        std::min(stretch.query - (across == 0 ? margin : own.query_ends[across - 1]),
                 stretch.subject - (down == 0 ? margin : own.subject_ends[down - 1]));
    const std::uint32_t room =
        std::min(own.query_ends[across] - stretch.query, own.subject_ends[down] - stretch.subject);
    pieces(Piece{stretch, across, down, behind, room - record_gap});
  }

  const Tables* tables;
};

/// BLAST's rule. A word is a hit if it scores the threshold or is the same in both. One that
/// follows another within the window is extended to the left, and if that gets to the other, to the
/// right.
struct TwoHits {
  using In = Piece;
  static constexpr std::size_t gain = pipeline::unbounded;

  /// Positions count from the piece's start.
  struct Diagonal {
    [[nodiscard]] WHORL_PORTABLE int score(int at) const {
      return scores[32 * query[at] + subject[at]];
    }

    const std::int8_t* scores;
    const std::uint8_t* query;
    const std::uint8_t* subject;
  };
  struct Reach {
    int end;  ///< Of the best so far.
    int score;
    int stop;
  };

  [[nodiscard]] WHORL_PORTABLE bool is_hit(const Diagonal& seeds, int at) const {
    int sum = 0;
    bool is_same = true;
    for (const int end = at + tables->word_size; at < end; ++at) {
      sum += seeds.score(at);
      is_same &= seeds.query[at] == seeds.subject[at];
    }
    return sum >= tables->word_threshold || is_same;
  }

  /// The letter at a position is to its right.
  template <int step>
  WHORL_PORTABLE static Reach extend(const Diagonal& diagonal, int from, int limit, int sum,
                                     int drop, int least) {
    Reach best{from, sum, from};
    for (; best.stop != limit; best.stop += step) {
      sum += diagonal.score(step > 0 ? best.stop : best.stop - 1);
      if (sum > best.score) best = {best.stop + step, sum, best.stop};
      if (best.score - sum >= drop || sum <= least) break;
    }
    return best;
  }

  template <class Emit>
  WHORL_PORTABLE void operator()(Piece piece, Emit&& hits) const {
    const Tables& own = *tables;
    const Diagonal diagonal{own.scores, own.query + piece.query, own.subject + piece.subject};
    const Diagonal seeds{own.scores, own.seeds + piece.query, diagonal.subject};
    const QueryLimits limits = own.limits[piece.query_record];
    const int first = -static_cast<int>(piece.room_behind);
    const auto room = static_cast<int>(piece.room);
    const int end = std::min(static_cast<int>(piece.length), room - own.word_size + 1);
    constexpr int none = INT32_MIN / 2;
    for (int at = std::max(first, -own.hit_window - 2 * own.word_size), last = none; at < end;
         ++at) {
      if (at - last < own.word_size || !is_hit(seeds, at)) continue;
      const int before = last;
      last = at;
      if (own.hit_window > 0 && at - before >= own.hit_window) continue;
      const int middle = extend<1>(diagonal, at, at + own.word_size, 0, INT32_MAX, none).end;
      const Reach left = extend<-1>(diagonal, middle, first, 0, limits.drop, none);
      Reach right{middle, left.score, middle};
      if (own.hit_window == 0 || left.end <= before + own.word_size) {
        right = extend<1>(diagonal, middle, room, left.score, limits.drop, 0);
        at = std::max(at, right.stop - own.word_size);
        last = none;
      }
      const auto begin = static_cast<std::uint32_t>(left.end);
      hits.keep_if(right.score >= limits.trigger,
                   Ungapped{{piece.query + begin, piece.subject + begin,
                             static_cast<std::uint32_t>(right.end - left.end)},
                            piece.query_record,
                            piece.subject_record,
                            right.score});
    }
  }

  const Tables* tables;
};
}  // namespace stages

/// The tables may change between runs.
[[nodiscard]] inline auto hit_graph(const Tables* tables) {
  using pipeline::node;
  return node(
      "seed windows", stages::Seeds{tables},
      node("exact score", stages::ExactScore{tables},
           node("find records", stages::FindRecords{tables},
                node("two-hit extension", stages::TwoHits{tables}, pipeline::Sink<Ungapped>{}))));
}
using HitGraph = decltype(hit_graph(nullptr));
}  // namespace whorl::search::protein
