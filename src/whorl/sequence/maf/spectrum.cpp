#include "whorl/sequence/maf/spectrum.hpp"

#include <cmath>
#include <numeric>

#include "whorl/sequence/maf/solver.hpp"

namespace whorl::maf {
namespace {
/// Sums of blocks are whole numbers of this, which leaves room for 2^35 sites.
constexpr double sum_unit = 0x1p-28;
constexpr double log_unit = 0x1p-22;
constexpr std::size_t most_steps = 600;

/// SQUAREM's leap from two steps, cut back until no share is negative.
std::vector<double> leap(std::span<const double> start, std::span<const double> first,
                         std::span<const double> second, double longest) {
  double moved = 0;
  double turned = 0;
  for (std::size_t at = 0; at < start.size(); ++at) {
    moved += std::pow(first[at] - start[at], 2);
    turned += std::pow(second[at] - 2 * first[at] + start[at], 2);
  }
  const double length = turned > 0 ? std::clamp(std::sqrt(moved / turned), 1.0, longest) : 1;
  std::vector<double> shares(start.size());
  for (std::size_t at = 0; at < start.size(); ++at) {
    shares[at] = std::max(start[at] + 2 * length * (first[at] - start[at]) +
                              length * length * (second[at] - 2 * first[at] + start[at]),
                          second[at] / 10);
  }
  for (const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
       double& share : shares)
    share /= sum;
  return shares;
}
}  // namespace

void append(const AlleleCounts& counts, std::size_t chromosomes, bool is_folded, Bands& bands) {
  const auto bin_of = [&](std::size_t copies) {
    return is_folded ? std::min(copies, chromosomes - copies) : copies;
  };
  const Range own{counts.first, counts.first + counts.likelihoods.size()};
  const std::size_t first = std::min(bin_of(own.begin), bin_of(own.end - 1));
  const std::size_t last = is_folded && own.contains(chromosomes / 2)
                               ? chromosomes / 2
                               : std::max(bin_of(own.begin), bin_of(own.end - 1));
  bands.push_back(static_cast<float>(first));
  bands.push_back(static_cast<float>(last + 1 - first));
  const std::size_t start = bands.size();
  bands.resize(start + last + 1 - first);
  for (std::size_t copies = own.begin; copies < own.end; ++copies) {
    const double share = is_folded && 2 * copies != chromosomes ? 0.5 : 1;
    bands[start + bin_of(copies) - first] +=
        static_cast<float>(share * counts.likelihoods[copies - own.begin]);
  }
}

void SpectrumFitter::add(std::span<const float> block) {
  if (block.empty()) return;
  bands_.append(block);
  ends_.push_back(bands_.size());
}

SpectrumFitter::Step SpectrumFitter::improve(std::span<const double> shares) {
  // The last is the log of the likelihood.
  std::vector totals(context_.threads().count(), std::vector<std::int64_t>(counts_ + 1));
  context_.threads().for_each(ends_.size(), [&](std::size_t block, std::size_t thread) {
    std::vector<double> weights(counts_);
    const std::span bands(&bands_[block == 0 ? 0 : ends_[block - 1]],
                          bands_.begin() + ends_[block]);
    totals[thread][counts_] +=
        std::llround(add_weights(bands, shares.data(), weights.data()).log() / log_unit);
    // Rounding up keeps a share from being stuck at 0.
    for (std::size_t count = 0; count < counts_; ++count)
      totals[thread][count] +=
          static_cast<std::int64_t>(weights[count] * shares[count] / sum_unit) +
          (weights[count] > 0 ? 1 : 0);
  });
  std::vector<std::int64_t>& sums = totals.front();
  for (const auto& own : std::span(totals).subspan(1))
    std::ranges::transform(sums, own, sums.begin(), std::plus());
  context_.cluster().allreduce_each(std::span(sums), Sum{});
  Step step{{sums.begin(), sums.end() - 1}, static_cast<double>(sums.back()) * log_unit};
  const double sum = std::accumulate(step.shares.begin(), step.shares.end(), 0.0);
  for (double& share : step.shares) share /= std::max(sum, 1.0);
  step.sites = std::round(sum * sum_unit);
  context_.stop_if_asked();
  return step;
}

void SpectrumFitter::fit(Summary& summary) {
  std::vector shares(counts_, 1 / static_cast<double>(counts_));
  std::size_t steps = 0;
  double longest_leap = 4;
  double sites = 0;
  bool is_done = false;
  const auto kept =
      context_.checkpoint().keep("spectrum", shares, steps, longest_leap, sites, is_done);
  while (!is_done) {
    const Step first = improve(shares);
    const Step second = improve(first.shares);
    const Step far = improve(leap(shares, first.shares, second.shares, longest_leap));
    const bool has_landed = far.log_likelihood >= second.log_likelihood;
    longest_leap = has_landed ? 2 * longest_leap : std::max(longest_leap / 4, 2.0);
    shares = has_landed ? far.shares : second.shares;
    steps += 3;
    sites = first.sites;
    // A gain of 1 would be about one standard error.
    is_done = steps >= most_steps ||
              (std::max(far.log_likelihood, second.log_likelihood) - first.log_likelihood < 1e-4 &&
               (has_landed || longest_leap == 2));
    context_.checkpoint().count_work();
    context_.report(
        {"fitting the spectrum", "steps", static_cast<double>(steps), most_steps, true});
  }
  for (double& share : shares) share *= sites;
  summary.spectrum = std::move(shares);
  summary.spectrum_steps = steps;
}
}  // namespace whorl::maf
