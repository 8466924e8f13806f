#include "whorl/core/words.hpp"
#include "whorl/learn/pls/diagnosis.hpp"
#include "whorl/learn/pls/inference.hpp"
#include "whorl/learn/pls/trials.hpp"

namespace whorl::pls {
namespace {
constexpr std::string_view compared_kinds[] = {
    "weight", "loading", "path", "total_effect", "indirect_effect", "specific_indirect_effect",
    "r2"};
constexpr std::string_view invariance_kinds[] = {"micom_correlation", "micom_mean",
                                                 "micom_variance"};

/// What is compared between two fits.
class Contrast {
 public:
  explicit Contrast(const Fit& pooled) : pooled_(pooled) {
    const Model& model = pooled.model();
    for (std::size_t place = 0; Estimate& estimate : Assessment(model).estimates(pooled)) {
      if (std::ranges::count(compared_kinds, estimate.kind) > 0) {
        places_.push_back(place);
        labels_.push_back({estimate.kind + "_difference", estimate.lhs, estimate.rhs});
      }
      ++place;
    }
    for (const Construct& construct : model.constructs) {
      if (construct.is_product()) continue;
      for (const std::string_view kind : invariance_kinds)
        labels_.push_back({std::string(kind), construct.name});
    }
  }

  [[nodiscard]] const std::vector<Estimate>& labels() const { return labels_; }

  /// `offsets` is the first's shift less the second's.
  void measure(const Fit& first, const Fit& second, std::span<const double> offsets,
               Assessment& assessment, std::span<double> values) const {
    const std::span firsts = assessment.values(first);
    for (std::size_t at = 0; at < places_.size(); ++at) values[at] = firsts[places_[at]];
    const std::span seconds = assessment.values(second);
    for (std::size_t at = 0; at < places_.size(); ++at) values[at] -= seconds[places_[at]];
    for (std::size_t at = places_.size(), construct = 0; at < values.size(); at += 3, ++construct) {
      const auto in_pooled = [&](const Fit& one, const Fit& other) {
        return between(one, other, construct, [&](std::size_t row, std::size_t column) {
          return pooled_.variable_correlations().row(row)[column];
        });
      };
      const auto variance_in = [&](const Fit& group) {
        return between(pooled_, pooled_, construct, [&](std::size_t row, std::size_t column) {
          return group.moments().covariance(row, column) /
                 (pooled_.deviation(row) * pooled_.deviation(column));
        });
      };
      values[at] =
          in_pooled(first, second) / std::sqrt(in_pooled(first, first) * in_pooled(second, second));
      values[at + 1] = 0;
      pooled_.for_columns(construct, [&](std::size_t column, double weight) {
        values[at + 1] +=
            weight / pooled_.deviation(column) *
            (offsets[column] + first.moments().mean(column) - second.moments().mean(column));
      });
      values[at + 2] = std::log(variance_in(first) / variance_in(second));
    }
  }

 private:
  /// The covariance of two fits' scores for a construct, given that of each two columns.
  template <class Covariance>
  static double between(const Fit& one, const Fit& other, std::size_t construct,
                        const Covariance& covariance) {
    double sum = 0;
    one.for_columns(construct, [&](std::size_t row, double left) {
      other.for_columns(construct, [&](std::size_t column, double right) {
        sum += left * right * covariance(row, column);
      });
    });
    return sum;
  }

  const Fit& pooled_;
  Indices places_;
  std::vector<Estimate> labels_;
};

void test(std::vector<double> by_chance, double confidence, Estimate& estimate) {
  if (!std::isfinite(estimate.value)) return;
  // Only a low correlation speaks against invariance.
  const bool is_one_sided = estimate.kind == invariance_kinds[0];
  const auto extremity = [&](double value) { return is_one_sided ? -value : std::abs(value); };
  const auto as_extreme = std::ranges::count_if(by_chance, [&](double value) {
    return extremity(value) >= extremity(estimate.value) - 1e-12;
  });
  estimate.p = static_cast<double>(as_extreme + 1) / static_cast<double>(by_chance.size() + 1);
  estimate.null_low = quantile(by_chance, (1 - confidence) / (is_one_sided ? 1 : 2));
  estimate.null_high = is_one_sided ? 1 : quantile(by_chance, (1 + confidence) / 2);
}
}  // namespace

std::vector<Estimate> compare(Population& both, const Population& first, const Population& second) {
  Study& study = both.study();
  const Contrast contrast(both.fit());
  std::vector<Estimate> estimates = contrast.labels();
  std::vector<double> offsets(study.model.columns.size());
  std::ranges::transform(first.survey().shift, second.survey().shift, offsets.begin(),
                         std::minus{});
  std::vector<double> observed(estimates.size());
  Assessment assessment(study.model);
  contrast.measure(first.fit(), second.fit(), offsets, assessment, observed);

  std::ranges::fill(offsets, 0);
  const auto measure = [&](Bench& bench, std::span<double> values) {
    contrast.measure(bench.first, bench.second, offsets, bench.assessment,
                     values.first(estimates.size()));
    mark_flips(both.fit(), bench.first, values.subspan(estimates.size()));
    mark_flips(both.fit(), bench.second, values.subspan(estimates.size()));
  };
  const Outcomes outcomes =
      run_trials(both, study.options,
                 {"comparison",
                  "permutation",
                  {.kind = Draw::Kind::permutation, .count = first.survey().rows},
                  static_cast<std::size_t>(study.options.permutations),
                  estimates.size() + study.model.with_scores().size(),
                  measure});
  count_flips(both, outcomes.view(), "permutation", "weakens the tests");
  study.context.threads().for_each(estimates.size(), [&](std::size_t place, std::size_t) {
    estimates[place].value = observed[place];
    test(outcomes.column(place), study.options.confidence, estimates[place]);
  });
  for (const Estimate& estimate : estimates) {
    if (estimate.kind != invariance_kinds[0] || estimate.value >= 0) continue;
    study.warn(both.group(), shown(estimate.lhs) +
                                 " points opposite ways in the two groups, so its paths can't be "
                                 "compared; name an indicator with --dominant");
  }
  return estimates;
}
}  // namespace whorl::pls
