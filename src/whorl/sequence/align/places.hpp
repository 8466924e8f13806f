#pragma once
#include "whorl/sequence/align/seeding.hpp"

namespace whorl::align {
/// Where a read may belong. Positions run through all contigs.
struct Place {
  /// Of the first base that the sequencer read, or just after it on the reverse strand.
  [[nodiscard]] std::int64_t outer_end() const { return is_reverse ? stop : start; }

  std::int64_t diagonal = 0;  ///< Of its best hit.
  std::int64_t start = 0;
  std::int64_t stop = 0;
  Piece piece;    ///< Of its strand.
  int score = 0;  ///< Less clipping. While it `wants_gaps`, it is a guess.
  int hope = 0;   ///< What gaps might make of that.
  std::uint32_t contig = 0;
  std::uint32_t lot = 0;  ///< Random, for ties.
  // The diagonals, less its own, that gaps might take it to.
  std::int16_t lowest = 0;
  std::int16_t highest = 0;
  bool is_reverse = false;
  bool wants_gaps = false;
  bool was_rescued = false;
  // Its CIGAR among those of the batch. Without operations it has no gaps.
  std::uint16_t operations = 0;
  std::uint32_t first_operation = 0;
};

/// The most diagonals between two hits of one place, and that gaps may add on either side.
constexpr int widest_chain = 190;
constexpr int widest_margin = 31;

/// A read, and all places that are near to its best.
struct Prospect {
  [[nodiscard]] Piece forward(const Place& place) const {
    return place.piece.on_strand(place.is_reverse, length);
  }
  /// The score without the cost of clipping.
  [[nodiscard]] int plain_score(const Place& place) const {
    return place.score + (place.piece.begin > 0 ? cost::clip : 0) +
           (place.piece.end < length ? cost::clip : 0);
  }
  /// There must be one.
  [[nodiscard]] const Place& best() const;

  std::uint32_t number = 0;
  int length = 0;
  const Sightings* sightings = nullptr;
  std::vector<Place> places;  ///< In the order of their diagonals.
  int also_ran = 0;           ///< The best score of a hit that was too poor to become a place.
  int best_unrescued = 0;     ///< Of the places beside which the mate was not looked for.
};

[[nodiscard]] inline bool is_better(const Place& one, const Place& other) {
  return std::pair(one.score, one.lot) > std::pair(other.score, other.lot);
}

/// The part of a contig around a position that has no long run of N, as far as a band can reach.
/// Within such a run it is empty, and stands at its end.
struct Stretch {
  Stretch(const sequence::Nucleotides& reference, std::int64_t position, int read_length);

  std::uint32_t contig;
  std::int64_t begin;
  std::int64_t end;
  bool has_ambiguous = false;
};

/// Joins the `hits` that may be one alignment with gaps, and adds the places. It uses them up.
void add_places(const sequence::Nucleotides& reference, const Tables& tables,
                std::vector<Hit>& hits, bool are_rescued, Prospect& prospect);

/// Of places that turned out to be the same, keeps the best.
void drop_twins(Prospect& prospect);
}  // namespace whorl::align
