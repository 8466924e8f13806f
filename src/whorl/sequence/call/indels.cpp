#include <cmath>
#include <set>

#include "whorl/sequence/call/findings.hpp"
#include "whorl/sequence/call/haplotypes.hpp"

namespace whorl::call {
namespace {
/// What a read, or two mates, say about the haplotypes.
struct Vote {
  std::uint32_t name;
  std::uint8_t mate;
  std::uint8_t strand;
  std::uint8_t best;
  std::uint8_t lead;  ///< Over the next best.
  std::array<std::uint8_t, max_haplotypes> costs;
};

/// Makes one of each two mates: the surer if they agree, or else what is left of it.
void join_mates(List<Vote>& votes) {
  std::ranges::sort(votes, {}, [](const Vote& one) {
    return std::tie(one.name, one.mate, one.costs, one.strand);
  });
  std::size_t kept = 0;
  for (std::size_t at = 0; at < votes.size(); ++at) {
    Vote vote = votes[at];
    if (at + 1 < votes.size() && vote.mate == Sighting::first &&
        votes[at + 1].mate == Sighting::second && votes[at + 1].name == vote.name) {
      ++at;
      for (std::size_t one = 0; one < max_haplotypes; ++one)
        vote.costs[one] = std::max(vote.costs[one], votes[at].costs[one]);
    }
    votes[kept++] = vote;
  }
  votes.shorten(kept);
}

void add_votes(List<Vote>& votes, std::size_t sample, Evidence& evidence) {
  const std::size_t haplotypes = evidence.alleles();
  join_mates(votes);
  for (Vote& vote : votes) {
    const std::span costs = std::span(vote.costs).first(haplotypes);
    vote.best = static_cast<std::uint8_t>(std::ranges::min_element(costs) - costs.begin());
    vote.lead = UINT8_MAX;
    for (const std::uint8_t least = costs[vote.best]; std::uint8_t& cost : costs) {
      cost -= least;
      if (&cost != &costs[vote.best]) vote.lead = std::min(vote.lead, cost);
    }
  }
  std::ranges::sort(votes, std::greater(), [](const Vote& one) {
    return std::tie(one.best, one.strand, one.lead, one.costs);
  });
  std::array<std::array<int, 2>, max_haplotypes> ranks{};
  std::array<double, max_haplotypes> chances{};
  for (const Vote& vote : votes) {
    const int rank = ranks[vote.best][vote.strand]++;
    for (std::size_t one = 0; one < haplotypes; ++one)
      chances[one] = maf::likelihood_of(damped(vote.costs[one], rank));
    for (std::size_t at = 0; at < evidence.genotypes.size(); ++at) {
      const auto [low, high] = evidence.genotypes[at];
      evidence.costs_of(sample)[at] -= 10 * std::log10((chances[low] + chances[high]) / 2);
    }
    if (vote.lead >= 3) ++evidence.reads[sample * haplotypes + vote.best][vote.strand];
  }
  evidence.depths[sample] = static_cast<std::int64_t>(votes.size());
}

/// The reference's bases, and what each of some gaps at one position makes of them. They begin with
/// the base before, unless the contig has none.
std::vector<std::string> spelt(const Pile& pile, std::span<const Gap> gaps) {
  const std::int64_t position = gaps.front().position;
  const std::int64_t begin = std::max<std::int64_t>(position - 1, 0);
  std::string reference;
  for (std::int64_t at = begin; at <= begin + std::ranges::max(gaps, {}, &Gap::deleted).deleted;
       ++at)
    reference += sequence::letter_names[pile.letter(at)];
  std::vector<std::string> alleles{reference};
  for (const Gap& gap : gaps) {
    std::string inserted;
    for (const std::uint8_t letter : gap.inserted) inserted += sequence::letter_names[letter];
    alleles.emplace_back(reference).replace(position - begin, gap.deleted, inserted);
  }
  return alleles;
}

std::size_t anchor_of(std::int64_t position) { return std::max<std::int64_t>(position - 1, 0); }

double prior_of(const Pile& pile, const Findings& findings, const Locus::Haplotype& gaps) {
  // Indels come in clusters, so a further one is less of a surprise than the first.
  constexpr double least_for_further = 0.01;
  double prior = 1;
  for (const Gap& gap : gaps) {
    const std::vector alleles = spelt(pile, {&gap, 1});
    const double own =
        findings.prior_of(anchor_of(gap.position), alleles[0], alleles[1],
                          std::min(findings.options.indel_heterozygosity * gap.fragility(), 0.1));
    prior = std::min(prior, own) * std::max({prior, own, least_for_further});
  }
  return prior;
}

/// One for each position at which a haplotype that is `called` has a gap.
void add_records(const Pile& pile, const Locus& locus, unsigned called, const Evidence& evidence,
                 Findings& findings) {
  std::map<std::int64_t, std::set<Gap>> by_position;
  for (std::size_t one = 0; one < locus.haplotypes.size(); ++one) {
    if ((called >> one & 1) == 0) continue;
    for (const Gap& gap : locus.haplotypes[one]) by_position[gap.position].insert(gap);
  }
  for (const auto& [position, set] : by_position) {
    const std::vector<Gap> gaps(set.begin(), set.end());
    std::vector<int> fates(locus.haplotypes.size(), -1);
    for (std::size_t one = 0; one < fates.size(); ++one) {
      if (one > 0 && (called >> one & 1) == 0) continue;
      const auto found = std::ranges::find_first_of(gaps, locus.haplotypes[one]);
      fates[one] = found == gaps.end() ? 0 : static_cast<int>(found - gaps.begin()) + 1;
    }
    findings.judge(evidence.narrowed(fates), anchor_of(position), spelt(pile, gaps));
  }
}

Evidence weigh(const Pile& pile, const Locus& locus, const Findings& findings,
               List<Fit>& explained) {
  std::vector<double> priors;
  priors.reserve(locus.haplotypes.size());
  for (const Locus::Haplotype& gaps : locus.haplotypes)
    priors.push_back(prior_of(pile, findings, gaps));
  Evidence evidence(std::move(priors), pile.samples(), findings.options.ploidy);
  HaplotypeFitter fitter(pile, locus);
  List<Vote> votes(pile.memory());
  const Range bases{anchor_of(locus.begin), static_cast<std::size_t>(locus.end + 1)};
  for (std::size_t sample = 0; sample < pile.samples(); ++sample) {
    votes.shorten(0);
    pile.for_reads(sample, bases, [&](PackedRead& read) {
      const Fit fit = fitter.fit(read);
      if (fit.begin == fit.end) return;
      if (fit.explained_by != 0) explained.push_back(fit);
      evidence.mapping.add(read);
      votes.push_back(
          {read.name, static_cast<std::uint8_t>(read.flags / PackedRead::first_mate & 3),
           static_cast<std::uint8_t>(read.flags & PackedRead::reverse), 0, 0, fit.costs});
    });
    add_votes(votes, sample, evidence);
  }
  return evidence;
}
}  // namespace

void call_indels(const Pile& pile, Findings& findings) {
  List<Fit> misaligned(pile.memory());
  List<Fit> explained(pile.memory());
  for (const Locus& locus : find_loci(pile)) {
    explained.shorten(0);
    const Evidence evidence = weigh(pile, locus, findings, explained);
    unsigned called = 0;
    for (const Variant::Sample& sample : findings.genotyper.genotype(evidence)) {
      for (const int haplotype : sample.genotype) called |= haplotype > 0 ? 1 << haplotype : 0;
    }
    if (called == 0) findings.doubt(evidence, anchor_of(locus.begin));
    add_records(pile, locus, called, evidence, findings);
    for (const Fit& fit : explained) {
      if ((fit.explained_by & called) != 0) misaligned.push_back(fit);
    }
  }
  for (const Fit& fit : misaligned) {
    fit.read->for_mismatches([&](std::int64_t /*position*/, int offset, unsigned /*letter*/) {
      if (Range{fit.begin, fit.end}.contains(offset)) fit.read->strike_out(offset);
    });
    pile.memory().relax();
  }
}
}  // namespace whorl::call
