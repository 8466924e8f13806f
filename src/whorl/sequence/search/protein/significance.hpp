#pragma once
#include "whorl/sequence/matrices.hpp"
#include "whorl/sequence/search/statistics.hpp"

/// The search for proteins.
namespace whorl::search::protein {
using Letters = std::span<const std::uint8_t>;

/// Published figures for a matrix with gap costs. The length of a chance alignment of score S has
/// the mean alpha S, and a variance that grows by `variance` with each point.
struct Simulated {
  std::string_view matrix;
  int gap_open = 0;  ///< Both are 0 for no gaps.
  int gap_extend = 0;
  ScoreStatistics statistics;
  double variance = 0;
  double covariance = 0;  ///< Of its lengths in the two sequences.
};

/// E-values with the correction for finite lengths of Park and others (2012).
struct Significance {
  /// Throws a UsageError that lists the gap costs that are known.
  Significance(std::string_view matrix, int gap_open, int gap_extend);

  [[nodiscard]] double evalue(double score, std::size_t query_letters, std::size_t subject_letters,
                              std::size_t database_letters) const;

  Simulated ungapped;
  Simulated gapped;
};

/// Of a query against proteins in general, or of those against each other if it is too odd or
/// empty.
[[nodiscard]] ScoreStatistics ungapped_statistics(const sequence::ScoreTable<std::int8_t>& scores,
                                                  Letters query);
}  // namespace whorl::search::protein
