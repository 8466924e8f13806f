#include "whorl/learn/pls/pls.hpp"

#include <fmt/format.h>

#include <deque>
#include <numeric>

#include "whorl/core/simd.hpp"
#include "whorl/core/words.hpp"
#include "whorl/learn/pls/assessment.hpp"
#include "whorl/learn/pls/diagnosis.hpp"
#include "whorl/learn/pls/groups.hpp"
#include "whorl/learn/pls/inference.hpp"
#include "whorl/learn/pls/options.hpp"

namespace whorl::pls {
namespace {
constexpr std::size_t head_rows = 256;
constexpr std::size_t max_compared_groups = 16;

Study begin_study(Context& context, const Model& model, const Options& options,
                  std::string table_name) {
  check(options, model);
  const bool takes_many_fits = options.bootstrap > 0 || options.predict_folds > 0 ||
                               (options.by_group && options.permutations > 0);
  if (context.checkpoint().is_on() && !takes_many_fits) {
    throw UsageError(
        "a checkpoint saves resamples, permutations and folds, and this run has none; recognising "
        "the data would take as long as fitting it again");
  }
  Study study{context, model, options, std::move(table_name)};
  if (model.has_too_many_chains) {
    study.warn("", fmt::format(
                       "the model has more than {} specific indirect effects, so they are left out",
                       Model::max_chains));
  }
  if (options.consistent && model.stages.size() > 1) {
    study.warn("",
               "consistent PLS takes the scores that go into a second stage as free of error, so "
               "the paths of products and "
               "higher-order constructs are corrected only in part");
  }
  return study;
}

void publish(Study& study, std::vector<Estimate> estimates, const std::string& group) {
  for (Estimate& estimate : estimates) {
    estimate.group = group;
    study.result.estimates.push_back(std::move(estimate));
  }
}

void analyse(Population& population) {
  Study& study = population.study();
  const Survey& survey = population.survey();
  population.estimate();
  diagnose_fit(study, population.group(), population.fit());
  Sample sample{population.group(), survey.rows, survey.dropped_rows,
                std::reduce(survey.gaps.begin(), survey.gaps.end()), population.fit().iterations()};
  auto estimates = Assessment(study.model).estimates(population.fit());
  std::vector<Estimate> predictions;
  if (study.options.predict_folds > 0) predictions = cross_validate(population);
  if (study.options.bootstrap > 0) bootstrap(population, estimates, sample);
  publish(study, std::move(estimates), population.group());
  publish(study, std::move(predictions), population.group());
  study.result.samples.push_back(sample);
  population.let_go();
}

Scoring scoring_of(const Population& population, const Sieve& sieve) {
  const Fit& fit = population.fit();
  const Model& model = fit.model();
  Scoring scoring{.shift = population.survey().shift,
                  .weights = {model.with_scores().size(), model.columns.size()},
                  .missing_values = sieve.missing_values,
                  .missing = population.study().options.missing};
  for (std::size_t column = 0; column < model.columns.size(); ++column)
    scoring.mean.push_back(fit.moments().mean(column));
  for (std::size_t index = 0; index < scoring.weights.rows(); ++index) {
    scoring.constructs.push_back(model.constructs[index].name);
    fit.for_columns(index, [&](std::size_t column, double weight) {
      scoring.weights.row(index)[column] += weight / fit.deviation(column);
    });
  }
  return scoring;
}

Sieve sieve_for(const Model& model, const Options& options) {
  Sieve sieve{model.columns.size(), options.missing_values, options.missing == Missing::drop};
  // A float32 table holds a code such as -99.9 rounded.
  for (const double code : options.missing_values) {
    if (const double rounded = static_cast<float>(code); rounded != code)
      sieve.missing_values.push_back(rounded);
  }
  return sieve;
}

void analyse_groups(Study& study, GroupedScan& table, Sieve sieve, MatrixView<const double> head) {
  const std::vector<std::string>& names = table.groups();
  std::deque<Population> groups;
  for (const std::string& name : names) {
    sieve.groups = {static_cast<double>(groups.size())};
    groups.emplace_back(study, table, sieve, head, name);
  }
  for (Population& group : groups) analyse(group);
  for (std::size_t first = 0; study.options.permutations > 0 && first < names.size(); ++first) {
    for (std::size_t second = first + 1; second < names.size(); ++second) {
      sieve.groups = {static_cast<double>(first), static_cast<double>(second)};
      Population both(study, table, sieve, head, names[first] + " vs " + names[second]);
      both.estimate();
      publish(study, compare(both, groups[first], groups[second]), both.group());
    }
  }
}

void check_covariances(Study& study, MatrixView<const double> covariances) {
  const std::vector<std::string>& names = study.model.columns;
  if (covariances.rows() != names.size() || covariances.columns() != names.size()) {
    throw UsageError("the covariances must have a row and a column for each indicator");
  }
  bool is_diagonal_one = true;
  bool is_rest_below_one = true;
  for (std::size_t row = 0; row < names.size(); ++row) {
    is_diagonal_one &= std::abs(covariances.row(row)[row] - 1) < 1e-6;
    for (const double value : covariances.row(row).first(row))
      is_rest_below_one &= std::abs(value) < 1;
    const double variance = covariances.row(row)[row];
    if (variance <= 0 || !std::isfinite(variance)) {
      study.refuse("", fmt::format("the variance of {} is {}, but must be above 0",
                                   shown(names[row]), variance));
    }
    for (std::size_t column = 0; column < row; ++column) {
      const double correlation = covariances.row(row)[column] / std::sqrt(variance) /
                                 std::sqrt(covariances.row(column)[column]);
      if (std::abs(correlation) <= 1 + 1e-9) continue;
      study.refuse("", fmt::format("it gives {} and {} a correlation of {:.4g}, which can't be",
                                   shown(names[column]), shown(names[row]), correlation));
    }
  }
  if (is_rest_below_one && !is_diagonal_one) {
    study.context.observer().note(
        "read the matrix as covariances, as its diagonal is not 1; if that holds standard "
        "deviations or reliabilities beside correlations, put 1 there");
  }
}
}  // namespace

Result fit(Context& context, RowScan& table, const Spec& spec, const Options& options) {
  const Model& model = spec.model();
  Study study = begin_study(context, model, options, table.name());
  const Matrix<double> head = table.head(context, head_rows);
  if (head.columns() != model.columns.size())
    throw UsageError("the table must have the spec's indicators, and no other columns");
  std::optional<GroupedScan> grouped;
  if (options.by_group && grouped.emplace(study, table).groups().size() > max_compared_groups &&
      options.permutations > 0) {
    study.refuse("", fmt::format("it has {} groups, and at most {} can be compared in pairs; with "
                                 "0 permutations each is only fitted",
                                 grouped->groups().size(), max_compared_groups));
  }
  RowScan& rows = grouped ? *grouped : table;
  const Sieve sieve = sieve_for(model, options);
  auto all = std::make_unique<Population>(study, rows, sieve, head.view(), "");

  auto facts = facts_of(options, model);
  facts["the data"] = fmt::format("{} with the checksum {:016x}",
                                  counted(all->survey().rows + all->survey().dropped_rows, "row"),
                                  all->survey().checksum);
  if (grouped) facts["the groups"] = fmt::format("{}", fmt::join(grouped->groups(), ", "));
  const Simd simd = active_simd();
  context.checkpoint().identify(facts);
  if (active_simd() != simd)
    all = std::make_unique<Population>(study, rows, sieve, head.view(), "");

  diagnose_data(study, all->survey(), sieve, head.view());
  analyse(*all);
  study.result.scoring = scoring_of(*all, sieve);
  if (grouped) analyse_groups(study, *grouped, sieve, head.view());
  return std::move(study.result);
}

Result fit_covariances(Context& context, MatrixView<const double> covariances, std::size_t rows,
                       const Spec& spec, const Options& options) {
  const Model& model = spec.model();
  if (options.bootstrap > 0 || options.predict_folds > 0 || options.by_group ||
      !model.products.empty() || options.missing != Missing::mean ||
      !options.missing_values.empty()) {
    throw UsageError(
        "the bootstrap, folds, groups, moderation and missing values need the rows, not a "
        "covariance matrix");
  }
  Study study = begin_study(context, model, options, "");
  check_covariances(study, covariances);
  Fit fit(model, options, {model.columns.size()});
  fit.moments().take_covariances(covariances, rows);
  if (const Fault fault = fit.estimate()) study.refuse("", fit.explain(fault));
  Indices columns(model.columns.size());
  std::iota(columns.begin(), columns.end(), 0);
  Inverse inverse;
  inverse.invert(fit.variable_correlations(), columns);
  if (!inverse.is_possible())
    study.warn("", "the matrix is not positive definite, so no data has exactly these covariances");
  diagnose_fit(study, "", fit);
  auto estimates = Assessment(model).estimates(fit);
  if (rows == 0)
    std::erase_if(estimates, [](const Estimate& estimate) { return estimate.kind == "r2_adj"; });
  publish(study, std::move(estimates), "");
  study.result.samples.push_back({.rows = rows, .iterations = fit.iterations()});
  return std::move(study.result);
}
}  // namespace whorl::pls
