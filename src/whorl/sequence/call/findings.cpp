#include "whorl/sequence/call/findings.hpp"

namespace whorl::call {
double Findings::prior_of(std::size_t position, std::string_view reference, std::string_view other,
                          double usual) const {
  constexpr double prior_if_known = 0.1;
  return is_known(position, reference, other) ? std::max(usual, prior_if_known) : usual;
}

void Findings::doubt(const Evidence& evidence, std::size_t position) {
  for (std::size_t sample = 0; sample < evidence.samples() && options.has_blocks; ++sample) {
    const std::span costs = evidence.costs_of(sample);
    const double lead = std::ranges::min(costs.subspan(1)) - costs[0];
    doubts.push_back({sample, position, static_cast<int>(std::clamp(lead, 0.0, 99.0))});
  }
}

void Findings::judge(Evidence evidence, std::size_t position,
                     std::span<const std::string> alleles) {
  for (std::size_t allele = 1; allele < alleles.size(); ++allele)
    evidence.priors[allele] =
        prior_of(position, alleles[0], alleles[allele], evidence.priors[allele]);
  std::optional<Variant> variant = genotyper.call(evidence, position, alleles);
  if (!variant) {
    doubt(evidence, position);
    return;
  }
  std::vector<std::string>& kept = variant->alleles;
  while (std::ranges::all_of(kept, [&](const std::string& allele) {
    return allele.size() > 1 && allele.back() == kept[0].back();
  })) {
    for (std::string& allele : kept) allele.pop_back();
    --variant->bases.end;
  }
  if (std::ranges::all_of(kept, [&](const std::string& allele) {
        return allele.size() > 1 && allele[0] == kept[0][0];
      })) {
    for (std::string& allele : kept) allele.erase(0, 1);
    position = ++variant->bases.begin;
  }
  for (const std::string& other : std::span(kept).subspan(1))
    variant->is_known = variant->is_known || is_known(position, kept[0], other);
  variants.push_back(std::move(*variant));
}

void call_snp(const Pile& pile, const Site& site, Findings& findings) {
  const Options& options = findings.options;
  const int reference = std::countr_zero(pile.letter(static_cast<std::int64_t>(site.position)));
  std::vector<int> bases{reference};
  std::vector<double> priors{1};
  for (int base = 0; base < 4; ++base) {
    if (base == reference || std::ranges::none_of(site.samples, [&](const Support& support) {
          return support.reads_of(base) > 0;
        }))
      continue;
    bases.push_back(base);
    const double share = (base ^ reference) == 2 ? options.transition_ratio : 0.5;
    priors.push_back(options.weighing.heterozygosity * share / (options.transition_ratio + 1));
  }
  if (bases.size() == 1) return;

  Evidence evidence(std::move(priors), site.samples.size(), options.ploidy);
  evidence.mapping = site.mapping;
  for (std::size_t sample = 0; sample < site.samples.size(); ++sample) {
    const Support& support = site.samples[sample];
    for (std::size_t at = 0; at < evidence.genotypes.size(); ++at)
      evidence.costs_of(sample)[at] =
          support.cost(bases[evidence.genotypes[at][0]], bases[evidence.genotypes[at][1]]);
    for (std::size_t allele = 0; allele < bases.size(); ++allele) {
      const auto [forward, reverse] = support.reads[bases[allele]];
      evidence.reads[sample * bases.size() + allele] = {forward, reverse};
      evidence.depths[sample] += support.reads_of(bases[allele]);
    }
  }
  std::vector<std::string> alleles;
  alleles.reserve(bases.size());
  for (const int base : bases) alleles.emplace_back(1, "ACGT"[base]);
  findings.judge(std::move(evidence), site.position, alleles);
}
}  // namespace whorl::call
