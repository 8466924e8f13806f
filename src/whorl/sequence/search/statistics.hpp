#pragma once
#include <cstddef>
#include <map>
#include <optional>
#include <string>

/// What an alignment's score means, as BLAST+ reckons and prints it.
namespace whorl::search {
/// None is negative. With no gap costs, a gap letter costs a mismatch and half a match.
struct Costs {
  int match = 0;
  int mismatch = 0;
  int gap_open = 0;
  int gap_extend = 0;

  [[nodiscard]] bool has_linear_gaps() const { return gap_open == 0 && gap_extend == 0; }
};

/// Karlin and Altschul's parameters of a scoring system.
struct ScoreStatistics {
  double lambda = 0;
  double k = 0;
  double entropy = 0;
  double alpha = 0;
  double beta = 0;
  bool rounds_down_to_even = false;  ///< For the E-value alone.

  [[nodiscard]] double bits(int score) const;
};

/// Without gaps, from the chance of each score for a pair of letters. There are none unless the
/// mean is negative and some score is positive.
[[nodiscard]] std::optional<ScoreStatistics> statistics_of(const std::map<int, double>& chances);
[[nodiscard]] ScoreStatistics ungapped_statistics(const Costs& costs);
/// They come from simulations, so for other costs it throws a UsageError that lists the known ones.
[[nodiscard]] ScoreStatistics gapped_statistics(const Costs& costs);

/// One query against a whole database.
class SearchSpace {
 public:
  SearchSpace(const ScoreStatistics& statistics, std::size_t query_letters,
              std::size_t database_letters, std::size_t records);

  [[nodiscard]] double size() const { return size_; }
  [[nodiscard]] double evalue(int score) const;
  /// No lower score has so small an E-value.
  [[nodiscard]] int least_score(double evalue) const;

 private:
  ScoreStatistics statistics_;
  double size_;
};

[[nodiscard]] std::string evalue_text(double evalue);
[[nodiscard]] std::string bits_text(double bits);
}  // namespace whorl::search
