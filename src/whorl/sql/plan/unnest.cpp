#include <algorithm>

#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/plan/plan.hpp"

namespace whorl::sql {
namespace {
/// If only the filters at its top use the parameters: the plan below those, whose conditions then
/// join the others. Else null.
Plan without_correlation(const Plan& plan, const Ids& parameters, Exprs& conditions) {
  if (std::ranges::none_of(parameters, [&](int id) { return plan->free.contains(id); }))
    return plan;
  if (plan->step == Step::project) {
    for (Expr& condition : conditions)
      condition = substitute(condition, substitution(plan->made, plan->values));
  } else if (plan->step == Step::filter) {
    conditions.insert(conditions.begin(), plan->conditions.begin(), plan->conditions.end());
  } else {
    return nullptr;
  }
  return without_correlation(plan->inputs[0], parameters, conditions);
}

class Unnester {
 public:
  Unnester(Plan& plan, Registry& registry) : plan_(plan), registry_(registry) {}

  /// Only rows that pass the guard will ask for its value. That may be null.
  Expr unnest(const Expr& expression, const Expr& guard) {
    return replace(expression, [&](const Expr& part) -> Expr {
      if (part->form == Form::choice || part->form == Form::first)
        return has_subquery(part) ? in_branches(*part, guard) : part;
      if (part->form != Form::subquery) return nullptr;
      // BETWEEN and the like repeat their operand.
      if (done_.contains({part, nullptr})) return done_.at({part, nullptr});
      if (!done_.contains({part, guard}))
        done_.emplace(std::pair(part, guard), joined(*part, guard));
      return done_.at({part, guard});
    });
  }

 private:
  Expr in_branches(Expression expression, Expr open) {
    const auto within = [](const Expr& outer, const Expr& inner) {
      return outer ? all_of({outer, inner}) : inner;
    };
    Exprs& parts = expression.arguments;
    for (std::size_t at = 0; at < parts.size(); ++at) {
      parts[at] = unnest(parts[at], open);
      if (std::none_of(parts.begin() + static_cast<std::ptrdiff_t>(at) + 1, parts.end(),
                       has_subquery))
        break;
      if (expression.form == Form::first) {
        open = within(open, is_null(parts[at]));
        continue;
      }
      const Expr holds = operate(not_distinct, {parts[at++], flag_constant(true)});
      parts[at] = unnest(parts[at], within(open, holds));
      open = within(open, negation(holds));
    }
    return make(std::move(expression));
  }

  Expr joined(const Expression& expression, const Expr& guard) {
    const Subquery& subquery = *expression.subquery;
    Exprs arguments;
    for (const Expr& argument : expression.arguments) {
      const Expr value = unnest(argument, guard);
      arguments.push_back(
          guard && !value->is_column() ? choice({guard, value, null_of(value->type)}) : value);
    }
    const Exprs tested(arguments.begin() + std::ssize(subquery.parameters), arguments.end());
    arguments.resize(subquery.parameters.size());
    return subquery.value ? value_of(subquery, arguments, guard)
                          : mark_of(subquery, arguments, tested, guard);
  }

  Expr value_of(const Subquery& subquery, const Exprs& arguments, const Expr& guard) {
    Plan inner = subquery.plan;
    Exprs conditions = decorrelate(plan_, inner, subquery.parameters, arguments, registry_, guard);
    // The same subquery may be joined twice, so its columns need ids of their own.
    Ids used = ids_of(subquery.value);
    for (const Expr& condition : conditions) add_ids(condition, used);
    Columns sources = inner->columns;
    std::erase_if(sources, [&](const Column& one) { return !used.contains(one.id); });
    const Columns made = registry_.add_like(sources);
    const Substitution renamed = substitution(sources, as_expressions(made));
    for (Expr& condition : conditions) condition = substitute(condition, renamed);
    plan_ = join(guard && !conditions.empty() ? JoinKind::left : JoinKind::inner, plan_,
                 shared(inner, sources, made), conditions);
    return substitute(subquery.value, renamed);
  }

  Expr mark_of(const Subquery& subquery, const Exprs& arguments, const Exprs& tested,
               const Expr& guard) {
    const Expr test = substitute(subquery.test, substitution(subquery.tested, tested));
    Exprs conditions{test};
    Plan inner = guard
                     ? nullptr
                     : without_correlation(subquery.plan, ids_of(subquery.parameters), conditions);
    if (inner) {
      for (Expr& condition : conditions)
        condition = substitute(condition, substitution(subquery.parameters, arguments));
    } else {
      inner = subquery.plan;
      conditions = decorrelate(plan_, inner, subquery.parameters, arguments, registry_, guard);
      conditions.push_back(test);
    }
    if (is_flag(all_of(conditions), true))
      inner = finish({.step = Step::limit, .inputs = {inner}, .count = 1});
    const Column mark = registry_.add(Kind::boolean, "exists");
    plan_ = join(JoinKind::mark, plan_, inner, conditions, {mark});
    return column(mark);
  }

  Plan& plan_;
  Registry& registry_;
  std::map<std::pair<Expr, Expr>, Expr> done_;
};
}  // namespace

Expr unnest(Plan& plan, const Expr& expression, Registry& registry) {
  return Unnester(plan, registry).unnest(expression, nullptr);
}
}  // namespace whorl::sql
