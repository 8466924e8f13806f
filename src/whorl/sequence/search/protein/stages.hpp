#pragma once
#include <algorithm>
#include <span>
#include <vector>

#include "whorl/core/portable.hpp"
#include "whorl/core/range.hpp"
#include "whorl/pipeline/graph.hpp"

/// The pipeline that finds blastp's ungapped hits, for either device.
///
/// A hit needs two neighbourhood words on a diagonal, and an extension that scores well. Words are
/// common and such scores are rare, so it asks for the score first, of every diagonal, and looks
/// for words only where there is one.
namespace whorl::search::protein {
/// Letters of the subject that are judged at once, and diagonals that go together.
constexpr std::uint32_t block_letters = 32;
/// Padding before and after the letters of a tile.
constexpr std::uint32_t margin = 3 * block_letters;

/// In raw scores, which mean more or less for each query's own letters.
struct QueryLimits {
  int trigger = 0;  ///< An ungapped hit of this score is worth gaps.
  int drop = 0;
};

/// What the stages read of a tile. Positions include the margin.
struct Tables {
  const std::int8_t* scores = nullptr;  ///< 32 by 32.
  const std::uint8_t* query = nullptr;
  const std::uint8_t* seeds = nullptr;  ///< The query with its masks.
  /// By position, the least trigger of the queries in the next block_letters.
  const std::uint8_t* triggers = nullptr;
  const std::uint32_t* query_ends = nullptr;
  const QueryLimits* limits = nullptr;
  const std::uint8_t* subject = nullptr;
  const std::uint32_t* subject_ends = nullptr;
  std::uint32_t queries = 0;
  std::uint32_t subjects = 0;
  Range query_blocks;  ///< A diagonal may enter a block of the subject anywhere in these.
  Range subject_blocks;
  std::size_t diagonals_per_input = 1;
  int slack = 0;  ///< What a stretch may lose when its letters are scored in twos.
  int longest_drop = 0;
  int word_size = 0;
  int word_threshold = 0;
  int hit_window = 0;

  [[nodiscard]] WHORL_PORTABLE int score(std::uint32_t across, std::uint32_t down) const {
    return scores[32 * query[across] + subject[down]];
  }
  [[nodiscard]] WHORL_PORTABLE std::size_t diagonals() const {
    return block_letters * (query_blocks.end + subject_blocks.end);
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

/// What stages::Scan gives for whole groups of diagonals, by vector code.
[[nodiscard]] std::vector<Stretch> scan_diagonals(const Tables& tables, Range diagonals);

namespace stages {
/// Gives the runs of blocks in which a diagonal's running score comes near the trigger. It takes
/// two letters at a step, in a byte, and knows nothing of records.
struct Scan {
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
         scan_diagonals(*tables, {inputs.front() * each, (inputs.back() + 1) * each}))
      stretches(stretch);
  }

  template <class Emit>
  WHORL_PORTABLE static void follow(const Tables& own, std::size_t diagonal, Emit& stretches) {
    const std::size_t group = diagonal / block_letters;
    Stretch open{0, 0, 0};
    int sum = 0;
    for (std::size_t block = own.query_blocks.begin; block < own.query_blocks.end; ++block) {
      const std::size_t opposite = block + group - own.query_blocks.end;
      if (opposite < own.subject_blocks.begin || opposite >= own.subject_blocks.end) continue;
      const auto query =
          static_cast<std::uint32_t>(block * block_letters + diagonal % block_letters);
      const auto subject = static_cast<std::uint32_t>(opposite * block_letters);
      int best = 0;
      WHORL_UNROLL
      for (std::uint32_t at = 0; at < block_letters; at += 2) {
        const int two =
            own.score(query + at, subject + at) + own.score(query + at + 1, subject + at + 1);
        sum = std::min(std::max(sum + std::max(two, -128), 0), 255);
        best = std::max(best, sum);
      }
      if (best > 0 && best >= own.triggers[query] - own.slack) {
        if (open.length == 0) open = {query, subject, 0};
        open.length += block_letters;
      } else if (open.length > 0) {
        stretches(open);
        open.length = 0;
      }
    }
    stretches.keep_if(open.length > 0, open);
  }

  const Tables* tables;
};

/// Scores a stretch letter by letter, and keeps the part that has to do with reaching the trigger.
struct ExactScore {
  using In = Stretch;
  static constexpr std::size_t gain = 1;

  template <class Emit>
  WHORL_PORTABLE void operator()(Stretch stretch, Emit&& kept) const {
    const Tables& own = *tables;
    const std::uint32_t shift = stretch.subject - stretch.query;
    int sum = 0;
    std::uint32_t start = stretch.query;
    int behind = 0;
    // The margin ends this, if nothing else does.
    for (std::uint32_t at = start - 1; sum - behind < own.longest_drop; --at) {
      behind += own.score(at, at + shift);
      start = behind > sum ? at : start;
      sum = std::max(sum, behind);
    }
    std::uint32_t first = start;
    std::uint32_t end = 0;
    for (std::uint32_t at = stretch.query; at < stretch.query + stretch.length; ++at) {
      sum = std::max(sum + own.score(at, at + shift), 0);
      start = sum == 0 ? at + 1 : start;
      if (sum < own.triggers[at]) continue;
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

struct CutAtRecords {
  using In = Stretch;
  static constexpr std::size_t gain = pipeline::unbounded;

  WHORL_PORTABLE static std::uint32_t record_at(const std::uint32_t* ends, std::uint32_t count,
                                                std::uint32_t position) {
    std::uint32_t first = 0;
    for (; count > 1; count -= count / 2)
      first += ends[first + count / 2 - 1] <= position ? count / 2 : 0;
    return first;
  }

  template <class Emit>
  WHORL_PORTABLE void operator()(Stretch rest, Emit&& pieces) const {
    const Tables& own = *tables;
    while (rest.length > 0 && rest.query < own.query_ends[own.queries - 1] &&
           rest.subject < own.subject_ends[own.subjects - 1]) {
      const std::uint32_t across = record_at(own.query_ends, own.queries, rest.query);
      const std::uint32_t down = record_at(own.subject_ends, own.subjects, rest.subject);
      const std::uint32_t behind =
          std::min(rest.query - (across == 0 ? margin : own.query_ends[across - 1]),
                   rest.subject - (down == 0 ? margin : own.subject_ends[down - 1]));
      const std::uint32_t room =
          std::min(own.query_ends[across] - rest.query, own.subject_ends[down] - rest.subject);
      const std::uint32_t length = std::min(room, rest.length);
      pieces(Piece{{rest.query, rest.subject, length}, across, down, behind, room});
      rest = {rest.query + length, rest.subject + length, rest.length - length};
    }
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
      "diagonal scan", stages::Scan{tables},
      node("exact score", stages::ExactScore{tables},
           node("cut at records", stages::CutAtRecords{tables},
                node("two-hit extension", stages::TwoHits{tables}, pipeline::Sink<Ungapped>{}))));
}
using HitGraph = decltype(hit_graph(nullptr));
}  // namespace whorl::search::protein
