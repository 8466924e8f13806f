#include <fmt/format.h>

#include <numeric>

#include "whorl/learn/pls/inference.hpp"
#include "whorl/learn/pls/trials.hpp"

namespace whorl::pls {
namespace {
/// An outcome, and the columns of its direct antecedents.
struct Target {
  std::size_t construct = 0;
  Indices antecedents;
};

/// Squared errors over a fold's held-out rows.
enum Errors : std::uint8_t { of_pls, of_mean, of_regression, error_kinds };

std::vector<Target> targets_of(const Model& model) {
  std::vector<Target> targets;
  for (const std::size_t outcome : model.order) {
    Indices columns;
    for (const std::size_t predictor : model.constructs[outcome].predictors) {
      for (const std::size_t column : model.constructs[predictor].columns) {
        if (std::ranges::count(columns, column) == 0) columns.push_back(column);
      }
    }
    if (!columns.empty()) targets.push_back({outcome, columns});
  }
  return targets;
}

/// A prediction is linear in the row, so its errors follow from the held-out rows' moments.
void measure(Bench& bench, const Target& target, std::span<double> errors) {
  const Fit& fit = bench.first;
  const Model& model = fit.model();
  const std::size_t variables = model.columns.size() + model.products.size();
  bench.scratch.assign(4 * variables, 0);
  const MatrixView rows(bench.scratch.data(), 4, variables);
  const std::span score = rows.row(0);
  const std::span residual = rows.row(1);
  const auto squared_error = [&](std::size_t column) {
    residual[column] -= 1;
    double sum = 0;
    for (std::size_t one = 0; one < variables; ++one) {
      for (std::size_t other = 0; residual[one] != 0 && other < variables; ++other) {
        if (residual[other] == 0) continue;
        sum += residual[one] * residual[other] *
               bench.second.moments().scatter_about(fit.moments(), one, other) /
               (fit.deviation(one) * fit.deviation(other));
      }
    }
    std::ranges::fill(residual, 0);
    return sum * fit.deviation(column) * fit.deviation(column);
  };
  const Construct& outcome = model.constructs[target.construct];
  for (const std::size_t predictor : outcome.predictors) {
    fit.for_columns(
        predictor, [&](std::size_t variable, double weight) { score[variable] += weight; },
        fit.paths().row(target.construct)[predictor]);
  }
  bench.inverse.invert(fit.variable_correlations(), target.antecedents);
  for (const std::size_t column : outcome.columns) {
    for (std::size_t at = 0; at < variables; ++at)
      residual[at] = score[at] * fit.cross_loading(target.construct, column);
    errors[of_pls] = squared_error(column);
    errors[of_mean] = squared_error(column);
    for (std::size_t at = 0; at < target.antecedents.size(); ++at) {
      rows.row(2)[at] = fit.variable_correlations().row(column)[target.antecedents[at]];
    }
    bench.inverse.solve(rows.row(2), rows.row(3));
    for (std::size_t at = 0; at < target.antecedents.size(); ++at)
      residual[target.antecedents[at]] = rows.row(3)[at];
    errors[of_regression] = squared_error(column);
    errors = errors.subspan(error_kinds);
  }
}
}  // namespace

std::vector<Estimate> cross_validate(Population& population) {
  Study& study = population.study();
  const Model& model = study.model;
  const auto folds = static_cast<std::size_t>(study.options.predict_folds);
  if (folds > population.survey().rows) {
    study.refuse(population.group(),
                 fmt::format("{} rows can't make {} folds", population.survey().rows, folds));
  }
  // It is the scores that predict, not the factors behind them.
  Options options = study.options;
  options.consistent = false;
  const std::vector<Target> targets = targets_of(model);
  std::size_t values = 1;
  for (const Target& target : targets)
    values += error_kinds * model.constructs[target.construct].columns.size();
  const auto measure_all = [&](Bench& bench, std::span<double> errors) {
    errors.back() = bench.second.moments().rows();
    for (const Target& target : targets) {
      measure(bench, target, errors);
      errors = errors.subspan(error_kinds * model.constructs[target.construct].columns.size());
    }
  };
  const Outcomes outcomes = run_trials(population, options,
                                       {"cross-validation",
                                        "fold",
                                        {.kind = Draw::Kind::folds, .count = folds},
                                        folds,
                                        values,
                                        measure_all});
  const auto total = [&](std::size_t place) {
    const std::vector<double> terms = outcomes.column(place);
    return std::max(std::accumulate(terms.begin(), terms.end(), 0.0), 0.0);
  };
  const double rows = total(values - 1);
  std::vector<Estimate> estimates;
  for (std::size_t first = 0; const Target& target : targets) {
    const Construct& outcome = model.constructs[target.construct];
    for (const std::size_t column : outcome.columns) {
      const auto add = [&](const char* kind, double value) {
        estimates.push_back({kind, outcome.name, model.columns[column], value});
      };
      add("predict_rmse", std::sqrt(total(first + of_pls) / rows));
      add("predict_q2", 1 - total(first + of_pls) / total(first + of_mean));
      add("predict_lm_rmse", std::sqrt(total(first + of_regression) / rows));
      first += error_kinds;
    }
  }
  return estimates;
}
}  // namespace whorl::pls
