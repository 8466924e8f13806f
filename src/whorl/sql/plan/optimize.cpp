#include <algorithm>

#include "whorl/sql/plan/conditions.hpp"
#include "whorl/sql/plan/estimates.hpp"

namespace whorl::sql {
namespace {
void flatten(const Plan& plan, std::vector<Plan>& leaves, Exprs& conditions) {
  if (plan->step != Step::filter && (plan->step != Step::join || plan->join != JoinKind::inner))
    return leaves.push_back(plan);
  for (const Plan& input : plan->inputs) flatten(input, leaves, conditions);
  conditions = conditions + plan->conditions;
}

bool scans_at_most(const Plan& plan, double rows) {
  if (plan->step == Step::scan) return plan->table->rows <= rows;
  return (plan->step == Step::project || plan->step == Step::shared) &&
         scans_at_most(plan->inputs[0], rows);
}

/// Moves a semi or anti join down to the one table of `left` that it is about, if there is one.
/// Null if that is no larger than the subquery, which then gains more from the other joins'
/// filters.
Plan sunk(const Plan& left, Node node) {
  if (left->step == Step::filter || (left->step == Step::join && left->join == JoinKind::inner)) {
    for (std::size_t side = 0; side < left->inputs.size(); ++side) {
      if (!uses_only(all_of(node.conditions),
                     ids_of(left->inputs[side]->columns + node.inputs[1]->columns)))
        continue;
      Node above = *left;
      above.inputs[side] = sunk(left->inputs[side], node);
      return above.inputs[side] ? finish(std::move(above)) : nullptr;
    }
  }
  if (scans_at_most(left, node.inputs[1]->rows)) return nullptr;
  node.inputs[0] = left;
  return finish(std::move(node));
}

/// Tells a sort how many of its first rows are wanted.
Plan with_enough(const Plan& plan, std::size_t rows) {
  if (plan->step != Step::sort && plan->step != Step::project) return plan;
  Node node = *plan;
  if (node.step == Step::sort) node.count = std::min(rows, node.count);
  if (node.step == Step::project) node.inputs[0] = with_enough(node.inputs[0], rows);
  return finish(std::move(node));
}

class Optimizer {
 public:
  Optimizer(const Plan& plan, Registry& registry) : registry_(registry) { count_readers(plan); }

  /// The best plan for the rows of `plan` that pass the filters.
  Plan planned(const Plan& plan, Exprs filters = {}) {
    Node node = *plan;
    switch (node.step) {
      case Step::scan:
        node.conditions = filters;
        return estimated(std::move(node), registry_);
      case Step::filter:
        return planned(node.inputs[0], simplified(node.conditions + filters));
      case Step::project:
        return through_project(std::move(node), std::move(filters));
      case Step::join:
        return node.join == JoinKind::inner ? inner_joins(plan, filters)
                                            : other_join(std::move(node), std::move(filters));
      case Step::append:
        for (std::size_t at = 0; at < node.inputs.size(); ++at) {
          Exprs own = filters;
          const Substitution renamed = substitution(node.made, as_expressions(node.sources[at]));
          for (Expr& condition : own) condition = substitute(condition, renamed);
          node.inputs[at] = planned(node.inputs[at], own);
        }
        return estimated(std::move(node), registry_);
      case Step::shared:
        return through_shared(std::move(node), std::move(filters));
      case Step::limit:
        node.inputs[0] = with_enough(planned(node.inputs[0]), node.offset + node.count);
        return with_filters(std::move(node), std::move(filters));
      default:
        // A filter may pass a grouping or a window only if it keeps or drops whole groups.
        const Exprs passing = node.step == Step::sort ? std::exchange(filters, {})
                              : node.keys.empty()     ? Exprs()
                                                      : take_within(filters, ids_of(node.keys));
        for (Plan& input : node.inputs) input = planned(input, passing);
        return with_filters(std::move(node), std::move(filters));
    }
  }

 private:
  void count_readers(const Plan& plan) {
    for (const Plan& input : plan->inputs) {
      if (plan->step != Step::shared || ++readers_[input] == 1) count_readers(input);
    }
  }

  Plan with_filters(Node node, Exprs filters) {
    Plan plan = estimated(std::move(node), registry_);
    return filters.empty() ? plan
                           : estimated({Step::filter, {plan}, {}, std::move(filters)}, registry_);
  }

  Plan through_project(Node node, Exprs filters) {
    constexpr std::size_t most_growth = 16;
    const Substitution values = substitution(node.made, node.values);
    Exprs passing;
    std::erase_if(filters, [&](const Expr& condition) {
      const Expr below = substitute(condition, values);
      if (below->size <= condition->size + most_growth) passing.push_back(below);
      return below->size <= condition->size + most_growth;
    });
    node.inputs[0] = planned(node.inputs[0], simplified(passing));
    return with_filters(std::move(node), std::move(filters));
  }

  Plan through_shared(Node node, Exprs filters) {
    const Plan body = node.inputs[0];
    if (readers_.at(body) == 1) {
      return through_project({.step = Step::project,
                              .inputs = {body},
                              .made = node.made,
                              .values = as_expressions(node.sources[0]),
                              .hides_input = true},
                             std::move(filters));
    }
    if (!bodies_.contains(body)) bodies_.emplace(body, planned(body));
    node.inputs[0] = bodies_.at(body);
    return with_filters(std::move(node), std::move(filters));
  }

  Plan inner_joins(const Plan& plan, const Exprs& filters) {
    std::vector<Plan> leaves;
    Exprs conditions;
    flatten(plan, leaves, conditions);
    conditions = simplified(conditions + filters);
    carry_across_equalities(conditions);
    std::vector<Exprs> own;
    for (const Plan& leaf : leaves) own.push_back(take_within(conditions, ids_of(leaf->columns)));
    for (std::size_t at = 0; at < leaves.size(); ++at) {
      for (const Expr& condition : conditions) {
        if (Expr implied = implied_for(condition, ids_of(leaves[at]->columns)))
          own[at].push_back(implied);
      }
      leaves[at] = planned(leaves[at], simplified(own[at]));
    }
    return order_joins(leaves, conditions, registry_);
  }

  /// A mark that must be true, or false, needn't be made.
  Plan without_mark(Node node, const Exprs& filters) {
    for (const Expr& condition : filters) {
      const bool is_anti = condition->is_call("not");
      if (!is_same(is_anti ? condition->arguments[0] : condition, column(node.made[0]))) continue;
      const Plan narrowed = join(is_anti ? JoinKind::anti : JoinKind::semi, node.inputs[0],
                                 node.inputs[1], node.conditions);
      return planned(project(narrowed, node.made, {flag_constant(!is_anti)}), filters);
    }
    return nullptr;
  }

  Plan dropping_join(Node node, Exprs filters) {
    if (!std::exchange(node.has_sunk, true)) {
      node.conditions = simplified(node.conditions);
      node.inputs[1] =
          planned(node.inputs[1], take_within(node.conditions, ids_of(node.inputs[1]->columns)));
      if (const Plan lower = sunk(node.inputs[0], node)) return planned(lower, std::move(filters));
    }
    node.inputs[0] = planned(node.inputs[0], take_within(filters, ids_of(node.inputs[0]->columns)));
    return with_filters(std::move(node), std::move(filters));
  }

  Plan other_join(Node node, Exprs filters) {
    if (node.join == JoinKind::mark) {
      if (Plan plan = without_mark(node, filters)) return plan;
    }
    if (node.join == JoinKind::semi || node.join == JoinKind::anti)
      return dropping_join(std::move(node), std::move(filters));
    const auto needs_row_of = [&](int side) {
      return rejects_nulls(all_of(filters), ids_of(node.inputs[side]->columns));
    };
    if (node.join == JoinKind::full && needs_row_of(1)) std::swap(node.inputs[0], node.inputs[1]);
    if (node.join == JoinKind::full && needs_row_of(0)) node.join = JoinKind::left;
    if (node.join == JoinKind::left && needs_row_of(1)) {
      node.join = JoinKind::inner;
      return planned(finish(std::move(node)), std::move(filters));
    }
    node.conditions = simplified(node.conditions);
    const bool is_full = node.join == JoinKind::full;
    node.inputs = {
        planned(node.inputs[0],
                is_full ? Exprs() : take_within(filters, ids_of(node.inputs[0]->columns))),
        planned(node.inputs[1],
                is_full ? Exprs() : take_within(node.conditions, ids_of(node.inputs[1]->columns)))};
    return with_filters(std::move(node), std::move(filters));
  }

  Registry& registry_;
  std::map<Plan, int> readers_;
  std::map<Plan, Plan> bodies_;
};
}  // namespace

Plan optimize(const Plan& plan, const Columns& result, Registry& registry) {
  // Pruning first spares the planner the columns that nothing reads.
  const Plan lean = prune(plan, result);
  return prune(Optimizer(lean, registry).planned(lean), result);
}
}  // namespace whorl::sql
