#pragma once
#include <array>

#include "whorl/sequence/search/search.hpp"
#include "whorl/sequence/search/statistics.hpp"

namespace whorl::search {
/// What follows from the options, in raw scores.
struct Rules {
  explicit Rules(const Options& given);

  [[nodiscard]] int score(std::uint8_t letter, std::uint8_t other) const {
    return (letter & other) == 0 ? -costs.mismatch : std::min(agreement[letter], agreement[other]);
  }
  [[nodiscard]] SearchSpace space(std::size_t query_letters,
                                  const sequence::Nucleotides& database) const {
    return {statistics, query_letters, database.letters(), database.records()};
  }

  Options options;
  /// Hits are sought down to this, so that a stricter E-value only leaves some out.
  double sought_evalue;
  bool dust;
  std::size_t word_size;
  Costs costs;
  ScoreStatistics statistics;
  /// By letter, the most that it scores against one that it may agree with.
  std::array<std::int8_t, 16> agreement{};
  /// How far below its best each kind of extension may fall.
  int ungapped_drop;
  int first_drop;
  int final_drop;
  /// An ungapped hit of this score is worth gaps.
  int trigger;
  /// A hit inside a better one counts if it is so many diagonals away.
  std::size_t separation;
};
}  // namespace whorl::search
