#include "whorl/learn/pls/fit.hpp"

#include <fmt/format.h>

#include "whorl/core/words.hpp"

namespace whorl::pls {
using Kind = Fault::Kind;

Fit::Fit(const Model& model, const Options& options, const Layout& layout)
    : model_(model),
      options_(options),
      width_(layout.width()),
      moments_(layout, model.products.size()),
      deviations_(model.variables.size(), 1),
      correlations_(model.variables.size(), model.variables.size()),
      weights_(model.items),
      with_variables_(model.constructs.size(), model.variables.size()),
      inner_(model.constructs.size(), model.constructs.size()),
      paths_(inner_.rows(), inner_.rows()),
      vifs_(inner_.rows(), inner_.rows()),
      rho_a_(inner_.rows(), 1),
      blocks_(inner_.rows()),
      given_(model.items),
      solved_(model.items),
      before_(model.items) {
  for (const Construct& construct : model.constructs) {
    auto& dominant = dominant_.emplace_back();
    for (const std::size_t item : construct.items) {
      if (std::ranges::count(options.dominant, model.variables[item]) > 0) dominant = item;
    }
  }
}

std::span<const double> Fit::weights(std::size_t construct) const {
  const Construct& own = model_.constructs[construct];
  return {&weights_[own.first_item], own.items.size()};
}

std::span<double> Fit::own_weights(std::size_t construct) {
  return {&weights_[model_.constructs[construct].first_item], weights(construct).size()};
}

/// Correlates the `variables` with themselves and with those before them.
Fault Fit::standardize(Range variables) {
  for (std::size_t one = variables.begin; one < variables.end; ++one) {
    if (!moments_.varies(one)) return {Kind::constant, one};
    deviations_[one] = std::sqrt(moments_.covariance(one, one));
    correlations_.row(one)[one] = 1;
    for (std::size_t other = 0; other < one; ++other) {
      correlations_.row(one)[other] = correlations_.row(other)[one] =
          moments_.covariance(one, other) / (deviations_[one] * deviations_[other]);
    }
  }
  return {};
}

/// Makes the scores of its parts variables.
void Fit::adopt_scores(const Construct& whole) {
  for (std::size_t at = 0; whole.kind == Construct::Kind::higher_order && at < whole.parts.size();
       ++at) {
    project(whole.parts[at]);
    const std::size_t own = whole.items[at];
    for (std::size_t other = 0; other <= own; ++other) {
      correlations_.row(own)[other] = correlations_.row(other)[own] =
          other == own ? 1 : cross_loading(whole.parts[at], other);
    }
  }
}

void Fit::project(std::size_t construct) {
  const std::span sums = with_variables_.row(construct);
  std::ranges::fill(sums, 0);
  const Indices& items = model_.constructs[construct].items;
  for (std::size_t at = 0; at < items.size(); ++at) {
    const double weight = weights(construct)[at];
    const double* const terms = correlations_.row(items[at]).data();
    for (std::size_t variable = 0; variable < sums.size(); ++variable)
      sums[variable] += weight * terms[variable];
  }
}

void Fit::correlate(std::size_t construct, std::size_t other) {
  const Indices& items = model_.constructs[other].items;
  double sum = 0;
  for (std::size_t at = 0; at < items.size(); ++at)
    sum += weights(other)[at] * cross_loading(construct, items[at]);
  inner_.row(construct)[other] = inner_.row(other)[construct] = construct == other ? 1 : sum;
}

/// Gives the score a variance of 1.
Fault Fit::normalize(std::size_t construct) {
  const Indices& items = model_.constructs[construct].items;
  const std::span own = own_weights(construct);
  double variance = 0;
  double squares = 0;
  for (std::size_t one = 0; one < items.size(); ++one) {
    const double* const terms = correlations_.row(items[one]).data();
    double sum = 0;
    for (std::size_t other = 0; other < items.size(); ++other)
      sum += own[other] * terms[items[other]];
    variance += own[one] * sum;
    squares += own[one] * own[one];
  }
  if (std::isnan(variance) || variance <= 1e-10 * squares || squares <= 1e-28)
    return {Kind::no_score, construct};
  const double scale = 1 / std::sqrt(variance);
  for (double& weight : own) weight *= scale;
  return {};
}

/// Leaves the coefficients in solved_.
Fault Fit::regress(std::size_t outcome, const Indices& predictors) {
  if (!predictors_.invert(inner_.view(), predictors)) return {Kind::collinear_predictors, outcome};
  for (std::size_t at = 0; at < predictors.size(); ++at)
    given_[at] = inner_.row(outcome)[predictors[at]];
  predictors_.solve(given_, solved_);
  return {};
}

Fault Fit::update(const Stage& stage, std::size_t construct) {
  const Construct& own = model_.constructs[construct];
  const Indices& predictors = stage.predictors[construct];
  if (options_.scheme == Scheme::path) {
    if (const Fault fault = regress(construct, predictors)) return fault;
  }
  const std::span targets(given_.data(), own.items.size());
  std::ranges::fill(targets, 0);
  const auto add = [&](std::size_t neighbour, double weight) {
    if (options_.scheme == Scheme::centroid) weight = weight < 0 ? -1 : 1;
    for (std::size_t at = 0; at < targets.size(); ++at)
      targets[at] += weight * cross_loading(neighbour, own.items[at]);
  };
  for (std::size_t at = 0; at < predictors.size(); ++at) {
    add(predictors[at],
        options_.scheme == Scheme::path ? solved_[at] : inner_.row(construct)[predictors[at]]);
  }
  for (const std::size_t outcome : stage.outcomes[construct])
    add(outcome, inner_.row(construct)[outcome]);
  if (own.is_mode_b) {
    blocks_[construct].solve(targets, own_weights(construct));
  } else {
    std::ranges::copy(targets, own_weights(construct).begin());
  }
  return normalize(construct);
}

Fault Fit::iterate(const Stage& stage) {
  const auto publish = [&](std::span<const std::size_t> changed) {
    for (const std::size_t construct : changed) project(construct);
    for (const std::size_t construct : changed) {
      for (const std::size_t other : stage.constructs) {
        if (changed.size() == 1 || other <= construct) correlate(construct, other);
      }
    }
  };
  for (const std::size_t construct : stage.constructs) {
    const Construct& own = model_.constructs[construct];
    if (own.is_mode_b && !blocks_[construct].invert(correlations_.view(), own.items)) {
      return {Kind::collinear_block, construct};
    }
    std::ranges::fill(own_weights(construct), 1);
    // An item and its reverse cancel, so such a block starts from its first item.
    if (normalize(construct)) std::ranges::fill(own_weights(construct).subspan(1), 0);
  }
  publish(stage.constructs);
  for (iterations_ = 1;; ++iterations_) {
    before_ = weights_;
    for (const std::size_t construct : stage.constructs) {
      if (weights(construct).size() == 1) continue;
      if (const Fault fault = update(stage, construct)) return fault;
      if (options_.procedure == Procedure::wold) publish({&construct, 1});
    }
    if (options_.procedure == Procedure::lohmoller) publish(stage.constructs);
    change_ = 0;
    for (std::size_t at = 0; at < weights_.size(); ++at)
      change_ += std::abs(weights_[at] - before_[at]);
    if (change_ < options_.tolerance || change_ == 0) break;
    if (iterations_ < options_.max_iterations) continue;
    if (options_.tolerance == 0) break;
    return {Kind::no_convergence};
  }
  for (const std::size_t construct : stage.constructs) {
    const auto dominant = dominant_[construct];
    if (!dominant || cross_loading(construct, *dominant) >= 0) continue;
    for (double& weight : own_weights(construct)) weight = -weight;
  }
  return {};
}

Fault Fit::estimate_scores() {
  if (const Fault fault = standardize({0, model_.columns.size()})) return fault;
  for (const Stage& stage : model_.stages) {
    if (stage.has_products) break;
    if (&stage != &model_.stages.front()) {
      for (const Construct& construct : model_.constructs) adopt_scores(construct);
    }
    if (const Fault fault = iterate(stage)) return fault;
  }
  return {};
}

void Fit::write_forms(Lane<double> forms) const {
  for (const std::size_t product : model_.products) {
    for (const std::size_t factor : model_.constructs[product].parts) {
      for_columns(factor, [&](std::size_t column, double weight) {
        moments_.add_to_form(column, weight / deviations_[column], forms);
      });
      forms.first += width_ * forms.stride;
    }
  }
}

Fault Fit::estimate() {
  if (const Fault fault = estimate_scores()) return fault;
  if (!model_.products.empty()) {
    const std::size_t columns = model_.columns.size();
    if (const Fault fault = standardize({columns, columns + model_.products.size()})) return fault;
    for (const Construct& construct : model_.constructs) adopt_scores(construct);
    if (const Fault fault = iterate(model_.stages.back())) return fault;
  }
  return estimate_paths();
}

Fault Fit::estimate_paths() {
  for (std::size_t construct = 0; construct < inner_.rows(); ++construct) {
    project(construct);
    if (model_.constructs[construct].is_scale()) {
      double squares = 0;
      double fourths = 0;
      for (const double weight : weights(construct)) {
        squares += weight * weight;
        fourths += weight * weight * weight * weight;
      }
      // The sums over pairs of items, given that the score's variance is 1.
      rho_a_[construct] = squares * squares * (1 - squares) / (squares * squares - fourths);
      if (options_.consistent && (rho_a_[construct] <= 0 || !std::isfinite(rho_a_[construct])))
        return {Kind::unreliable, construct};
    }
    for (std::size_t other = 0; other <= construct; ++other) {
      correlate(construct, other);
      if (other == construct) continue;
      inner_.row(other)[construct] = inner_.row(construct)[other] /=
          attenuation(construct) * attenuation(other);
    }
  }
  for (const std::size_t outcome : model_.order) {
    const Indices& predictors = model_.constructs[outcome].predictors;
    if (const Fault fault = regress(outcome, predictors)) return fault;
    for (std::size_t at = 0; at < predictors.size(); ++at) {
      paths_.row(outcome)[predictors[at]] = solved_[at];
      vifs_.row(outcome)[predictors[at]] = predictors_.diagonal(at);
    }
  }
  return {};
}

double Fit::attenuation(std::size_t construct) const {
  return options_.consistent ? std::sqrt(rho_a_[construct]) : 1;
}

double Fit::loading(std::size_t construct, std::size_t item) const {
  const Construct& own = model_.constructs[construct];
  if (!options_.consistent || !own.is_scale()) return cross_loading(construct, own.items[item]);
  double squares = 0;
  for (const double weight : weights(construct)) squares += weight * weight;
  return weights(construct)[item] * attenuation(construct) / squares;
}

double Fit::r2(std::size_t outcome) const {
  double sum = 0;
  for (const std::size_t predictor : model_.constructs[outcome].predictors) {
    sum += paths_.row(outcome)[predictor] * inner_.row(outcome)[predictor];
  }
  return sum;
}

std::string Fault::in_short(const Model& model) const {
  if (kind == Kind::constant) return shown(model.variables[subject]) + " is constant";
  const std::string name = shown(model.constructs[subject].name);
  switch (kind) {
    case Kind::collinear_block:
      return fmt::format("the indicators of {} are collinear", name);
    case Kind::collinear_predictors:
      return fmt::format("the predictors of {} are collinear", name);
    case Kind::no_score:
      return fmt::format("the indicators of {} don't correlate with its neighbours", name);
    case Kind::unreliable:
      return fmt::format("the reliability rho_a of {} is not positive", name);
    default:
      return "the weights did not converge";
  }
}

std::string Fit::explain(Fault fault) const {
  std::vector<std::string> names;
  std::string detail;
  if (fault.kind == Kind::collinear_block) {
    for (const std::size_t item : blocks_[fault.subject].dependent())
      names.push_back(shown(model_.variables[item]));
    detail = "; leave one out, or use Mode A ('=~')";
  } else if (fault.kind == Kind::collinear_predictors) {
    for (const std::size_t construct : predictors_.dependent())
      names.push_back(shown(model_.constructs[construct].name));
  } else if (fault.kind == Kind::unreliable) {
    detail = ", so consistent PLS has no admissible solution; look for a reversed item";
  } else if (fault.kind == Kind::no_convergence) {
    detail = fmt::format(
        " in {}: they last changed by {:.2g}, against a tolerance of {:g}; allow more iterations, "
        "or try Wold's procedure or another scheme",
        counted(static_cast<std::size_t>(iterations_), "iteration"), change_, options_.tolerance);
  }
  return fault.in_short(model_) +
         (names.empty() ? "" : fmt::format(": {} depend on each other exactly", in_a_list(names))) +
         detail;
}
}  // namespace whorl::pls
