#pragma once
#include "whorl/sequence/maf/batch.hpp"

namespace whorl::maf {
/// A site's likelihoods of `first`, `first` + 1 … copies of its second allele. The others are next
/// to nothing.
struct AlleleCounts {
  void add(const AlleleCounts& other);

  std::size_t first = 0;
  std::vector<double> likelihoods;  ///< The highest is 1.
  double log_scale = 0;             ///< Of what they were divided by.
};

class CountSolver {
 public:
  /// Among the chromosomes of the site's people. `frequency` should be near the likeliest.
  [[nodiscard]] AlleleCounts among_informed(const Batch& batch, const Site& site, double frequency,
                                            int ploidy);
  /// From the counts among `seen` chromosomes to those among `all`.
  [[nodiscard]] AlleleCounts widened(const AlleleCounts& counts, std::size_t seen, std::size_t all);

 private:
  /// None if the band is too narrow.
  [[nodiscard]] AlleleCounts within_band(const Batch& batch, const Site& site, double frequency,
                                         int ploidy, double least, bool must_do);
  [[nodiscard]] double log_of_choices(std::size_t among, std::size_t chosen);

  std::vector<double> log_factorials_{0};
  std::array<std::vector<double>, 2> terms_;
};
}  // namespace whorl::maf
