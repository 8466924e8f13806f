#pragma once
#include <span>

#include "whorl/pipeline/graph.hpp"
#include "whorl/sequence/align/bwt.hpp"

/// The pipeline from seeds to alignments without gaps, for either device. It sees two bits a base,
/// and no contigs or ambiguous letters of the reference.
namespace whorl::align {
namespace cost {
constexpr int mismatch = 4;
constexpr int unknown = 1;
constexpr int gap_open = 6;
constexpr int clip = 5;
/// What a mismatch takes from a perfect score.
constexpr int difference = mismatch + 1;
}  // namespace cost

constexpr int seed_bases = 19;
/// One with few rows may be shorter. So many bases are enough on any reference.
constexpr int shortest_seed = 16;

/// Four runs of words: the read, its reverse complement, and the low bit of each N in those.
struct PackedRead {
  [[nodiscard]] WHORL_PORTABLE std::uint32_t strand_words() const { return length / 32 + 2; }

  std::uint32_t first_word = 0;
  std::uint16_t length = 0;
  bool has_unknown = false;
  std::uint64_t key = 0;  ///< Random bits, the same for mates.
};

/// Where a seed starts. It grows to the left, and if it is still crowded then to the right.
struct Anchor {
  std::uint32_t read;
  std::uint16_t floor;
  std::uint16_t end;
  std::uint16_t ceiling;  ///< If it gets there, it yields to the seed that starts there.
  std::uint16_t few;      ///< It stops at so many rows, once it has seed_bases.
  std::uint16_t most;     ///< Of more rows, only so many are tried.
};

/// What the stages read.
struct Tables {
  [[nodiscard]] WHORL_PORTABLE const std::uint64_t* strand(const PackedRead& read,
                                                           bool is_reverse) const {
    return words + read.first_word + (is_reverse ? read.strand_words() : 0);
  }

  Bwt bwt;
  const std::uint64_t* reference = nullptr;
  std::int64_t bases = 0;
  int telling_bases = 0;  ///< Fewer may well occur once by chance.
  const PackedRead* reads = nullptr;
  const std::uint64_t* words = nullptr;
  const Anchor* anchors = nullptr;
};

/// Bases of one strand of a read, and their rows.
struct Seed {
  std::uint64_t first_row;
  std::uint64_t rows;
  std::uint32_t read;
  std::uint16_t begin;
  std::uint16_t end;
  std::uint16_t tried;
  bool is_reverse;
  bool is_blocked;  ///< With the forward strand's base before it, it is nowhere.
  std::uint16_t blocked_end;
};

/// A row to locate, and then a place of the text.
struct Spot {
  std::uint64_t at;
  std::uint32_t read;
  std::uint16_t begin;
  std::uint16_t end;
  bool is_reverse;
};

/// An alignment without gaps. Base b of the read's strand is at `diagonal` + b.
struct Hit {
  std::int64_t diagonal;
  std::uint32_t read;
  std::int16_t begin;
  std::int16_t end;
  std::int16_t score;  ///< Less the cost of its clipped ends.
  bool is_reverse;
};

/// A seed while it grows.
class Cursor {
 public:
  Cursor() = default;
  WHORL_PORTABLE Cursor(const Tables& tables, const Anchor& anchor)
      : anchor_(anchor),
        words_(tables.strand(tables.reads[anchor.read], false)),
        begin_(anchor.end - tables.bwt.jump_bases),
        end_(anchor.end),
        floor_(anchor.floor) {}

  [[nodiscard]] WHORL_PORTABLE std::uint64_t first_bases() const {
    return sequence::window_at(words_, begin_);
  }
  WHORL_PORTABLE void jump(const Tables& tables) { rows_ = tables.bwt.jump(first_bases()); }
  [[nodiscard]] WHORL_PORTABLE const Interval& rows() const { return rows_; }

  /// Returns false when it is done.
  WHORL_PORTABLE bool step(const Tables& tables) {
    if (rows_.size == 0) return false;
    if (begin_ > floor_) {
      const Interval longer = tables.bwt.prepend(rows_, sequence::base_at(words_, begin_ - 1));
      if (longer.size > 0) {
        rows_ = longer;
        const int length = end_ - --begin_;
        return rows_.size > (length >= seed_bases             ? anchor_.few
                             : length >= tables.telling_bases ? 1U
                                                              : 0U);
      }
      is_blocked_ = is_blocked_ || !has_turned_;
    } else if (has_turned_) {
      has_yielded_ = true;
    }
    return !has_turned_ && anchor_.ceiling > anchor_.end && turn(tables);
  }

  [[nodiscard]] WHORL_PORTABLE Seed seed(const Tables& tables) const {
    const int length = end_ - begin_;
    const bool is_few = rows_.size <= anchor_.few;
    const bool is_wanted =
        !has_yielded_ && (length >= seed_bases || (is_few && length >= tables.telling_bases));
    const std::uint64_t tried = is_few || rows_.size < anchor_.most ? rows_.size : anchor_.most;
    return {rows_.first,
            rows_.size,
            anchor_.read,
            static_cast<std::uint16_t>(begin_),
            static_cast<std::uint16_t>(end_),
            static_cast<std::uint16_t>(is_wanted ? tried : 0),
            has_turned_,
            is_blocked_,
            anchor_.end};
  }

 private:
  /// To grow to the right is to grow to the left on the other strand.
  WHORL_PORTABLE bool turn(const Tables& tables) {
    const PackedRead& read = tables.reads[anchor_.read];
    words_ = tables.strand(read, true);
    end_ = read.length - begin_;
    begin_ = read.length - anchor_.end;
    floor_ = read.length - anchor_.ceiling;
    rows_ = {tables.bwt.jump(first_bases()).first + rows_.mirror, rows_.size};
    return has_turned_ = true;
  }

  Anchor anchor_{};
  const std::uint64_t* words_ = nullptr;
  Interval rows_;
  int begin_ = 0;
  int end_ = 0;
  int floor_ = 0;
  bool has_turned_ = false;
  bool is_blocked_ = false;
  bool has_yielded_ = false;
};

/// How far an alignment goes one way, and what that scores.
struct Reach {
  int bases = 0;
  int score = 0;
};

/// From the base `from` of a read's strand, over at most `room` bases.
template <bool is_leftward>
WHORL_PORTABLE Reach reach(const Tables& tables, const PackedRead& read, const std::uint64_t* words,
                           std::int64_t diagonal, int from, int room) {
  constexpr int drop = 24;
  const auto window = [&](const std::uint64_t* text, std::int64_t start, int done) {
    return is_leftward ? sequence::window_before(text, start - done)
                       : sequence::window_at(text, start + done);
  };
  Reach best;
  int lost = 0;
  for (int done = 0; done < room; done += 32) {
    const std::uint64_t unknown =
        read.has_unknown ? window(words + std::size_t{2} * read.strand_words(), from, done) : 0;
    std::uint64_t bits =
        unknown | sequence::differences(window(words, from, done),
                                        window(tables.reference, diagonal + from, done));
    while (bits != 0) {
      const int bit = is_leftward ? 63 - sequence::zeros_above(bits) : sequence::zeros_below(bits);
      const int bases = done + (is_leftward ? 31 - bit / 2 : bit / 2);
      if (bases >= room) break;
      if (bases - lost > best.score) best = {bases, bases - lost};
      if (bases - lost < best.score - drop) return {best.bases, best.score - cost::clip};
      lost += (unknown >> bit & 1) != 0 ? cost::unknown + 1 : cost::difference;
      bits ^= std::uint64_t{1} << bit;
    }
  }
  best.score -= cost::clip;
  const bool is_whole = room == (is_leftward ? from : read.length - from);
  const int score = room - lost - (is_whole ? 0 : cost::clip);
  return score > best.score || room == 0 ? Reach{room, score} : best;
}

/// The best alignment through the start of the read's base `from`, between two places.
WHORL_PORTABLE inline Hit extend(const Tables& tables, std::uint32_t number, bool is_reverse,
                                 std::int64_t diagonal, int from, std::int64_t begin,
                                 std::int64_t end) {
  const PackedRead& read = tables.reads[number];
  const std::uint64_t* const words = tables.strand(read, is_reverse);
  const auto first = static_cast<int>(begin > diagonal ? begin - diagonal : 0);
  const auto last = static_cast<int>(end - diagonal < read.length ? end - diagonal : read.length);
  const Reach left = reach<true>(tables, read, words, diagonal, from, from - first);
  const Reach right = reach<false>(tables, read, words, diagonal, from, last - from);
  return {diagonal,
          number,
          static_cast<std::int16_t>(from - left.bases),
          static_cast<std::int16_t>(from + right.bases),
          static_cast<std::int16_t>(left.score + right.score),
          is_reverse};
}

/// From a place among both strands of the reference, to one on the first.
WHORL_PORTABLE inline Spot on_first_strand(const Tables& tables, Spot spot,
                                           std::uint64_t position) {
  spot.at = position;
  const auto first_strand_bases = static_cast<std::uint64_t>(tables.bases);
  if (position < first_strand_bases) return spot;
  const int length = tables.reads[spot.read].length;
  return {2 * first_strand_bases - position - (spot.end - spot.begin), spot.read,
          static_cast<std::uint16_t>(length - spot.end),
          static_cast<std::uint16_t>(length - spot.begin), !spot.is_reverse};
}

WHORL_PORTABLE inline Hit verify(const Tables& tables, const Spot& spot) {
  return extend(tables, spot.read, spot.is_reverse, static_cast<std::int64_t>(spot.at) - spot.begin,
                spot.begin, 0, tables.bases);
}

WHORL_PORTABLE inline bool is_worth_keeping(const Hit& hit) {
  return hit.score + 2 * cost::clip >= seed_bases && hit.end - hit.begin >= seed_bases;
}

// The CPU's kernels. They take up to pipeline::run_items in turns, and fetch what each needs next.
void search_all(const Tables& tables, std::span<const std::uint64_t> anchors, Seed* seeds);
void locate_all(const Tables& tables, std::span<const Spot> rows, Spot* places);
void verify_all(const Tables& tables, std::span<const Spot> places, Hit* hits);

namespace stages {
struct Search {
  using In = std::uint64_t;
  static constexpr std::size_t gain = 1;

  template <class ToTry, class All>
  WHORL_PORTABLE void operator()(In anchor, ToTry&& to_try, All&& all) const {
    Cursor cursor(*tables, tables->anchors[anchor]);
    cursor.jump(*tables);
    while (cursor.step(*tables)) continue;
    const Seed seed = cursor.seed(*tables);
    to_try.keep_if(seed.tried > 0, seed);
    all(seed);
  }
  template <class ToTry, class All>
  void run(std::span<const In> anchors, ToTry&& to_try, All&& all) const {
    Seed seeds[pipeline::run_items];
    search_all(*tables, anchors, seeds);
    for (const Seed& seed : std::span(seeds, anchors.size())) {
      to_try.keep_if(seed.tried > 0, seed);
      all(seed);
    }
  }

  const Tables* tables;
};

/// Of too many rows it takes some that are evenly spread, from a random one on.
struct Enumerate {
  using In = Seed;
  static constexpr std::size_t gain = UINT16_MAX;

  template <class Emit>
  WHORL_PORTABLE void operator()(const Seed& seed, Emit&& rows) const {
    const bool are_all = seed.tried == seed.rows;
    const std::uint64_t start = are_all ? 0 : tables->reads[seed.read].key % seed.rows;
    for (std::uint64_t number = 0; number < seed.tried; ++number) {
      rows(Spot{seed.first_row + (are_all ? number : (start + number * seed.rows) / seed.tried),
                seed.read, seed.begin, seed.end, seed.is_reverse});
    }
  }

  const Tables* tables;
};

struct Locate {
  using In = Spot;
  static constexpr std::size_t gain = 1;

  template <class Emit>
  WHORL_PORTABLE void operator()(const Spot& spot, Emit&& places) const {
    const Bwt& bwt = tables->bwt;
    std::uint64_t row = spot.at;
    std::uint64_t steps = 0;
    for (; !bwt.is_sampled(row); ++steps) row = bwt.step_back(row);
    places(on_first_strand(*tables, spot, bwt.position_in(bwt.sample_for(row)) + steps));
  }
  template <class Emit>
  void run(std::span<const Spot> rows, Emit&& places) const {
    Spot found[pipeline::run_items];
    locate_all(*tables, rows, found);
    for (const Spot& place : std::span(found, rows.size())) places(place);
  }

  const Tables* tables;
};

struct Verify {
  using In = Spot;
  static constexpr std::size_t gain = 1;

  template <class Emit>
  WHORL_PORTABLE void operator()(const Spot& place, Emit&& hits) const {
    const Hit hit = verify(*tables, place);
    hits.keep_if(is_worth_keeping(hit), hit);
  }
  template <class Emit>
  void run(std::span<const Spot> places, Emit&& hits) const {
    Hit found[pipeline::run_items];
    verify_all(*tables, places, found);
    for (const Hit& hit : std::span(found, places.size())) hits.keep_if(is_worth_keeping(hit), hit);
  }

  const Tables* tables;
};
}  // namespace stages

/// Its sinks get the hits, and all seeds.
inline auto hit_graph(const Tables* tables) {
  using pipeline::node;
  return node("search", stages::Search{tables},
              node("enumerate", stages::Enumerate{tables},
                   node("locate", stages::Locate{tables},
                        node("verify", stages::Verify{tables}, pipeline::Sink<Hit>{}))),
              pipeline::Sink<Seed>{});
}
using HitGraph = decltype(hit_graph(nullptr));
}  // namespace whorl::align
