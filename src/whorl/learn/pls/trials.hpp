#pragma once
#include "whorl/learn/pls/assessment.hpp"
#include "whorl/learn/pls/population.hpp"

namespace whorl::pls {
/// One thread's means of measuring a trial.
struct Bench {
  Bench(const Model& model, const Options& options, const Layout& layout)
      : first(model, options, layout), second(model, options, layout), assessment(model) {}

  Fit first;
  /// Of the other group of a permutation. For a fold it has only the held-out rows' moments.
  Fit second;
  Assessment assessment;
  Inverse inverse;
  std::vector<double> scratch;
};

/// Resamples, permutations or folds.
struct Trials {
  std::string_view phase;
  std::string_view noun;
  Draw draw;  ///< Its key and rows are set by run_trials.
  std::size_t count = 0;
  std::size_t values = 0;  ///< That each gives.
  /// Its values are 0 at first.
  std::function<void(Bench&, std::span<double>)> measure;
};

/// The values of the trials that could be fitted, in their order.
struct Outcomes {
  [[nodiscard]] MatrixView<const double> view() const {
    return {cells.data(), kept, cells.size() / kept};
  }
  /// Those of one place that are finite.
  [[nodiscard]] std::vector<double> column(std::size_t place) const;

  std::vector<double> cells;
  std::size_t kept = 0;
};

/// Collective, and part of the run's checkpoint. Warns of the trials that it drops, and throws
/// InputError if they are more than half.
[[nodiscard]] Outcomes run_trials(Population& population, const Options& options,
                                  const Trials& trials);

/// R's type 7. It reorders `values`.
[[nodiscard]] double quantile(std::span<double> values, double share);
}  // namespace whorl::pls
