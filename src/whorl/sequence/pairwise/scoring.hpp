#pragma once
#include "whorl/sequence/matrices.hpp"
#include "whorl/sequence/pairwise/pairwise.hpp"

namespace whorl::pairwise {
using Letters = std::span<const std::uint8_t>;

/// What the options come to.
struct Scoring {
  Scoring(const Options& options, bool letters_are_dna);

  /// The most that scores can rise above those of the first row and column, when they are *ramped*:
  /// each letter of either sequence has gap_extend added, so that gaps cost only their opening.
  [[nodiscard]] std::size_t ramped_range(std::size_t shorter) const {
    return shorter * static_cast<std::size_t>(highest + 2 * gap_extend);
  }
  /// The most that one step can take from a score.
  [[nodiscard]] int steepest_fall() const { return std::max(gap_open + gap_extend, -lowest); }

  Mode mode;
  bool is_dna;
  std::string name;
  sequence::ScoreTable<std::int8_t> scores{};
  int highest = 0;
  int lowest = 0;
  int gap_open = 0;
  int gap_extend = 0;
  /// Letters are the same if these are.
  std::array<std::uint8_t, 32> meanings{};
};

/// What is known of a pair beyond its score.
struct Extent {
  std::uint32_t identities = 0;
  std::uint32_t columns = 0;
  std::uint32_t query_begin = 0;
  std::uint32_t query_end = 0;
  std::uint32_t target_begin = 0;
  std::uint32_t target_end = 0;
};
}  // namespace whorl::pairwise
