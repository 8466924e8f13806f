#pragma once
#include "whorl/core/list.hpp"
#include "whorl/runtime/context.hpp"
#include "whorl/sequence/maf/allele_counts.hpp"
#include "whorl/sequence/maf/maf.hpp"

namespace whorl::maf {
/// The AlleleCounts of many sites, as each one's first count, its length, and its likelihoods.
using Bands = std::vector<float>;

/// Folded, each count stands for itself and its mirror image.
void append(const AlleleCounts& counts, std::size_t chromosomes, bool is_folded, Bands& bands);

/// The frequency spectrum of the highest likelihood. Each rank has some of the sites.
class SpectrumFitter {
 public:
  SpectrumFitter(Context& context, std::size_t counts)
      : context_(context), counts_(counts), bands_(context.memory()), ends_(context.memory()) {}

  /// Sums round within such a block, so what it holds must depend on the data alone.
  void add(std::span<const float> block);
  /// Collective. Sets the summary's spectrum and its steps.
  void fit(Summary& summary);

 private:
  struct Step {
    std::vector<double> shares;
    double log_likelihood = 0;  ///< Of the shares before.
    double sites = 0;
  };

  /// Collective. One of expectation and maximisation.
  [[nodiscard]] Step improve(std::span<const double> shares);

  Context& context_;
  std::size_t counts_;
  List<float> bands_;
  List<std::size_t> ends_;
};
}  // namespace whorl::maf
