// The method of Neumann and Kemper (2015): a subquery is joined with the distinct values of its
// parameters, and that join sinks until nothing below it uses them.
#include <algorithm>

#include "whorl/core/error.hpp"
#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/plan/plan.hpp"

namespace whorl::sql {
namespace {
/// A plan for all values of the parameters at once, which says in `own` which each row is for.
struct ForAll {
  Plan plan;
  Columns own;
};

class Decorrelator {
 public:
  Decorrelator(Plan domain, Columns parameters, Registry& registry)
      : domain_(std::move(domain)), parameters_(std::move(parameters)), registry_(registry) {}

  ForAll rewrite(const Plan& plan) {
    if (!depends(plan)) {
      const auto [values, own] = domain();
      return {join(JoinKind::inner, values, plan, {}), own};
    }
    Node node = *plan;
    if (node.step == Step::join) return rewrite_join(std::move(node));
    if (node.step == Step::append || node.step == Step::shared)
      return rewrite_sources(std::move(node));
    if (node.step == Step::recursion)
      throw InputError("a recursive query that uses a column of an outer query is not supported");
    const auto [input, own] = rewrite(node.inputs[0]);
    node.inputs[0] = input;
    substitute_in(node, substitution(parameters_, as_expressions(own)));
    if (node.step == Step::limit) return {limit_each(node, own), own};
    if (node.step == Step::aggregate && node.keys.empty())
      return total_for_each(std::move(node), own);
    if (node.step == Step::aggregate || node.step == Step::window) node.keys = node.keys + own;
    return {finish(std::move(node)), own};
  }

 private:
  [[nodiscard]] bool depends(const Plan& plan) const {
    return std::ranges::any_of(parameters_,
                               [&](const Column& one) { return plan->free.contains(one.id); });
  }

  ForAll domain() {
    const Columns own = registry_.add_like(parameters_);
    return {shared(domain_, domain_->columns, own), own};
  }

  ForAll rewrite_join(Node node) {
    const bool is_full = node.join == JoinKind::full;
    const bool needs_right = is_full || depends(node.inputs[1]);
    const bool needs_left = node.join != JoinKind::inner || depends(node.inputs[0]) || !needs_right;
    std::vector<Columns> owns;
    for (const int side : {0, 1}) {
      if (side == 0 ? !needs_left : !needs_right) continue;
      ForAll found = rewrite(node.inputs[side]);
      node.inputs[side] = found.plan;
      owns.push_back(found.own);
    }
    substitute_in(node, substitution(parameters_, as_expressions(owns[0])));
    if (owns.size() == 2)
      std::ranges::copy(same_values(owns[0], owns[1]), std::back_inserter(node.conditions));
    Plan plan = finish(std::move(node));
    if (!is_full) return {plan, owns[0]};
    Exprs either;
    for (std::size_t at = 0; at < parameters_.size(); ++at)
      either.push_back(coalesce({column(owns[0][at]), column(owns[1][at])}));
    const Columns own = columns_for(plan, either, registry_);
    return {plan, own};
  }

  ForAll rewrite_sources(Node node) {
    for (std::size_t at = 0; at < node.inputs.size(); ++at) {
      if (!done_.contains(node.inputs[at]))
        done_.emplace(node.inputs[at], rewrite(node.inputs[at]));
      const ForAll& found = done_.at(node.inputs[at]);
      node.inputs[at] = found.plan;
      node.sources[at] = node.sources[at] + found.own;
    }
    const Columns own = registry_.add_like(parameters_);
    node.made = node.made + own;
    return {finish(std::move(node)), own};
  }

  Plan limit_each(const Node& node, const Columns& own) {
    Plan plan = node.inputs[0];
    const Expr number = column(number_rows(plan, own, registry_));
    const auto whole = [](std::size_t count) {
      return whole_constant(static_cast<Word>(std::min(count, Node::no_limit)));
    };
    return filter(plan, {operate(">", {number, whole(node.offset)}),
                         operate("<=", {number, whole(node.offset + node.count)})});
  }

  /// Values without rows get a total too, in which a count is 0.
  ForAll total_for_each(Node node, const Columns& inner) {
    Columns counts;
    Exprs values;
    for (std::size_t at = 0; at < node.made.size(); ++at) {
      if (node.aggregates[at].name != "count") continue;
      counts.push_back(std::exchange(node.made[at], registry_.add(Kind::bigint, "count")));
      values.push_back(coalesce({column(node.made[at]), whole_constant(0)}));
    }
    node.keys = inner;
    const auto [all, own] = domain();
    return {project(join(JoinKind::left, all, finish(std::move(node)), same_values(own, inner)),
                    counts, values),
            own};
  }

  Plan domain_;
  Columns parameters_;
  Registry& registry_;
  std::map<Plan, ForAll> done_;
};
}  // namespace

Exprs decorrelate(Plan& left, Plan& right, const Columns& parameters, const Exprs& arguments,
                  Registry& registry, const Expr& guard) {
  if (parameters.empty()) return {};
  const Columns outer = columns_for(left, arguments, registry);
  const Columns guards = columns_for(left, guard ? Exprs{guard} : Exprs(), registry);
  const Columns copies = registry.add_like(outer);
  const Columns flags = registry.add_like(guards);
  const Plan domain = aggregate(
      filter(shared(left, outer + guards, copies + flags), as_expressions(flags)), copies);
  left = shared(left, left->columns, left->columns);
  const auto [plan, own] = Decorrelator(domain, parameters, registry).rewrite(right);
  right = plan;
  return same_values(outer, own);
}
}  // namespace whorl::sql
