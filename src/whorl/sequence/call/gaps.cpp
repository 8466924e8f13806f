#include "whorl/sequence/call/gaps.hpp"

#include <cmath>

#include "whorl/sequence/call/read_gaps.hpp"

namespace whorl::call {
namespace {
/// Roughly the length of a run of one base that slips as often.
double slipperiness(const Gap& gap) {
  const auto bases = static_cast<double>(gap.reach - gap.position);
  const double copies = bases / gap.unit;
  return copies < 2 ? 0 : copies + (bases - copies) / 4;
}

/// Those that some sample has too often for errors, or several shallow ones have.
std::vector<Gap> find_candidates(const Pile& pile) {
  const std::size_t votes_needed = 2 + pile.samples() / 500;
  std::map<Gap, std::size_t> votes;
  std::vector<std::int32_t> depths;
  for (std::size_t sample = 0; sample < pile.samples(); ++sample) {
    std::map<Gap, std::int64_t> seen;
    pile.for_reads(sample, pile.loaded(), [&](const PackedRead& read) {
      for (Gap& gap : gaps_of(pile, read)) ++seen[std::move(gap)];
    });
    if (!seen.empty()) pile.count_depths(sample, 1, depths);
    for (const auto& [gap, reads] : seen) {
      const std::int64_t before = gap.position - 1 - static_cast<std::int64_t>(pile.loaded().begin);
      const std::int64_t depth = depths[std::max<std::int64_t>(before, 0)];
      if (reads == 1 ? depth <= 6 : 25 * reads >= depth)
        votes[gap] += reads >= 4 ? votes_needed : reads;
    }
  }
  std::vector<Gap> candidates;
  for (const auto& [gap, count] : votes) {
    if (count >= votes_needed) candidates.push_back(gap);
  }
  return candidates;
}

/// The commonest sets of the `candidates` among the reads.
void add_haplotypes(const Pile& pile, std::span<const Gap> candidates, Locus& locus) {
  std::map<Locus::Haplotype, std::size_t> seen;
  for (const Gap& gap : candidates) seen[{gap}] = 0;
  const Range bases{static_cast<std::size_t>(locus.begin), static_cast<std::size_t>(locus.end + 1)};
  for (std::size_t sample = 0; sample < pile.samples() && candidates.size() > 1; ++sample) {
    pile.for_reads(sample, bases, [&](const PackedRead& read) {
      Locus::Haplotype own;
      for (Gap& gap : gaps_of(pile, read)) {
        if (std::ranges::binary_search(candidates, gap) &&
            (own.empty() || gap.position > own.back().position + own.back().deleted))
          own.push_back(std::move(gap));
      }
      if (!own.empty()) ++seen[own];
    });
  }
  std::vector<std::pair<std::size_t, Locus::Haplotype>> ranked;
  for (const auto& [haplotype, reads] : seen) ranked.emplace_back(SIZE_MAX - reads, haplotype);
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), max_haplotypes - 1));
  locus.haplotypes.emplace_back();
  for (auto& [rank, haplotype] : ranked) locus.haplotypes.push_back(std::move(haplotype));
}
}  // namespace

double Gap::error_cost() const { return std::clamp(50 - 2.2 * slipperiness(*this), 12.0, 45.0); }

double Gap::fragility() const { return std::clamp(std::exp2(slipperiness(*this) - 3), 1.0, 300.0); }

std::vector<Locus> find_loci(const Pile& pile) {
  constexpr std::int64_t longest_chain = 150;
  const std::vector candidates = find_candidates(pile);
  std::vector<Locus> loci;
  for (auto first = candidates.begin(); first != candidates.end();) {
    Locus& locus = loci.emplace_back(Locus{first->position, first->reach});
    auto last = first;
    for (; last != candidates.end() &&
           last->position <= locus.end + (locus.end - locus.begin < longest_chain ? near_bases : 0);
         ++last)
      locus.end = std::max(locus.end, last->reach);
    add_haplotypes(pile, {std::exchange(first, last), last}, locus);
  }
  return loci;
}
}  // namespace whorl::call
