#include "whorl/sequence/align/places.hpp"

#include "whorl/core/random.hpp"

namespace whorl::align {
namespace {
/// A hit that can't come so near to the best changes no choice, and no mapping quality.
constexpr int near_score = 28;
constexpr int cheapest_gap = cost::gap_open + 1;
constexpr std::size_t shortest_wall = 10;

/// If the clipped ends matched beyond a gap, and were not the larger part.
int hope_for(Piece piece, int score, int length) {
  const auto gain = [](int flank) { return std::max(0, flank + cost::clip - cheapest_gap); };
  return score + std::min(gain(piece.begin) + gain(length - piece.end), score + 2 * cost::clip);
}

Piece piece_of(const Hit& hit) { return {hit.begin, hit.end}; }

void drop_hopeless(std::vector<Hit>& hits, Prospect& prospect) {
  const Hit top = *std::ranges::max_element(hits, {}, &Hit::score);
  const int best = std::max<int>(top.score, prospect.places.empty() ? 0 : prospect.best().score);
  const Piece taken = piece_of(top).on_strand(top.is_reverse, prospect.length);
  std::erase_if(hits, [&](const Hit& hit) {
    if (hope_for(piece_of(hit), hit.score, prospect.length) >= best - near_score ||
        std::abs(hit.diagonal - top.diagonal) <= widest_chain ||
        !piece_of(hit).on_strand(hit.is_reverse, prospect.length).overlaps(taken))
      return false;
    prospect.also_ran = std::max<int>(prospect.also_ran, hit.score);
    return true;
  });
}

/// For a whole read with two or three mismatches. One gap must rid it of two, so all that follows
/// the last but one, or comes before the second, would have to match on a diagonal nearby.
bool may_gain_from_a_gap(const Tables& tables, const Hit& hit, int loss) {
  const PackedRead& read = tables.reads[hit.read];
  const std::uint64_t* const words = tables.strand(read, hit.is_reverse);
  const auto differences = [&](int at, int bases, int shift) {
    return sequence::differences(sequence::window_at(words, at),
                                 sequence::window_at(tables.reference, hit.diagonal + at + shift))
           << 2 * (32 - std::min(bases, 32));
  };
  for (const bool is_tail : {false, true}) {
    const auto at_end = [&](int bases, int shift) {
      return differences(is_tail ? read.length - bases : 0, bases, shift);
    };
    std::uint64_t own = at_end(32, 0);
    int bases = 32;
    if (sequence::ones_in(own) >= 2) {
      if (is_tail) own = sequence::reversed_bases(own);
      bases = sequence::zeros_below(own & (own - 1)) / 2 + 1;
    }
    for (int gap = 1; cost::gap_open + gap < loss; ++gap) {
      // Inserted bases needn't match.
      const int spare = gap + (loss - cost::gap_open - gap) / cost::difference;
      if (sequence::ones_in(at_end(bases, gap)) <= spare ||
          sequence::ones_in(at_end(bases, -gap)) <= spare)
        return true;
    }
  }
  return false;
}

class Joiner {
 public:
  Joiner(const sequence::Nucleotides& reference, const Tables& tables, bool are_rescued,
         Prospect& prospect)
      : reference_(reference), tables_(tables), are_rescued_(are_rescued), prospect_(prospect) {}

  /// The `hits` are of one strand, on diagonals near each other.
  void join(std::span<Hit> hits) {
    constexpr std::size_t most = 64;
    std::ranges::sort(hits, [](const Hit& one, const Hit& other) {
      return std::tuple(other.score, one.diagonal, one.begin, one.end) <
             std::tuple(one.score, other.diagonal, other.begin, other.end);
    });
    hits = hits.first(std::min(hits.size(), most + prospect_.length / 32));
    while (!hits.empty()) {
      const Hit hit = hits.front();
      hits = hits.subspan(1);
      add_parts(hit, hits);
    }
  }

 private:
  /// A hit knows nothing of contigs and runs of N, so it may have a part on either side of one.
  void add_parts(const Hit& hit, std::span<Hit>& others) {
    const std::int64_t start = hit.diagonal + hit.begin;
    const std::int64_t stop = hit.diagonal + hit.end;
    for (std::int64_t at = start; at < stop;) {
      const Stretch stretch(reference_, at, prospect_.length);
      if (at == start && stretch.begin <= start && stop <= stretch.end)
        return add(hit, stretch, others);
      const auto middle = static_cast<int>((at + std::min(stop, stretch.end)) / 2 - hit.diagonal);
      at = stretch.end;
      if (stretch.begin == stretch.end) continue;
      const Hit part = extend(tables_, hit.read, hit.is_reverse, hit.diagonal, middle,
                              stretch.begin, stretch.end);
      if (is_worth_keeping(part)) add(part, stretch, others);
    }
  }

  /// The hits that become a part of it leave the `others`.
  void add(const Hit& hit, const Stretch& stretch, std::span<Hit>& others) {
    const int length = prospect_.length;
    const std::uint64_t key = tables_.reads[hit.read].key + 2 * hit.diagonal + hit.is_reverse;
    Place place{.diagonal = hit.diagonal,
                .start = hit.diagonal + hit.begin,
                .stop = hit.diagonal + hit.end,
                .piece = piece_of(hit),
                .score = hit.score,
                .contig = stretch.contig,
                .lot = static_cast<std::uint32_t>(RandomStream(key).bits()),
                .is_reverse = hit.is_reverse,
                .was_rescued = are_rescued_};
    const Piece covered = chain(place, stretch, others);
    place.hope = hope_for(covered, place.score, length);

    const int loss = length - hit.score;
    const bool has_few_mismatches = loss <= 3 * cost::difference && place.piece.size() == length &&
                                    length >= 32 && place.start >= 32 &&
                                    place.stop + 32 <= tables_.bases;
    place.wants_gaps =
        stretch.has_ambiguous ||
        (loss > cheapest_gap && (!has_few_mismatches || may_gain_from_a_gap(tables_, hit, loss)));
    const int margin = std::clamp(length - place.score - cheapest_gap, 0, widest_margin);
    place.lowest = static_cast<std::int16_t>(place.lowest - margin);
    place.highest = static_cast<std::int16_t>(place.highest + margin);
    // A guess must not win a tie against a score.
    if (place.score > hit.score) --place.score;
    prospect_.places.push_back(place);
  }

  /// Adds to the score what other hits would add beyond gaps. Returns the bases of them all.
  Piece chain(Place& place, const Stretch& stretch, std::span<Hit>& others) const {
    Piece covered = place.piece;
    std::int64_t diagonals[2] = {place.diagonal, place.diagonal};  // At its two ends.
    while (covered.size() < prospect_.length) {
      int best_gain = 0;
      Hit* best = nullptr;
      for (Hit& other : others) {
        const bool is_after = other.end > covered.end;
        const std::int64_t shift = other.diagonal - place.diagonal;
        if (is_after == (other.begin < covered.begin) ||
            other.diagonal + other.begin < stretch.begin - seed_bases ||
            other.diagonal + other.end > stretch.end + seed_bases ||
            std::max<std::int64_t>(shift, place.highest) -
                    std::min<std::int64_t>(shift, place.lowest) >
                widest_chain)
          continue;
        const auto deleted = static_cast<int>(is_after ? other.diagonal - diagonals[1]
                                                       : diagonals[0] - other.diagonal);
        // Of the read, and of the reference where it has an insertion.
        const int between = (is_after ? other.begin - covered.end : covered.begin - other.end) +
                            std::min(deleted, 0);
        const int gain = other.score + 2 * cost::clip - std::abs(between) -
                         (deleted == 0 ? 0 : cost::gap_open + std::abs(deleted));
        if (gain > std::exchange(best_gain, std::max(gain, best_gain))) best = &other;
      }
      if (best == nullptr) break;
      diagonals[best->end > covered.end ? 1 : 0] = best->diagonal;
      covered = {std::min<int>(covered.begin, best->begin), std::max<int>(covered.end, best->end)};
      const auto shift = static_cast<std::int16_t>(best->diagonal - place.diagonal);
      place.lowest = std::min(place.lowest, shift);
      place.highest = std::max(place.highest, shift);
      place.score += best_gain;
      std::rotate(others.data(), best, best + 1);
      others = others.subspan(1);
    }
    return covered;
  }

  const sequence::Nucleotides& reference_;
  const Tables& tables_;
  bool are_rescued_;
  Prospect& prospect_;
};
}  // namespace

const Place& Prospect::best() const { return *std::ranges::min_element(places, is_better); }

Stretch::Stretch(const sequence::Nucleotides& reference, std::int64_t position, int read_length)
    : contig(static_cast<std::uint32_t>(reference.record_at(position))) {
  const Range whole = reference.range_of(contig);
  const int reach = read_length + 2 * widest_chain;
  begin = std::max(static_cast<std::int64_t>(whole.begin), position - reach);
  end = std::min(static_cast<std::int64_t>(whole.end), position + reach);
  for (const sequence::Ambiguity& run :
       reference.ambiguities_in({static_cast<std::size_t>(begin), static_cast<std::size_t>(end)})) {
    const auto first = static_cast<std::int64_t>(run.begin);
    if (run.length < shortest_wall) {
      has_ambiguous = true;
    } else if (first > position) {
      end = std::min(end, first);
    } else {
      begin = first + run.length;
      if (begin <= position) continue;
      end = begin;
      return;
    }
  }
}

void add_places(const sequence::Nucleotides& reference, const Tables& tables,
                std::vector<Hit>& hits, bool are_rescued, Prospect& prospect) {
  if (hits.empty()) return;
  if (hits.size() > 1) {
    drop_hopeless(hits, prospect);
    const auto key = [](const Hit& hit) {
      return std::uint64_t{hit.is_reverse} << 63 |
             static_cast<std::uint64_t>(hit.diagonal + max_read_bases) << 27 |
             static_cast<std::uint64_t>(hit.begin) << 13 | static_cast<std::uint64_t>(hit.end) / 2;
    };
    std::ranges::sort(hits, {}, key);
    const auto is_same = [&](const Hit& one, const Hit& other) { return key(one) == key(other); };
    // NOLINTNEXTLINE(modernize-use-ranges): clang 14, which builds the fuzzers, has no subrange.
    hits.erase(std::unique(hits.begin(), hits.end(), is_same), hits.end());
  }
  Joiner joiner(reference, tables, are_rescued, prospect);
  for (auto first = hits.begin(); first != hits.end();) {
    auto last = std::adjacent_find(first, hits.end(), [](const Hit& one, const Hit& next) {
      return next.is_reverse != one.is_reverse || next.diagonal - one.diagonal > widest_chain;
    });
    if (last != hits.end()) ++last;
    joiner.join({std::exchange(first, last), last});
  }
  std::ranges::sort(prospect.places, {}, &Place::diagonal);
}

void drop_twins(Prospect& prospect) {
  constexpr int dropped = INT16_MIN;
  const auto are_twins = [](const Place& one, const Place& other) {
    return one.is_reverse == other.is_reverse && one.piece.overlaps(other.piece) &&
           (one.start - one.piece.begin == other.start - other.piece.begin ||
            one.stop - one.piece.end == other.stop - other.piece.end);
  };
  std::vector<Place>& places = prospect.places;
  for (auto one = places.begin(); one != places.end(); ++one) {
    for (auto other = one + 1; other != places.end() && one->score != dropped &&
                               other->diagonal - one->diagonal <= std::int64_t{2} * widest_chain;
         ++other) {
      if (are_twins(*one, *other)) (is_better(*other, *one) ? one : other)->score = dropped;
    }
  }
  std::erase_if(places, [](const Place& place) { return place.score == dropped; });
}
}  // namespace whorl::align
