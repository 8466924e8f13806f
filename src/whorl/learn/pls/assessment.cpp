#include "whorl/learn/pls/assessment.hpp"

#include <numeric>

namespace whorl::pls {
namespace {
/// The sum of term(correlation) between two constructs' items.
template <class Term>
double sum_between(const Fit& fit, const Construct& one, const Construct& other, const Term& term) {
  double sum = 0;
  for (const std::size_t row : one.items) {
    for (const std::size_t column : other.items)
      sum += term(fit.variable_correlations().row(row)[column]);
  }
  return sum;
}

double size_of(const Construct& construct) { return static_cast<double>(construct.items.size()); }

/// The path of a product is for the product as it is.
double path(const Fit& fit, std::size_t outcome, std::size_t predictor) {
  const Construct& construct = fit.model().constructs[predictor];
  return fit.paths().row(outcome)[predictor] /
         (construct.is_product() ? fit.deviation(construct.items.front()) : 1);
}
}  // namespace

Assessment::Assessment(const Model& model)
    : model_(model),
      longest_chain_(model.constructs.size(), model.constructs.size()),
      square_(model.constructs.size(), model.constructs.size()),
      loadings_(model.items),
      within_(model.constructs.size()) {
  for (const Indices& chain : model.chains) {
    std::string& text = chain_names_.emplace_back(name(chain.front()));
    for (std::size_t at = 1; at + 1 < chain.size(); ++at) text += " -> " + name(chain[at]);
  }
  for (const Construct& construct : model.constructs) {
    Indices& others =
        other_columns_.emplace_back(construct.is_product() ? 0 : model.columns.size());
    std::iota(others.begin(), others.end(), 0);
    for (const std::size_t item : construct.items) std::erase(others, item);
  }
  for (const std::size_t outcome : model.order) {
    const std::span lengths = longest_chain_.row(outcome);
    for (const std::size_t predictor : model.constructs[outcome].predictors) {
      lengths[predictor] = std::max<std::uint8_t>(lengths[predictor], 1);
      for (const std::size_t source : model.order) {
        if (longest_chain_.row(predictor)[source] > 0) lengths[source] = 2;
      }
    }
  }
}

std::vector<Estimate> Assessment::estimates(const Fit& fit) {
  std::vector<Estimate> all;
  estimates_ = &all;
  add_all(fit);
  estimates_ = nullptr;
  return all;
}

std::span<const double> Assessment::values(const Fit& fit) {
  add_all(fit);
  return values_;
}

void Assessment::add(std::string_view kind, std::string_view lhs, std::string_view rhs,
                     double value) {
  values_.push_back(value);
  if (estimates_ != nullptr)
    estimates_->push_back({std::string(kind), std::string(lhs), std::string(rhs), value});
}

void Assessment::add_all(const Fit& fit) {
  values_.clear();
  add_loadings(fit);
  add_effects(fit);
  add_regressions(fit);
  add_reliabilities(fit);
  add_validity(fit);
  add_residuals(fit);
}

void Assessment::add_loadings(const Fit& fit) {
  const auto for_items = [&](const auto& visit) {
    for (std::size_t index = 0; index < model_.constructs.size(); ++index) {
      const Construct& construct = model_.constructs[index];
      for (std::size_t item = 0; !construct.is_product() && item < construct.items.size(); ++item) {
        visit(construct, index, item, model_.variables[construct.items[item]]);
      }
    }
  };
  for_items(
      [&](const Construct& construct, std::size_t index, std::size_t item, const auto& label) {
        add("weight", construct.name, label, fit.weights(index)[item]);
      });
  for_items(
      [&](const Construct& construct, std::size_t index, std::size_t item, const auto& label) {
        add("loading", construct.name, label,
            loadings_[construct.first_item + item] = fit.loading(index, item));
      });
  for_items(
      [&](const Construct& construct, std::size_t index, std::size_t item, const auto& label) {
        if (construct.is_mode_b && construct.items.size() > 1) {
          add("indicator_vif", construct.name, label, fit.indicator_vif(index, item));
        }
      });
}

void Assessment::add_effects(const Fit& fit) {
  for (const std::size_t outcome : model_.order) {
    const std::span totals = square_.row(outcome);
    std::ranges::fill(totals, 0);
    for (const std::size_t predictor : model_.constructs[outcome].predictors) {
      const double direct = path(fit, outcome, predictor);
      add("path", name(outcome), name(predictor), direct);
      totals[predictor] += direct;
      for (const std::size_t source : model_.order)
        totals[source] += direct * square_.row(predictor)[source];
    }
  }
  for (const std::uint8_t least : {1, 2}) {
    for (const std::size_t outcome : model_.order) {
      for (const std::size_t source : model_.order) {
        if (longest_chain_.row(outcome)[source] < least) continue;
        add(least == 1 ? "total_effect" : "indirect_effect", name(outcome), name(source),
            square_.row(outcome)[source] - (least == 1 ? 0 : path(fit, outcome, source)));
      }
    }
  }
  for (std::size_t index = 0; index < model_.chains.size(); ++index) {
    const Indices& chain = model_.chains[index];
    double effect = 1;
    for (std::size_t at = 1; at < chain.size(); ++at) effect *= path(fit, chain[at], chain[at - 1]);
    add("specific_indirect_effect", name(chain.back()), chain_names_[index], effect);
  }
}

void Assessment::add_regressions(const Fit& fit) {
  const double rows = fit.moments().rows();
  for (const std::string_view kind : {"r2", "r2_adj", "f2", "vif"}) {
    for (const std::size_t outcome : model_.order) {
      const Indices& predictors = model_.constructs[outcome].predictors;
      if (predictors.empty()) continue;
      const double r2 = fit.r2(outcome);
      const double freedom = rows - static_cast<double>(predictors.size()) - 1;
      if (kind == "r2") add(kind, name(outcome), "", r2);
      if (kind == "r2_adj")
        add(kind, name(outcome), "", freedom > 0 ? 1 - (1 - r2) * (rows - 1) / freedom : NAN);
      for (const std::size_t predictor : predictors) {
        const double beta = fit.paths().row(outcome)[predictor];
        const double vif = fit.vif(outcome, predictor);
        // Without the predictor, R² falls by β² / VIF.
        if (kind == "f2")
          add(kind, name(outcome), name(predictor),
              beta * beta / vif / (std::abs(1 - r2) < 1e-12 ? 0 : 1 - r2));
        if (kind == "vif" && predictors.size() > 1) add(kind, name(outcome), name(predictor), vif);
      }
    }
  }
}

void Assessment::add_reliabilities(const Fit& fit) {
  for (std::size_t index = 0; index < model_.constructs.size(); ++index) {
    const Construct& construct = model_.constructs[index];
    if (!construct.is_scale()) continue;
    const double size = size_of(construct);
    double sum = 0;
    double squares = 0;
    for (const double loading :
         std::span(&loadings_[construct.first_item], construct.items.size())) {
      sum += loading;
      squares += loading * loading;
    }
    add("alpha", construct.name, "",
        size / (size - 1) * (1 - size / sum_between(fit, construct, construct, std::identity{})));
    add("rho_a", construct.name, "", fit.rho_a(index));
    add("rho_c", construct.name, "", sum * sum / (sum * sum + size - squares));
    add("ave", construct.name, "", squares / size);
    add("sqrt_ave", construct.name, "", std::sqrt(squares / size));
  }
}

void Assessment::add_validity(const Fit& fit) {
  const auto magnitude = [](double correlation) { return std::abs(correlation); };
  const auto& constructs = model_.constructs;
  const std::size_t count = model_.with_scores().size();
  for (std::size_t index = 0; index < count; ++index) {
    const Construct& own = constructs[index];
    const double size = size_of(own);
    within_[index] =
        size == 1 ? 1 : (sum_between(fit, own, own, magnitude) - size) / (size * (size - 1));
  }
  for (std::size_t one = 0; one < count; ++one) {
    for (std::size_t other = one + 1; other < count; ++other) {
      const Construct& left = constructs[one];
      const Construct& right = constructs[other];
      if (left.is_mode_b || right.is_mode_b || left.whole == other || right.whole == one) continue;
      add("htmt", left.name, right.name,
          sum_between(fit, left, right, magnitude) / (size_of(left) * size_of(right)) /
              std::sqrt(within_[one] * within_[other]));
    }
  }
  for (std::size_t one = 0; one < count; ++one) {
    for (std::size_t other = one + 1; other < count; ++other) {
      add("construct_correlation", name(one), name(other),
          fit.construct_correlations().row(one)[other]);
    }
  }
  for (std::size_t index = 0; index < count; ++index) {
    for (const std::size_t column : other_columns_[index]) {
      add("cross_loading", name(index), model_.columns[column],
          fit.cross_loading(index, column) / fit.attenuation(index));
    }
  }
}

void Assessment::add_residuals(const Fit& fit) {
  add("srmr_saturated", "", "", srmr(fit, fit.construct_correlations()));
  // What the paths imply, each construct from those before it.
  for (std::size_t at = 0; at < model_.order.size(); ++at) {
    const std::size_t own = model_.order[at];
    const Indices& predictors = model_.constructs[own].predictors;
    const auto through_paths = [&](std::size_t outcome, std::size_t other) {
      double sum = 0;
      for (const std::size_t predictor : model_.constructs[outcome].predictors) {
        sum += fit.paths().row(outcome)[predictor] * square_.row(predictor)[other];
      }
      return sum;
    };
    for (const std::size_t other : std::span(model_.order).first(at)) {
      square_.row(own)[other] = square_.row(other)[own] =
          !predictors.empty() ? through_paths(own, other)
          : !model_.constructs[other].predictors.empty()
              ? through_paths(other, own)
              : fit.construct_correlations().row(own)[other];
    }
    square_.row(own)[own] = through_paths(own, own) + 1 - fit.r2(own);
  }
  add("srmr", "", "", srmr(fit, square_.view()));
}

double Assessment::srmr(const Fit& fit, MatrixView<const double> between) const {
  double squares = 0;
  double items = 0;
  for (const std::size_t one : model_.order) {
    const Construct& left = model_.constructs[one];
    if (left.is_product()) continue;
    items += size_of(left);
    for (const std::size_t other : model_.order) {
      const Construct& right = model_.constructs[other];
      if (right.is_product() || other > one || (one == other && left.is_mode_b)) continue;
      const double inner = one == other ? 1 : between.row(one)[other];
      for (std::size_t row = 0; row < left.items.size(); ++row) {
        for (std::size_t column = 0; column < (one == other ? row : right.items.size()); ++column) {
          const double residual =
              fit.variable_correlations().row(left.items[row])[right.items[column]] -
              loadings_[left.first_item + row] * inner * loadings_[right.first_item + column];
          squares += residual * residual;
        }
      }
    }
  }
  return std::sqrt(squares / (items * (items + 1) / 2));
}
}  // namespace whorl::pls
