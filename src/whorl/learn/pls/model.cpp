#include "whorl/learn/pls/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "whorl/core/error.hpp"
#include "whorl/core/words.hpp"

namespace whorl::pls {
namespace {
using Kind = Construct::Kind;

bool has(const Indices& indices, std::size_t index) {
  return std::ranges::count(indices, index) > 0;
}

/// Turns names into numbers.
class Binder {
 public:
  Binder(Model& model, const std::vector<Statement>& statements) : model_(model) {
    for (const Statement& statement : statements) {
      if (statement.op != Statement::Operator::path) declare(statement);
    }
    for (std::size_t index = 0; index < indicators_.size(); ++index) bind_indicators(index);
    for (const Statement& statement : statements) {
      if (statement.op == Statement::Operator::path) bind_paths(statement);
    }
    for (const auto& [outcome, term] : moderations_) require_main_effects(outcome, term);
  }

 private:
  std::size_t add(Construct construct) {
    if (model_.constructs.size() == Model::max_constructs) {
      refuse_line(construct.line, fmt::format("the limit is {} constructs", Model::max_constructs));
    }
    model_.constructs.push_back(std::move(construct));
    return model_.constructs.size() - 1;
  }

  void declare(const Statement& statement) {
    const auto& [name, line] = statement.lhs;
    const bool is_mode_b = statement.op == Statement::Operator::mode_b;
    if (!constructs_.contains(name)) {
      constructs_[name] = add({.name = name, .line = line, .is_mode_b = is_mode_b});
      indicators_.emplace_back();
    }
    const std::size_t index = constructs_[name];
    if (model_.constructs[index].is_mode_b != is_mode_b) {
      refuse_line(line, fmt::format("{} has both '=~' and '<~'; choose one", shown(name)));
    }
    for (const Term& term : statement.terms) {
      const Name& item = term.front();
      if (term.size() > 1) {
        refuse_line(
            item.line,
            "a product such as X:M belongs in a path; put a name with a colon in `backticks`");
      }
      if (std::ranges::count(indicators_[index], item.text, &Name::text) > 0) {
        refuse_line(item.line, fmt::format("{} has {} twice", shown(name), shown(item.text)));
      }
      if (++items_ > Model::max_items) {
        refuse_line(item.line, fmt::format("the limit is {} indicators", Model::max_items));
      }
      indicators_[index].push_back(item);
    }
  }

  /// A construct that has a column of its own name leaves that name a column's.
  [[nodiscard]] bool names_a_construct(const Name& item) const {
    const auto found = constructs_.find(item.text);
    return found != constructs_.end() &&
           std::ranges::count(indicators_[found->second], item.text, &Name::text) == 0;
  }

  void bind_indicators(std::size_t index) {
    Construct& construct = model_.constructs[index];
    const std::vector<Name>& items = indicators_[index];
    const auto is_construct = [&](const Name& item) { return names_a_construct(item); };
    const auto part = std::ranges::find_if(items, is_construct);
    for (const Name& item : items) {
      if (part == items.end()) {
        const auto [place, is_new] = columns_.emplace(item.text, columns_.size());
        if (is_new) model_.columns.push_back(item.text);
        if (is_new) model_.column_lines.push_back(item.line);
        construct.items.push_back(place->second);
        continue;
      }
      if (!constructs_.contains(item.text)) {
        refuse_line(item.line,
                    fmt::format("{} is made of the construct {}, so all its parts must be "
                                "constructs, and {} is none",
                                shown(construct.name), shown(part->text), shown(item.text)));
      }
      const std::size_t lower = constructs_[item.text];
      if (lower == index || std::ranges::any_of(indicators_[lower], is_construct)) {
        refuse_line(item.line, fmt::format("{} is of a higher order itself, and so can't be a part",
                                           shown(item.text)));
      }
      if (std::exchange(model_.constructs[lower].whole, index)) {
        refuse_line(item.line, shown(item.text) + " is a part of two higher-order constructs");
      }
      construct.kind = Kind::higher_order;
      construct.parts.push_back(lower);
    }
  }

  [[nodiscard]] std::size_t find(const Name& name) const {
    if (constructs_.empty()) refuse_line(name.line, "no construct is defined with '=~' or '<~'");
    if (!constructs_.contains(name.text)) {
      if (const auto dot = name.text.find('.'); constructs_.contains(name.text.substr(0, dot))) {
        refuse_line(
            name.line,
            fmt::format("no construct is named {}; a product is written with a colon, as in X:M",
                        shown(name.text)));
      }
      std::vector<std::string> known;
      for (const auto& entry : constructs_) known.push_back(entry.first);
      refuse_line(
          name.line,
          fmt::format("no construct is named {}; the nearest is {}. To use a column in a path, "
                      "make it a construct with '=~'",
                      shown(name.text), shown(nearest_name(name.text, known))));
    }
    const std::size_t index = constructs_.at(name.text);
    if (const auto whole = model_.constructs[index].whole) {
      refuse_line(name.line, fmt::format("{} is a part of {}, which has the paths in its place",
                                         shown(name.text), shown(model_.constructs[*whole].name)));
    }
    return index;
  }

  std::size_t product_of(const Term& term) {
    Construct product{.line = term.front().line, .kind = Kind::product};
    for (const Name& factor : term) {
      product.name += (product.parts.empty() ? "" : ":") + factor.text;
      product.parts.push_back(find(factor));
    }
    for (const std::size_t known : model_.products) {
      if (std::ranges::is_permutation(model_.constructs[known].parts, product.parts)) return known;
    }
    return model_.products.emplace_back(add(std::move(product)));
  }

  void bind_paths(const Statement& statement) {
    const std::size_t outcome = find(statement.lhs);
    for (const Term& term : statement.terms) {
      const std::size_t predictor = term.size() == 1 ? find(term.front()) : product_of(term);
      if (term.size() > 1) moderations_.emplace_back(outcome, term);
      Indices& predictors = model_.constructs[outcome].predictors;
      if (!has(predictors, predictor)) predictors.push_back(predictor);
    }
  }

  void require_main_effects(std::size_t outcome, const Term& term) const {
    const Construct& construct = model_.constructs[outcome];
    for (const Name& factor : term) {
      if (has(construct.predictors, find(factor))) continue;
      refuse_line(factor.line,
                  fmt::format("a product needs its factors as predictors too; add the path {} ~ {}",
                              construct.name, factor.text));
    }
  }

  Model& model_;
  std::map<std::string, std::size_t> constructs_;
  std::map<std::string, std::size_t> columns_;
  std::vector<std::vector<Name>> indicators_;
  std::vector<std::pair<std::size_t, Term>> moderations_;
  std::size_t items_ = 0;
};

void number_variables(Model& model) {
  model.variables = model.columns;
  const auto add = [&](Construct& owner, const std::string& name) {
    owner.items.push_back(model.variables.size());
    model.variables.push_back(name);
  };
  for (const std::size_t index : model.products)
    add(model.constructs[index], model.constructs[index].name);
  for (Construct& construct : model.constructs) {
    if (construct.kind == Kind::measured) construct.columns = construct.items;
    for (const std::size_t index : construct.is_product() ? Indices() : construct.parts) {
      const Construct& part = model.constructs[index];
      add(construct, part.name);
      construct.columns.insert(construct.columns.end(), part.items.begin(), part.items.end());
    }
    construct.first_item = std::exchange(model.items, model.items + construct.items.size());
  }
}

/// With `by_parts`, the parts of a higher-order construct each take its paths.
Stage make_stage(const Model& model, bool by_parts, bool has_products) {
  const std::size_t count = model.constructs.size();
  const auto stand_ins = [&](std::size_t index) -> Indices {
    const Construct& construct = model.constructs[index];
    if (construct.whole || (construct.is_product() && !has_products)) return {};
    return by_parts && construct.kind == Kind::higher_order ? construct.parts : Indices{index};
  };
  Stage stage{{}, std::vector<Indices>(count), std::vector<Indices>(count), has_products};
  for (std::size_t index = 0; index < count; ++index) {
    for (const std::size_t outcome : stand_ins(index)) {
      stage.constructs.push_back(outcome);
      for (const std::size_t named : model.constructs[index].predictors) {
        for (const std::size_t predictor : stand_ins(named)) {
          stage.predictors[outcome].push_back(predictor);
          stage.outcomes[predictor].push_back(outcome);
        }
      }
    }
  }
  return stage;
}

void add_in_order(Model& model, std::size_t index, Indices& trail) {
  if (has(model.order, index)) return;
  if (has(trail, index)) {
    std::string loop = model.constructs[index].name;
    for (auto step = trail.rbegin();; ++step) {
      loop += " -> " + model.constructs[*step].name;
      if (*step == index) break;
    }
    throw InputError(fmt::format("the paths form a loop, {}, which PLS can't estimate", loop));
  }
  trail.push_back(index);
  for (const std::size_t predictor : model.constructs[index].predictors)
    add_in_order(model, predictor, trail);
  trail.pop_back();
  model.order.push_back(index);
}

void add_chains(Model& model, Indices& chain) {
  if (chain.size() > 2) model.chains.push_back(chain);
  for (const std::size_t outcome : model.stages.back().outcomes[chain.back()]) {
    if (model.chains.size() > Model::max_chains) return;
    chain.push_back(outcome);
    add_chains(model, chain);
    chain.pop_back();
  }
}
}  // namespace

Model make_model(const std::vector<Statement>& statements) {
  Model model;
  const Binder binder(model, statements);
  number_variables(model);
  if (std::ranges::count(model.constructs, Kind::higher_order, &Construct::kind) > 0) {
    model.stages.push_back(make_stage(model, /*by_parts=*/true, /*has_products=*/false));
  }
  model.stages.push_back(make_stage(model, /*by_parts=*/false, /*has_products=*/false));
  if (!model.products.empty()) {
    model.stages.push_back(make_stage(model, /*by_parts=*/false, /*has_products=*/true));
  }
  const Stage& last = model.stages.back();
  Indices trail;
  for (const std::size_t index : last.constructs) {
    if (last.predictors[index].empty() && last.outcomes[index].empty()) {
      refuse_line(model.constructs[index].line,
                  fmt::format("no path touches the construct {}; add one with '~', or delete it",
                              shown(model.constructs[index].name)));
    }
    add_in_order(model, index, trail);
  }
  for (const std::size_t index : model.order) add_chains(model, trail = {index});
  model.has_too_many_chains = model.chains.size() > Model::max_chains;
  if (model.has_too_many_chains) model.chains.clear();
  return model;
}
}  // namespace whorl::pls
