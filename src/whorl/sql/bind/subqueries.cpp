#include <algorithm>

#include "whorl/sql/bind/binder.hpp"

namespace whorl::sql {
namespace {
/// Its parameters are the columns of enclosing queries that it uses.
Expr expression_for(Subquery subquery, const Exprs& tested, const Scope& scope) {
  for (const Scope* level = &scope; level != nullptr; level = level->outer) {
    for (const Attribute& one : level->attributes) {
      if (subquery.plan->free.contains(one.column.id) &&
          std::ranges::count(subquery.parameters, one.column) == 0)
        subquery.parameters.push_back(one.column);
    }
  }
  Exprs arguments = as_expressions(subquery.parameters);
  arguments.insert(arguments.end(), tested.begin(), tested.end());
  return make({.form = Form::subquery,
               .type = subquery.value ? subquery.value->type : Kind::boolean,
               .name = "subquery",
               .arguments = std::move(arguments),
               .subquery = std::make_shared<Subquery>(std::move(subquery))});
}

bool has_one_row(const Plan& plan) {
  return plan->step == Step::project ? has_one_row(plan->inputs[0])
                                     : plan->step == Step::aggregate && plan->keys.empty();
}

/// One row with these aggregates of the relation's only column. "rows" counts them all.
Relation summary(const Relation& rows, std::initializer_list<std::string> names,
                 Registry& registry) {
  Relation result;
  std::vector<AggregateCall> calls;
  for (const std::string& name : names) {
    calls.push_back(name == "rows" ? aggregate_call("count", {})
                                   : aggregate_call(name, {column(rows.attributes[0].column)}));
    result.attributes.push_back({"", name, registry.add(calls.back().type, name)});
  }
  result.plan = aggregate(rows.plan, {}, result.columns(), calls);
  return result;
}

/// It fails only in rows that ask for its value, so a CASE can guard it.
Expr only_value(const Columns& count_and_value) {
  const auto kernel = [](std::span<const Vector> arguments, Vector& result) {
    const Word* const counts = arguments[0].cells<Word>();
    if (std::any_of(counts, counts + result.size, [](Word count) { return count > 1; }))
      throw InputError("more than one row returned by a subquery used as an expression");
    result = arguments[1];
  };
  return call("only_value", count_and_value[1].type, as_expressions(count_and_value), kernel,
              false);
}
}  // namespace

Expr Binder::subquery(const Syntax& node, Scope& scope, bool is_null_false) {
  const std::string& kind = node["subLinkType"].text;
  if (kind == "ARRAY_SUBLINK") refuse(node, "ARRAY");
  const Relation rows = query(node["subselect"], &scope);
  if (kind == "EXISTS_SUBLINK") {
    names_of_subqueries_[&node] = "exists";
    return expression_for({.plan = rows.plan, .test = flag_constant(true)}, {}, scope);
  }
  if (kind == "EXPR_SUBLINK") {
    if (rows.attributes.size() != 1)
      fail(node, "subquery must return only one column; to compare rows, use IN");
    names_of_subqueries_[&node] = rows.attributes[0].name;
    if (has_one_row(rows.plan))
      return expression_for({rows.plan, {}, column(rows.attributes[0].column)}, {}, scope);
    const Relation one = summary(rows, {"rows", "any_value"}, registry_);
    return expression_for({one.plan, {}, only_value(one.columns())}, {}, scope);
  }
  const Exprs tested = row(node["testexpr"], scope);
  if (tested.size() != rows.attributes.size())
    fail(node, tested.size() < rows.attributes.size() ? "subquery has too many columns"
                                                      : "subquery has too few columns");
  const std::string sign = node["operName"] ? node["operName"].last_name() : "=";
  static const std::map<std::string, std::string> opposites{{"=", "<>"}, {"<>", "="}, {"<", ">="},
                                                            {">=", "<"}, {">", "<="}, {"<=", ">"}};
  if (!opposites.contains(sign)) refuse(node, "ANY or ALL with this operator");
  if (kind == "ANY_SUBLINK") return holds_for_any(sign, tested, rows, scope, is_null_false);
  return negation(holds_for_any(opposites.at(sign), tested, rows, scope, false));
}

// True if it holds for some row; else NULL if it is unknown for some; else false.
Expr Binder::holds_for_any(const std::string& sign, const Exprs& tested, const Relation& rows,
                           const Scope& scope, bool is_null_false) {
  Columns stand_ins;
  Exprs left;
  for (const Expr& value : tested) {
    stand_ins.push_back(registry_.add(value->type, "tested"));
    left.push_back(value->is_constant() ? value : column(stand_ins.back()));
  }
  const auto exists = [&](const std::function<Expr(const Expr&, const Exprs&)>& wanted) {
    Relation own = reread(rows);
    Expr test = compare_rows(sign, left, as_expressions(own.columns()));
    if (sign != "=" && tested.size() == 1) {
      own = summary(own, {"min", "max"}, registry_);
      test = any_of({operate(sign, {left[0], column(own.columns()[0])}),
                     operate(sign, {left[0], column(own.columns()[1])})});
    }
    return expression_for(
        {own.plan, {}, nullptr, stand_ins, wanted(test, as_expressions(own.columns()))}, tested,
        scope);
  };
  Expr holds = exists([](const Expr& test, const Exprs&) { return test; });
  if (is_null_false) return holds;
  Expr is_unknown;
  if (tested.size() == 1) {
    const Relation counts = summary(reread(rows), {"rows", "count"}, registry_);
    const Exprs both = as_expressions(counts.columns());
    const Expr has_null = expression_for({counts.plan,
                                          {},
                                          choice({operate(">", {both[0], whole_constant(0)}),
                                                  operate(">", both), null_of(Kind::boolean)})},
                                         {}, scope);
    is_unknown = any_of({has_null, all_of({is_null(tested[0]), negation(is_null(has_null))})});
  } else {
    // Pairs of rows are tried only where one has a NULL.
    const auto with_null_in = [](Exprs values, const Expr& test) {
      std::ranges::transform(values, values.begin(), is_null);
      return all_of({any_of(values), is_null(test)});
    };
    is_unknown =
        any_of({exists([&](const Expr& test, const Exprs& own) { return with_null_in(own, test); }),
                exists([&](const Expr& test, const Exprs&) { return with_null_in(left, test); })});
  }
  return choice(
      {holds, flag_constant(true), is_unknown, null_of(Kind::boolean), flag_constant(false)});
}
}  // namespace whorl::sql
