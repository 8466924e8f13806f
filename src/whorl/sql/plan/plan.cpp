#include "whorl/sql/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "whorl/core/error.hpp"
#include "whorl/sql/expression/functions.hpp"

namespace whorl::sql {
namespace {
constexpr int most_depth = 1000;

template <class AnyNode, class Visit>
void for_each_expression(AnyNode& node, const Visit& visit) {
  std::ranges::for_each(node.conditions, visit);
  std::ranges::for_each(node.values, visit);
  for (auto& call : node.aggregates) std::ranges::for_each(call.arguments, visit);
  for (auto& call : node.windows) {
    std::ranges::for_each(call.function.arguments, visit);
    std::ranges::for_each(call.range, visit);
  }
}
}  // namespace

Column Registry::add(Type type, std::string name) {
  constexpr std::size_t most_columns = 5'000'000;
  if (facts_.size() == most_columns) throw InputError("the query is too complex");
  facts_.push_back({std::move(name)});
  return {static_cast<int>(facts_.size()) - 1, type};
}

Columns Registry::add_like(const Columns& columns) {
  Columns copies;
  for (const Column& one : columns) copies.push_back(add(one.type, facts_[one.id].name));
  return copies;
}

Columns natural_columns(const Node& node) {
  switch (node.step) {
    case Step::filter:
    case Step::sort:
    case Step::limit:
    case Step::window:
    case Step::project:
      return node.hides_input ? node.made : node.inputs[0]->columns + node.made;
    case Step::join:
      return node.inputs[0]->columns +
             (node.join <= JoinKind::full ? node.inputs[1]->columns : node.made);
    default:
      return node.keys + node.made;
  }
}

Ids used_by(const Node& node) {
  Ids ids = ids_of(node.keys);
  for_each_expression(node, [&](const Expr& expression) { add_ids(expression, ids); });
  for (const SortKey& key : node.order) ids.insert(key.column.id);
  return ids;
}

Plan finish(Node node) {
  node.columns = natural_columns(node);
  node.free = node.step == Step::scan ? Ids() : used_by(node);
  node.depth = 0;
  for (const Plan& input : node.inputs) {
    for (const Column& one : input->columns) node.free.erase(one.id);
  }
  for (const Plan& input : node.inputs) {
    node.free.insert(input->free.begin(), input->free.end());
    node.depth = std::max(node.depth, input->depth + 1);
  }
  if (node.step == Step::working) node.free.insert(node.label);
  if (node.step == Step::recursion) node.free.erase(node.label);
  if (node.depth > most_depth)
    throw InputError(
        fmt::format("the query is nested too deeply: its plan passes {} steps", most_depth));
  return std::make_shared<Node>(std::move(node));
}

void substitute_in(Node& node, const Substitution& columns) {
  for_each_expression(node,
                      [&](Expr& expression) { expression = substitute(expression, columns); });
}

Exprs as_expressions(const Columns& columns) {
  Exprs values;
  std::ranges::transform(columns, std::back_inserter(values), column);
  return values;
}

Substitution substitution(const Columns& from, const Exprs& to) {
  Substitution pairs;
  for (std::size_t at = 0; at < from.size(); ++at) pairs.emplace(from[at].id, to[at]);
  return pairs;
}

Exprs same_values(const Columns& one, const Columns& other) {
  Exprs conditions;
  for (std::size_t at = 0; at < one.size(); ++at)
    conditions.push_back(operate(not_distinct, {column(one[at]), column(other[at])}));
  return conditions;
}

Plan scan(const TablePointer& table, Registry& registry) {
  Node node{.table = table, .fields = std::vector<std::size_t>(table->fields.size())};
  std::iota(node.fields.begin(), node.fields.end(), 0);
  for (const Field& field : table->fields)
    node.made.push_back(registry.add(field.type, field.name));
  return finish(std::move(node));
}

Plan filter(Plan input, Exprs conditions) {
  if (conditions.empty()) return input;
  return finish({Step::filter, {std::move(input)}, {}, std::move(conditions)});
}

Plan project(Plan input, Columns made, Exprs values) {
  if (made.empty()) return input;
  return finish({.step = Step::project,
                 .inputs = {std::move(input)},
                 .made = std::move(made),
                 .values = std::move(values)});
}

Plan join(JoinKind kind, Plan left, Plan right, Exprs conditions, Columns mark) {
  return finish({.step = Step::join,
                 .inputs = {std::move(left), std::move(right)},
                 .made = std::move(mark),
                 .conditions = std::move(conditions),
                 .join = kind});
}

Plan aggregate(Plan input, Columns keys, Columns made, std::vector<AggregateCall> calls) {
  Ids seen;
  std::erase_if(keys, [&](const Column& key) { return !seen.insert(key.id).second; });
  return finish({.step = Step::aggregate,
                 .inputs = {std::move(input)},
                 .made = std::move(made),
                 .keys = std::move(keys),
                 .aggregates = std::move(calls)});
}

Plan sort(Plan input, std::vector<SortKey> order) {
  if (order.empty()) return input;
  return finish({.step = Step::sort, .inputs = {std::move(input)}, .order = std::move(order)});
}

Plan shared(Plan body, Columns sources, Columns made) {
  return finish({.step = Step::shared,
                 .inputs = {std::move(body)},
                 .made = std::move(made),
                 .sources = {std::move(sources)}});
}

Columns columns_for(Plan& plan, const Exprs& values, Registry& registry) {
  const Ids present = ids_of(plan->columns);
  Columns columns;
  Columns made;
  Exprs added;
  for (const Expr& value : values) {
    if (value->is_column() && present.contains(value->column)) {
      columns.push_back(value->as_column());
      continue;
    }
    if (const std::size_t earlier = place_among(added, value); earlier < added.size()) {
      columns.push_back(made[earlier]);
      continue;
    }
    constexpr std::size_t longest_name = 60;
    std::string name = value->size > longest_name
                           ? value->name
                           : describe(value, [&](int id) { return registry[id].name; });
    if (name.size() > longest_name)
      name = value->is_constant() ? "constant"
                                  : value->name.substr(0, value->name.find('[')) + "(...)";
    columns.push_back(made.emplace_back(registry.add(value->type, name)));
    added.push_back(value);
  }
  plan = project(plan, std::move(made), std::move(added));
  return columns;
}

Column number_rows(Plan& plan, Columns keys, Registry& registry) {
  const Column number = registry.add(Kind::bigint, "row_number");
  plan = finish({.step = Step::window,
                 .inputs = {plan},
                 .made = {number},
                 .keys = std::move(keys),
                 .windows = {{{"row_number", {}, number.type}}}});
  return number;
}
}  // namespace whorl::sql
