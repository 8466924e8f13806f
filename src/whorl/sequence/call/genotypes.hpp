#pragma once
#include <optional>
#include <string>

#include "whorl/sequence/call/sites.hpp"
#include "whorl/sequence/maf/allele_counts.hpp"

namespace whorl::call {
constexpr double max_strand_bias = 60;

/// A record of VCF.
struct Variant {
  struct Sample {
    std::array<int, 2> genotype{-1, -1};  ///< Of alleles. A haploid has the same twice.
    std::int64_t depth = 0;               ///< In a block, the least.
    int quality = 0;
  };

  [[nodiscard]] bool is_block() const { return alleles.size() == 1; }
  [[nodiscard]] bool is_indel() const { return alleles[0].size() + alleles[1].size() > 2; }
  [[nodiscard]] bool passes() const { return !is_doubtful && !is_biased; }

  Range bases;                       ///< Of its first allele, or its block.
  std::vector<std::string> alleles;  ///< The reference's comes first.
  double quality = 0;
  double mapping_quality = 0;
  double strand_bias = 0;
  bool is_doubtful = false;
  bool is_biased = false;
  bool is_known = false;
  std::vector<Sample> samples;
  std::vector<std::int64_t> allele_depths;  ///< For each sample, of each allele.
  std::vector<std::int64_t> costs;          ///< For each sample, of each genotype: PL.
};

/// The genotypes of some alleles, in the order of VCF.
[[nodiscard]] std::vector<std::array<int, 2>> genotypes_of(std::size_t alleles, int ploidy);

/// What the reads of all samples say about a site's alleles, of which the first is the reference's.
struct Evidence {
  using ByStrand = std::array<std::int64_t, 2>;

  /// All else starts at 0.
  Evidence(std::vector<double> allele_priors, std::size_t samples, int given_ploidy);

  [[nodiscard]] std::size_t alleles() const { return priors.size(); }
  [[nodiscard]] std::size_t samples() const { return depths.size(); }
  [[nodiscard]] std::size_t genotype_of(int one, int other) const {
    const auto high = static_cast<std::size_t>(std::max(one, other));
    return ploidy == 1 ? high : high * (high + 1) / 2 + std::min(one, other);
  }
  [[nodiscard]] std::span<double> costs_of(std::size_t sample) {
    return std::span(costs).subspan(sample * genotypes.size(), genotypes.size());
  }
  [[nodiscard]] std::span<const double> costs_of(std::size_t sample) const {
    return std::span(costs).subspan(sample * genotypes.size(), genotypes.size());
  }
  /// The evidence for fewer alleles. `fates` has the new number of each, or −1.
  [[nodiscard]] Evidence narrowed(std::span<const int> fates) const;

  int ploidy;
  std::vector<double> priors;  ///< The chance of a heterozygote with the reference, or for that 1.
  std::vector<std::array<int, 2>> genotypes;
  std::vector<double> costs;
  std::vector<ByStrand> reads;  ///< For each sample, of each allele.
  std::vector<std::int64_t> depths;
  MappingQualities mapping;
};

/// A sample's alleles are drawn from an urn that holds the priors and the other samples' alleles.
class Genotyper {
 public:
  explicit Genotyper(const Options& options) : options_(options) {}

  [[nodiscard]] std::vector<Variant::Sample> genotype(const Evidence& evidence);
  /// With those of the `alleles` that some sample has. None if the site is likelier not to vary.
  [[nodiscard]] std::optional<Variant> call(const Evidence& evidence, std::size_t position,
                                            std::span<const std::string> alleles);

 private:
  [[nodiscard]] double quality_of(const Evidence& evidence, std::span<const int> fates);

  const Options& options_;
  std::vector<double> likelihoods_;
  std::vector<double> copies_;  ///< That each sample is expected to have of each allele.
  std::vector<double> totals_;
  maf::Batch pair_;
  maf::CountSolver solver_;
};
}  // namespace whorl::call
