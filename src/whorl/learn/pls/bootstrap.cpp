#include <fmt/format.h>

#include <numeric>
#include <unsupported/Eigen/SpecialFunctions>

#include "whorl/core/words.hpp"
#include "whorl/learn/pls/diagnosis.hpp"
#include "whorl/learn/pls/inference.hpp"
#include "whorl/learn/pls/trials.hpp"

namespace whorl::pls {
namespace {
double normal_share_below(double z) { return std::erfc(-z / std::sqrt(2.0)) / 2; }

/// Student's t.
double two_sided_p(double t, double freedom) {
  return Eigen::numext::betainc(freedom / 2, 0.5, freedom / (freedom + t * t));
}

void summarize(std::vector<double> values, const Options& options, Estimate& estimate) {
  if (values.size() < 2 || !std::isfinite(estimate.value)) return;
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  double below = 0;
  for (const double value : values) {
    squares += (value - mean) * (value - mean);
    below += value < estimate.value ? 1 : 0;
  }
  estimate.se = std::sqrt(squares / (count - 1));
  if (estimate.se < 1e-13) estimate.se = 0;  // Only rounding moves it.
  // HTMT is judged by the top of its interval, not against 0.
  if (estimate.se > 0 && estimate.kind != "htmt") {
    estimate.t = estimate.value / estimate.se;
    estimate.p = two_sided_p(estimate.t, count - 1);
  }
  const auto end_at = [&](double share) {
    if (options.interval == Interval::percentile) return quantile(values, share);
    const double bias = Eigen::numext::ndtri(std::clamp(below, 0.5, count - 0.5) / count);
    return quantile(values, normal_share_below(2 * bias + Eigen::numext::ndtri(share)));
  };
  estimate.ci_low = end_at((1 - options.confidence) / 2);
  estimate.ci_high = end_at((1 + options.confidence) / 2);
}
}  // namespace

void bootstrap(Population& population, std::span<Estimate> estimates, Sample& sample) {
  Study& study = population.study();
  const Options& options = study.options;
  const std::size_t constructs = study.model.with_scores().size();
  const auto count = static_cast<std::size_t>(options.bootstrap);
  const auto measure = [&](Bench& bench, std::span<double> values) {
    const auto next = std::ranges::copy(bench.assessment.values(bench.first), values.begin()).out;
    *next = options.consistent && !is_admissible(bench.first, bench.inverse) ? 1 : 0;
    mark_flips(population.fit(), bench.first, values.last(constructs));
  };
  const Outcomes outcomes = run_trials(population, options,
                                       {"bootstrap",
                                        "resample",
                                        {Draw::Kind::bootstrap},
                                        count,
                                        estimates.size() + 1 + constructs,
                                        measure});
  sample.dropped_resamples = count - outcomes.kept;
  sample.flipped_resamples =
      count_flips(population, outcomes.view(), "resample", "widens the intervals");
  if (const auto inadmissible = std::ranges::count(outcomes.column(estimates.size()), 1);
      inadmissible > 0) {
    study.warn(population.group(),
               fmt::format("the consistent solution is inadmissible in {} of {}; they are kept",
                           inadmissible, counted(outcomes.kept, "resample")));
  }
  study.context.threads().for_ranges(estimates.size(), 8, [&](Range places, std::size_t) {
    for (std::size_t place = places.begin; place < places.end; ++place)
      summarize(outcomes.column(place), options, estimates[place]);
  });
}
}  // namespace whorl::pls
