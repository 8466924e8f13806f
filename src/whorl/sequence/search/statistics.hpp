#pragma once
#include <cstddef>
#include <string>

/// What a nucleotide alignment's score means, as BLAST+ reckons and prints it.
namespace whorl::sequence {
/// Karlin and Altschul's parameters of a gapped scoring system.
struct ScoreStatistics {
  double lambda = 0;
  double k = 0;
  double alpha = 0;
  double beta = 0;
  bool rounds_down_to_even = false;  ///< For the E-value alone.

  [[nodiscard]] double bits(int score) const;
};

/// +1 and −2, with 2.5 for each gap letter.
constexpr ScoreStatistics megablast_statistics{1.28, 0.46, 1.5, -2};
/// +2 and −3, with 5 for a gap and 2 for each of its letters.
constexpr ScoreStatistics blastn_statistics{0.625, 0.41, 0.8, -2, true};

/// One query against a whole database.
class SearchSpace {
 public:
  SearchSpace(const ScoreStatistics& statistics, std::size_t query_letters,
              std::size_t database_letters, std::size_t records);

  [[nodiscard]] double evalue(int score) const;

 private:
  ScoreStatistics statistics_;
  double size_;
};

[[nodiscard]] std::string evalue_text(double evalue);
[[nodiscard]] std::string bits_text(double bits);
}  // namespace whorl::sequence
