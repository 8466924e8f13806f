#pragma once
#include "whorl/sequence/call/genotypes.hpp"

namespace whorl::call {
/// What has been found in a window so far.
class Findings {
 public:
  /// How sure it is that a sample matches the reference, at a site that was looked into.
  struct Doubt {
    std::size_t sample;
    std::size_t position;
    int quality;
  };

  Findings(const Pile& pile, const Options& given, const KnownSites& known)
      : options(given), genotyper(given), pile_(pile), known_(known) {}

  /// Adds a variant if the evidence calls for one. An allele that is known gets a higher prior.
  void judge(Evidence evidence, std::size_t position, std::span<const std::string> alleles);
  void doubt(const Evidence& evidence, std::size_t position);
  [[nodiscard]] double prior_of(std::size_t position, std::string_view reference,
                                std::string_view other, double usual) const;

  const Options& options;
  Genotyper genotyper;
  std::vector<Variant> variants;  ///< Some may lie outside the targets.
  std::vector<Doubt> doubts;      ///< Only for blocks.

 private:
  [[nodiscard]] bool is_known(std::size_t position, std::string_view reference,
                              std::string_view other) const {
    return known_.has(pile_.genome().place(pile_.contig(), position), reference, other);
  }

  const Pile& pile_;
  const KnownSites& known_;
};

/// It strikes out the mismatches that they explain, so it comes before the SNPs.
void call_indels(const Pile& pile, Findings& findings);
void call_snp(const Pile& pile, const Site& site, Findings& findings);
/// They cover the bases of the targets that the variants don't.
void add_blocks(const Pile& pile, Findings& findings);
}  // namespace whorl::call
