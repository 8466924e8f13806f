#include "whorl/learn/pls/diagnosis.hpp"

#include <fmt/format.h>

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

/// Whether a column's least or greatest value lies far from a scale of small whole numbers.
bool is_a_code(double extreme, std::size_t column, const Sieve& sieve,
               MatrixView<const double> head) {
  double least = INFINITY;
  double most = -INFINITY;
  for (std::size_t row = 0; row < head.rows(); ++row) {
    const double value = head.row(row)[column];
    if (sieve.is_gap(value) || value == extreme || has_the_look_of_a_code(value)) continue;
    if (value != std::round(value) || std::abs(value) > 120) return false;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  const double distance = std::max(least - extreme, extreme - most);
  return least <= most && extreme == std::round(extreme) &&
         distance > std::max(most - least, 4.0) * (has_the_look_of_a_code(extreme) ? 0.9 : 8);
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

bool is_admissible(const Fit& fit, Inverse& scratch) {
  bool has_excess = false;
  find_excesses(fit, [&](std::size_t, std::optional<std::size_t>) { has_excess = true; });
  return !has_excess && are_correlations_possible(fit, scratch);
}
}  // namespace whorl::pls
