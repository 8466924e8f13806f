#include "whorl/sequence/maf/allele_counts.hpp"

#include <utility>

#include "whorl/sequence/maf/solver.hpp"

namespace whorl::maf {
namespace {
constexpr double negligible = 1e-9;

/// Makes the highest 1, and drops the negligible ends.
void normalise(AlleleCounts& counts) {
  std::vector<double>& values = counts.likelihoods;
  const double highest = std::ranges::max(values);
  for (double& value : values) value /= highest;
  counts.log_scale += std::log(highest);
  while (values.back() < negligible) values.pop_back();
  const auto first = std::ranges::find_if(values, [](double value) { return value >= negligible; });
  counts.first += first - values.begin();
  values.erase(values.begin(), first);
}
}  // namespace

void AlleleCounts::add(const AlleleCounts& other) {
  if (likelihoods.empty()) {
    *this = other;
    return;
  }
  AlleleCounts sum{std::min(first, other.first), {}, std::max(log_scale, other.log_scale)};
  sum.likelihoods.resize(
      std::max(first + likelihoods.size(), other.first + other.likelihoods.size()) - sum.first);
  for (const AlleleCounts* const part : {&std::as_const(*this), &other}) {
    const double scale = std::exp(part->log_scale - sum.log_scale);
    for (std::size_t at = 0; at < part->likelihoods.size(); ++at)
      sum.likelihoods[part->first - sum.first + at] += scale * part->likelihoods[at];
  }
  normalise(sum);
  *this = std::move(sum);
}

double CountSolver::log_of_choices(std::size_t among, std::size_t chosen) {
  while (log_factorials_.size() <= among)
    log_factorials_.push_back(log_factorials_.back() +
                              std::log(static_cast<double>(log_factorials_.size())));
  return log_factorials_[among] - log_factorials_[chosen] - log_factorials_[among - chosen];
}

// Each person's polynomial is that of their genotype's chances at the frequency. So each partial
// product is a distribution, whose tails are what the whole can do without, in any order of people.
AlleleCounts CountSolver::within_band(const Batch& batch, const Site& site, double frequency,
                                      int ploidy, double least, bool must_do) {
  const std::size_t chromosomes = ploidy * site.people;
  const double rest = 1 - frequency;
  for (std::vector<double>& terms : terms_)
    terms.resize(std::max(terms.size(), 2 * site.people + 8));
  Range band{0, 1};
  terms_[0][2] = 1;
  Product scale;
  for (std::size_t person = 0; person < site.people; ++person) {
    const auto own = [&](int copies) { return batch.columns[copies][site.first + person]; };
    std::array factor = ploidy == 1
                            ? std::array{own(0) * rest, own(2) * frequency, 0.0}
                            : std::array{own(0) * rest * rest, 2 * own(1) * rest * frequency,
                                         own(2) * frequency * frequency};
    const double sum = factor[0] + factor[1] + factor[2];
    scale = scale.with({sum, 0});
    for (const double inverse = 1 / sum; double& term : factor) term *= inverse;
    double* const from = &terms_[person % 2][2];
    double* const to = &terms_[1 - person % 2][2];
    std::fill_n(from + band.begin - 2, 2, 0);
    std::fill_n(from + band.end, 2, 0);
    multiply({from + band.begin, band.size()}, factor, to + band.begin);
    band.end += ploidy;
    while (to[band.begin] < least) ++band.begin;
    while (to[band.end - 1] < least) --band.end;
  }

  const double* const terms = &terms_[site.people % 2][2];
  AlleleCounts counts{band.begin, std::vector<double>(band.size())};
  for (std::size_t copies = band.begin; copies < band.end; ++copies) {
    counts.likelihoods[copies - band.begin] =
        std::log(terms[copies]) - log_of_choices(chromosomes, copies) -
        static_cast<double>(copies) * std::log(frequency) -
        static_cast<double>(chromosomes - copies) * std::log(rest);
  }
  const double highest = std::ranges::max(counts.likelihoods);
  counts.log_scale = highest + scale.log();
  for (std::size_t copies = band.begin; copies < band.end; ++copies) {
    double& value = counts.likelihoods[copies - band.begin];
    value = std::exp(value - highest);
    // A term so near the cut lacks some of its parts.
    if (!must_do && value >= negligible && terms[copies] < 1e8 * least) return {};
  }
  normalise(counts);
  return counts;
}

AlleleCounts CountSolver::among_informed(const Batch& batch, const Site& site, double frequency,
                                         int ploidy) {
  const double margin = 0.25 / static_cast<double>(site.people);
  frequency = std::clamp(frequency, margin, 1 - margin);
  // Rare alleles have short bands with long tails.
  const bool is_rare = std::min(frequency, 1 - frequency) < 100 * margin;
  const AlleleCounts counts =
      within_band(batch, site, frequency, ploidy, is_rare ? 1e-100 : 1e-36, false);
  return !counts.likelihoods.empty() ? counts
                                     : within_band(batch, site, frequency, ploidy, 1e-290, true);
}

AlleleCounts CountSolver::widened(const AlleleCounts& counts, std::size_t seen, std::size_t all) {
  if (seen == all) return counts;
  const std::size_t unseen = all - seen;
  AlleleCounts wide{counts.first, std::vector<double>(counts.likelihoods.size() + unseen),
                    counts.log_scale};
  const auto real = [](std::size_t count) { return static_cast<double>(count); };
  for (std::size_t at = 0; at < counts.likelihoods.size(); ++at) {
    // The hypergeometric chance of so many `copies` among the seen, with `more` among the rest.
    const std::size_t copies = counts.first + at;
    const std::size_t likeliest = unseen * copies / seen;
    const double peak = counts.likelihoods[at] *
                        std::exp(log_of_choices(seen, copies) + log_of_choices(unseen, likeliest) -
                                 log_of_choices(all, copies + likeliest));
    const auto rise_after = [&](std::size_t more) {
      return real(unseen - more) * real(copies + more + 1) /
             (real(more + 1) * real(all - copies - more));
    };
    double chance = peak;
    for (std::size_t more = likeliest; more <= unseen && chance > negligible / 1000; ++more) {
      wide.likelihoods[at + more] += chance;
      if (more < unseen) chance *= rise_after(more);
    }
    chance = peak;
    for (std::size_t more = likeliest; more > 0 && chance > negligible / 1000; --more)
      wide.likelihoods[at + more - 1] += chance /= rise_after(more - 1);
  }
  normalise(wide);
  return wide;
}
}  // namespace whorl::maf
