#include "whorl/sequence/call/genotypes.hpp"

#include <cmath>
#include <numeric>

namespace whorl::call {
namespace {
/// A G-test of the strands of the reference's reads against the others', in the samples that have
/// both. Deep reads make the least skew significant, so it is 0 unless the odds differ tenfold.
double strand_bias_of(const Evidence& evidence, std::span<const Variant::Sample> samples) {
  std::array<std::array<double, 2>, 2> table{};
  for (std::size_t at = 0; at < evidence.reads.size(); ++at) {
    const auto [low, high] = samples[at / evidence.alleles()].genotype;
    if (low != 0 || high == 0) continue;
    for (const int strand : {0, 1})
      table[at % evidence.alleles() == 0 ? 0 : 1][strand] +=
          static_cast<double>(evidence.reads[at][strand]);
  }
  const auto [own, other] = table;
  const double odds = (own[0] + 0.5) * (other[1] + 0.5) / ((own[1] + 0.5) * (other[0] + 0.5));
  if (odds > 0.1 && odds < 10) return 0;
  const auto term = [](double count) { return count > 0 ? count * std::log(count) : 0; };
  const double half_of_g = term(own[0]) + term(own[1]) + term(other[0]) + term(other[1]) +
                           term(own[0] + own[1] + other[0] + other[1]) - term(own[0] + own[1]) -
                           term(other[0] + other[1]) - term(own[0] + other[0]) -
                           term(own[1] + other[1]);
  return std::max(
      0.0, -10 * std::log10(std::max(std::erfc(std::sqrt(std::max(half_of_g, 0.0))), 1e-99)));
}

double log_of_sum(double one, double other) {
  return std::max(one, other) + std::log1p(std::exp(-std::abs(one - other)));
}
}  // namespace

std::vector<std::array<int, 2>> genotypes_of(std::size_t alleles, int ploidy) {
  std::vector<std::array<int, 2>> all;
  for (int high = 0; std::cmp_less(high, alleles); ++high) {
    for (int low = ploidy == 1 ? high : 0; low <= high; ++low) all.push_back({low, high});
  }
  return all;
}

Evidence::Evidence(std::vector<double> allele_priors, std::size_t samples, int given_ploidy)
    : ploidy(given_ploidy),
      priors(std::move(allele_priors)),
      genotypes(genotypes_of(alleles(), ploidy)),
      costs(samples * genotypes.size()),
      reads(samples * alleles()),
      depths(samples) {}

Evidence Evidence::narrowed(std::span<const int> fates) const {
  std::vector<double> kept(std::ranges::max(fates) + 1);
  for (std::size_t allele = 0; allele < alleles(); ++allele) {
    if (fates[allele] >= 0) kept[fates[allele]] = std::max(kept[fates[allele]], priors[allele]);
  }
  Evidence fewer(kept, samples(), ploidy);
  fewer.depths = depths;
  fewer.mapping = mapping;
  std::ranges::fill(fewer.costs, HUGE_VAL);
  for (std::size_t sample = 0; sample < samples(); ++sample) {
    for (std::size_t at = 0; at < genotypes.size(); ++at) {
      const int one = fates[genotypes[at][0]];
      const int other = fates[genotypes[at][1]];
      if (one < 0 || other < 0) continue;
      double& cost = fewer.costs_of(sample)[fewer.genotype_of(one, other)];
      cost = std::min(cost, costs_of(sample)[at]);
    }
    for (std::size_t allele = 0; allele < alleles(); ++allele) {
      for (int strand = 0; strand < 2 && fates[allele] >= 0; ++strand)
        fewer.reads[sample * kept.size() + fates[allele]][strand] +=
            reads[sample * alleles() + allele][strand];
    }
  }
  return fewer;
}

std::vector<Variant::Sample> Genotyper::genotype(const Evidence& evidence) {
  const std::size_t alleles = evidence.alleles();
  const std::size_t genotypes = evidence.genotypes.size();
  likelihoods_.clear();
  std::vector<std::size_t> informed;
  for (std::size_t sample = 0; sample < evidence.samples(); ++sample) {
    const auto [least, most] = std::ranges::minmax(evidence.costs_of(sample));
    if (least == most) continue;
    informed.push_back(sample);
    for (const double cost : evidence.costs_of(sample))
      likelihoods_.push_back(maf::likelihood_of(cost - least));
  }
  copies_.assign(informed.size() * alleles, 0);
  totals_.assign(alleles, 0);
  std::vector<Variant::Sample> calls(evidence.samples());
  std::vector<double> urn(alleles);
  std::vector<double> chances(genotypes);
  std::vector<double> doubts(informed.size());
  for (int round = 0; round < (informed.size() > 1 ? 40 : 1); ++round) {
    const std::vector before = std::exchange(totals_, std::vector<double>(alleles));
    for (std::size_t at = 0; at < informed.size(); ++at) {
      double* const own = &copies_[at * alleles];
      for (std::size_t allele = 0; allele < alleles; ++allele)
        urn[allele] =
            evidence.priors[allele] + std::max(before[allele] - std::exchange(own[allele], 0), 0.0);
      for (std::size_t one = 0; one < genotypes; ++one) {
        const auto [low, high] = evidence.genotypes[one];
        const double second = evidence.ploidy == 1 ? 1
                              : low == high        ? urn[high] + 1
                                                   : 2 * urn[high];
        chances[one] = likelihoods_[at * genotypes + one] * urn[low] * second;
      }
      const double sum = std::accumulate(chances.begin(), chances.end(), 0.0);
      for (std::size_t one = 0; one < genotypes; ++one) {
        for (int side = 0; side < evidence.ploidy; ++side)
          own[evidence.genotypes[one][side]] += chances[one] / sum;
      }
      for (std::size_t allele = 0; allele < alleles; ++allele) totals_[allele] += own[allele];
      const auto best = std::ranges::max_element(chances);
      calls[informed[at]].genotype = evidence.genotypes[best - chances.begin()];
      doubts[at] = 1 - *best / sum;
    }
    if (std::ranges::equal(before, totals_, [](double old, double now) {
          return std::abs(old - now) <= 0.003 * old + 1e-4;
        }))
      break;
  }
  for (std::size_t at = 0; at < informed.size(); ++at)
    calls[informed[at]].quality =
        static_cast<int>(std::lround(-10 * std::log10(std::max(doubts[at], 1.3e-10))));
  for (std::size_t sample = 0; sample < calls.size(); ++sample)
    calls[sample].depth = evidence.depths[sample];
  return calls;
}

/// Under the neutral model, k copies of an allele have its prior divided by k.
double Genotyper::quality_of(const Evidence& evidence, std::span<const int> fates) {
  double log_odds = -HUGE_VAL;
  for (int allele = 1; allele < std::ssize(fates); ++allele) {
    if (fates[allele] < 0) continue;
    pair_.clear();
    pair_.add_site(evidence.samples(), [&](auto& people) {
      for (std::size_t sample = 0; sample < evidence.samples(); ++sample) {
        const std::span costs = evidence.costs_of(sample);
        const double both = costs[evidence.genotype_of(allele, allele)];
        evidence.ploidy == 1 ? people.add_haploid(costs[0], both)
                             : people.add(costs[0], costs[evidence.genotype_of(0, allele)], both);
      }
    });
    const maf::Site& site = pair_.sites.front();
    if (site.people == 0) continue;
    const maf::AlleleCounts counts = solver_.among_informed(
        pair_, site, totals_[allele] / (totals_[0] + totals_[allele]), evidence.ploidy);
    double sum = 0;
    for (std::size_t at = counts.first == 0 ? 1 : 0; at < counts.likelihoods.size(); ++at)
      sum += counts.likelihoods[at] / static_cast<double>(counts.first + at);
    if (sum > 0)
      log_odds = log_of_sum(log_odds, std::log(evidence.priors[allele] * sum) + counts.log_scale +
                                          site.cost_of_none * maf::nats_per_cost);
  }
  return log_of_sum(log_odds, 0) / maf::nats_per_cost;
}

std::optional<Variant> Genotyper::call(const Evidence& evidence, std::size_t position,
                                       std::span<const std::string> alleles) {
  Variant variant{.bases = {position, position + alleles[0].size()}, .samples = genotype(evidence)};
  std::vector<int> fates(alleles.size(), -1);
  fates[0] = 0;
  for (const Variant::Sample& sample : variant.samples) {
    for (const int allele : sample.genotype) fates[std::max(allele, 0)] = 0;
  }
  for (std::size_t allele = 0; allele < alleles.size(); ++allele) {
    if (fates[allele] < 0) continue;
    fates[allele] = static_cast<int>(variant.alleles.size());
    variant.alleles.push_back(alleles[allele]);
  }
  if (variant.alleles.size() == 1) return std::nullopt;
  variant.quality = quality_of(evidence, fates);
  if (variant.quality < 3) return std::nullopt;

  const Evidence kept = evidence.narrowed(fates);
  for (std::size_t sample = 0; sample < kept.samples(); ++sample) {
    for (int& allele : variant.samples[sample].genotype)
      allele = allele < 0 ? allele : fates[allele];
    const double least = std::ranges::min(kept.costs_of(sample));
    for (const double cost : kept.costs_of(sample))
      variant.costs.push_back(std::min<std::int64_t>(std::llround(cost - least), 1'000'000'000));
  }
  for (const auto [forward, reverse] : kept.reads)
    variant.allele_depths.push_back(forward + reverse);
  variant.mapping_quality = std::sqrt(static_cast<double>(kept.mapping.squares) /
                                      static_cast<double>(kept.mapping.reads));
  variant.strand_bias = strand_bias_of(kept, variant.samples);
  variant.is_doubtful = variant.quality < options_.min_quality;
  variant.is_biased = variant.strand_bias > max_strand_bias;
  return variant;
}
}  // namespace whorl::call
