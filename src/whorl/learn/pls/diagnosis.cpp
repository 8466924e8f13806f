#include "whorl/learn/pls/diagnosis.hpp"

#include <fmt/format.h>

#include <limits>
#include <map>

#include "whorl/core/words.hpp"

namespace whorl::pls {
namespace {
/// Such as -9, 77, -98 or 9999.
bool has_the_look_of_a_code(double value) {
  const std::string digits = fmt::format("{:.0f}", std::abs(value));
  return value == std::round(value) && (digits.size() > 1 || value < 0) && digits.size() < 10 &&
         digits.front() >= '6' && digits.back() >= '6' &&
         digits.find_first_not_of(digits.front()) >= digits.size() - 1;
}

/// Whether a column's least or greatest value is whole, and far from its others.
bool is_a_code(double extreme, std::size_t column, const Sieve& sieve,
               MatrixView<const double> head) {
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  for (std::size_t row = 0; row < head.rows(); ++row) {
    const double value = head.row(row)[column];
    if (sieve.is_gap(value) || value == extreme || has_the_look_of_a_code(value)) continue;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  if (least > most || extreme != std::round(extreme)) return false;
  const double ranges_away =
      std::max(least - extreme, extreme - most) / std::max(most - least, 4.0);
  if (has_the_look_of_a_code(extreme)) return ranges_away > 0.9 || (extreme < 0 && least >= 0);
  constexpr double longest_scale = 120;
  return ranges_away > 5 && most - least <= longest_scale;
}

/// Past about a seventh, the way of dealing with gaps shapes the result.
void diagnose_many_gaps(Study& study, const Survey& survey) {
  const std::size_t rows = survey.rows + survey.dropped_rows;
  const auto is_many = [&](std::size_t count) { return 100 * count > 15 * rows; };
  std::vector<std::string> names;
  for (std::size_t column = 0; column < survey.gaps.size(); ++column) {
    if (is_many(survey.gaps[column])) names.push_back(shown(study.model.columns[column]));
  }
  if (is_many(survey.dropped_rows)) {
    study.warn("", "more than 15% of the rows were left out, and the others may not be like them");
  } else if (!names.empty()) {
    study.warn(
        "",
        fmt::format(
            "more than 15% of the values of {} are missing; means in their place weaken the paths",
            in_a_list(names)));
  }
  if (survey.empty_rows > 0) {
    study.warn("", fmt::format("{} of the {} rows have no value for any indicator, but count as "
                               "cases; delete them, or pass --missing drop",
                               survey.empty_rows, rows));
  }
}

void diagnose_codes(Study& study, const Survey& survey, const Sieve& sieve,
                    MatrixView<const double> head) {
  std::map<double, std::vector<std::string>> columns_by_code;
  for (std::size_t column = 0; column < sieve.columns; ++column) {
    for (const double extreme : {survey.least[column], survey.most[column]}) {
      if (is_a_code(extreme, column, sieve, head))
        columns_by_code[extreme].push_back(shown(study.model.columns[column]));
    }
  }
  for (const auto& [code, columns] : columns_by_code) {
    study.warn(
        "",
        fmt::format(
            "{0} lies far from the other values of {1}, and was read as a number; if it stands for "
            "a missing answer, pass --missing-value {0}",
            code, in_a_list(columns)));
  }
}

/// Calls complain(construct, item) for a loading above 1, and with no item for a reliability.
template <class Complain>
void find_excesses(const Fit& fit, const Complain& complain) {
  constexpr double one = 1 + 1e-9;
  for (std::size_t index = 0; index < fit.model().constructs.size(); ++index) {
    if (fit.rho_a(index) > one) complain(index, std::optional<std::size_t>());
    for (std::size_t item = 0; item < fit.weights(index).size(); ++item) {
      if (std::abs(fit.loading(index, item)) > one) complain(index, std::optional(item));
    }
  }
}

bool are_correlations_possible(const Fit& fit, Inverse& scratch) {
  scratch.invert(fit.construct_correlations(), fit.model().order);
  return scratch.is_possible();
}

void diagnose_consistency(Study& study, const std::string& group, const Fit& fit) {
  const Model& model = study.model;
  std::vector<std::string> reasons;
  Inverse scratch;
  if (!are_correlations_possible(fit, scratch)) {
    reasons.emplace_back("the corrected correlations of the constructs are not positive definite");
  }
  find_excesses(fit, [&](std::size_t index, std::optional<std::size_t> item) {
    const Construct& construct = model.constructs[index];
    reasons.push_back(
        item
            ? fmt::format("the loading of {} is {:.3f}",
                          shown(model.variables[construct.items[*item]]), fit.loading(index, *item))
            : fmt::format("rho_a of {} is {:.3f}", shown(construct.name), fit.rho_a(index)));
  });
  if (!reasons.empty())
    study.warn(group, "the consistent solution is inadmissible: " + in_a_list(reasons));
}
}  // namespace

void diagnose_data(Study& study, const Survey& survey, const Sieve& sieve,
                   MatrixView<const double> head) {
  diagnose_codes(study, survey, sieve, head);
  Indices gapped;
  std::size_t cells = 0;
  for (std::size_t column = 0; column < sieve.columns; ++column) {
    if (survey.gaps[column] > 0) gapped.push_back(column);
    cells += survey.gaps[column];
  }
  if (cells == 0) return;
  diagnose_many_gaps(study, survey);
  std::ranges::stable_sort(gapped, std::greater{},
                           [&](std::size_t column) { return survey.gaps[column]; });
  std::vector<std::string> counts;
  for (const std::size_t column : gapped)
    counts.push_back(
        fmt::format("{} in {}", survey.gaps[column], shown(study.model.columns[column])));
  const std::string values = counted(cells, "missing value");
  study.context.observer().note(
      sieve.drops
          ? fmt::format("left out {} with {}, and kept {}: {}", counted(survey.dropped_rows, "row"),
                        values, survey.rows, in_a_list(counts))
          : fmt::format("replaced {} by the column's mean: {}", values, in_a_list(counts)));
}

void diagnose_fit(Study& study, const std::string& group, const Fit& fit) {
  const Model& model = study.model;
  for (std::size_t index = 0; index < model.constructs.size(); ++index) {
    const Construct& construct = model.constructs[index];
    std::vector<std::string> negative;
    for (std::size_t item = 0; item < construct.items.size(); ++item) {
      if (fit.loading(index, item) < 0)
        negative.push_back(shown(model.variables[construct.items[item]]));
    }
    if (negative.empty()) continue;
    study.warn(group, fmt::format("{} has negative loadings, on {}, so check which way it points; "
                                  "reverse such items, or name a "
                                  "dominant indicator with --dominant",
                                  shown(construct.name), in_a_list(negative)));
  }
  if (study.options.consistent) diagnose_consistency(study, group, fit);
  if (study.options.tolerance == 0 && fit.last_change() > Options().tolerance) {
    study.warn(group, fmt::format("the weights still changed by {:.2g} in the last iteration",
                                  fit.last_change()));
  }
}

void mark_flips(const Fit& full, const Fit& other, std::span<double> marks) {
  for (std::size_t construct = 0; construct < marks.size(); ++construct) {
    double covariance = 0;
    other.for_columns(construct, [&](std::size_t column, double weight) {
      covariance += weight * full.cross_loading(construct, column);
    });
    if (covariance < 0) marks[construct] = 1;
  }
}

std::size_t count_flips(Population& population, MatrixView<const double> trials,
                        std::string_view noun, std::string_view harm) {
  const std::span constructs = population.study().model.with_scores();
  Indices counts(constructs.size());
  std::size_t flipped = 0;
  for (std::size_t row = 0; row < trials.rows(); ++row) {
    const std::span marks = trials.row(row).last(constructs.size());
    for (std::size_t index = 0; index < marks.size(); ++index)
      counts[index] += marks[index] != 0 ? 1 : 0;
    flipped += std::ranges::count(marks, 1) > 0 ? 1 : 0;
  }
  if (flipped == 0) return 0;
  std::vector<std::string> names;
  for (std::size_t index = 0; index < counts.size(); ++index) {
    if (counts[index] > 0)
      names.push_back(fmt::format("{} in {}", shown(constructs[index].name), counts[index]));
  }
  population.study().warn(
      population.group(),
      fmt::format("a construct points the other way in {} of {}, which {}: {}; signs are left as "
                  "they came, unless --dominant names an indicator",
                  flipped, counted(trials.rows(), noun), harm, in_a_list(names)));
  return flipped;
}

bool is_admissible(const Fit& fit, Inverse& scratch) {
  bool has_excess = false;
  find_excesses(fit, [&](std::size_t, std::optional<std::size_t>) { has_excess = true; });
  return !has_excess && are_correlations_possible(fit, scratch);
}
}  // namespace whorl::pls
