#pragma once
#include "whorl/sequence/pairwise/scoring.hpp"

/// Scores one query against many targets, each in a lane of the vectors.
namespace whorl::pairwise {
/// For a piece of a long target, the sums of the cells in two of its columns.
struct Seams {
  /// The letters that a piece shares with the one before. It and the length of every piece but the
  /// first are multiples of 4.
  static constexpr std::size_t overlap = 160;
  int after_overlap = 0;
  int at_end = 0;
};

struct LaneTarget {
  Letters letters;
  int* score = nullptr;
  Seams* seams = nullptr;
};

/// The score of a local alignment that outgrew its lane.
constexpr int overflowed = INT32_MAX;
constexpr std::size_t longest_lane_query = 1 << 15;

enum class LaneWidth : std::uint8_t { one_byte, two_bytes };

[[nodiscard]] std::size_t count_lanes(LaneWidth width);
/// Whether a pair may be tried. Only local scores are watched for overflow; others must be sure to
/// fit.
[[nodiscard]] bool suits_lanes(const Scoring& scoring, LaneWidth width, std::size_t shorter);
/// A lane takes the next target when its own ends, so the longest should be first.
void score_in_lanes(const Scoring& scoring, LaneWidth width, Letters query,
                    std::span<const LaneTarget> targets, Buffer<std::byte>& scratch);
}  // namespace whorl::pairwise
