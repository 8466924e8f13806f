#pragma once
#include "whorl/sequence/align/finder.hpp"

namespace whorl::align {
/// Some bases of a read.
struct Piece {
  [[nodiscard]] int size() const { return end - begin; }
  [[nodiscard]] Piece on_strand(bool is_reverse, int length) const {
    return is_reverse ? Piece{length - end, length - begin} : *this;
  }
  /// By half of the shorter one.
  [[nodiscard]] bool overlaps(Piece other) const {
    return 2 * (std::min(end, other.end) - std::max(begin, other.begin)) >=
           std::min(size(), other.size());
  }

  int begin = 0;
  int end = 0;
};

/// A lead over all other places that gives the highest mapping quality.
constexpr int safe_lead = 17;

/// What the index tells about a read.
struct Sightings {
  /// How much a place that was not seen must lose on some bases, of the forward strand.
  [[nodiscard]] int unseen_loss(Piece within) const;

  std::vector<Hit> hits;
  /// A place that was not seen differs in each of these. They are in the order of their ends.
  std::vector<Piece> exhausted;
  int crowded_bases = 0;      ///< Those in seeds of which not all rows were tried.
  bool is_in_repeat = false;  ///< Some seed_bases of it have many rows.
  bool is_settled = false;    ///< No place that was not seen comes near the best hit.
};

/// A few seeds that don't overlap settle most reads. The rest get many, which may grow long.
void seed(Finder& finder, const PackedReads& packed, std::span<Sightings> sightings,
          std::vector<pipeline::StageFigures>& figures);
}  // namespace whorl::align
