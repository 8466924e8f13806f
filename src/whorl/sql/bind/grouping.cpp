#include <fmt/format.h>

#include <algorithm>

#include "whorl/sql/bind/binder.hpp"

namespace whorl::sql {
namespace {
constexpr std::size_t most_sets = 4096;

/// Aggregates skip rows with a NULL.
Expr only_where(const Expr& condition, const Expr& value) {
  return choice({condition, value, null_of(Kind::unknown)});
}

std::vector<GroupingSet> crossed(const std::vector<GroupingSet>& ones,
                                 const std::vector<GroupingSet>& others) {
  if (ones.size() * others.size() > most_sets)
    throw InputError(fmt::format("too many grouping sets present (maximum {})", most_sets));
  std::vector<GroupingSet> sets;
  for (const GroupingSet& one : ones) {
    for (const GroupingSet& other : others)
      sets.emplace_back(one).insert(other.begin(), other.end());
  }
  return sets;
}

/// A bit for each of the arguments that is not in the set.
Expr grouping_mask(const Exprs& arguments, const Exprs& keys, const GroupingSet& set) {
  if (arguments.size() > 31) throw InputError("GROUPING must have fewer than 32 arguments");
  Word mask = 0;
  for (const Expr& argument : arguments) {
    const std::size_t place = place_among(keys, argument);
    if (place == keys.size())
      throw InputError(
          "arguments to GROUPING must be grouping expressions of the associated query level");
    mask = 2 * mask + (set.contains(place) ? 0 : 1);
  }
  return whole_constant(mask, Kind::integer);
}
}  // namespace

AggregateCall Binder::aggregate_in(const Syntax& node, Scope& scope) {
  const std::string name = node["funcname"].last_name();
  Exprs arguments = expressions(node["args"], scope);
  if (node["agg_within_group"].is_present != name.starts_with("percentile_"))
    fail(node, fmt::format("WITHIN GROUP is {} for aggregate {}",
                           node["agg_within_group"] ? "not allowed" : "required", name));
  if (node["agg_within_group"]) {
    const auto& items = node["agg_order"].items;
    if (items.size() > 1 || ordering(items[0], nullptr).descends)
      refuse(node, "a percentile in descending order, or by several keys,");
    arguments.insert(arguments.begin(), expression(items[0]["node"], scope));
  }
  if (name == "count" && arguments.empty() && !node["agg_star"])
    fail(node, "count(*) must be used to count rows");
  if (node["agg_filter"]) {
    const Expr passes = as_condition(expression(node["agg_filter"], scope, true), "FILTER");
    if (node["agg_star"]) arguments.push_back(flag_constant(true));
    for (Expr& argument : arguments) {
      if (&argument == arguments.data() || !argument->is_constant())
        argument = only_where(passes, argument);
    }
  }
  return aggregate_call(name, arguments);
}

Expr Binder::pending_aggregate(const Syntax& node, Scope& scope) {
  if (!scope.takes_aggregates)
    fail(node, fmt::format("aggregate functions are not allowed in {}", scope.clause));
  Scope within{scope.attributes, scope.outer,
               "the arguments of an aggregate: they cannot be nested"};
  PendingAggregate pending{{}, aggregate_in(node, within), node["agg_distinct"].is_present};
  for (const Syntax& item : node["agg_order"].items) {
    if (pending.call.name == "string_agg")
      pending.order.push_back(ordering(item, resolved(expression(item["node"], within))));
  }
  Ids used;
  for (const Expr& argument : pending.call.arguments) add_ids(argument, used);
  if (!used.empty() && std::ranges::none_of(scope.attributes, [&](const Attribute& one) {
        return used.contains(one.column.id);
      }))
    refuse(node, "an aggregate of an outer query's columns alone");
  for (const PendingAggregate& earlier : scope.aggregates) {
    if (earlier.call.name == pending.call.name && earlier.is_distinct == pending.is_distinct &&
        are_same(earlier.call.arguments, pending.call.arguments) && earlier.order == pending.order)
      return column(earlier.result);
    if (!earlier.order.empty() && !pending.order.empty() && earlier.order != pending.order)
      refuse(node, "more than one ORDER BY among the aggregates of a query");
  }
  pending.result = registry_.add(pending.call.type, pending.call.name);
  return column(scope.aggregates.emplace_back(std::move(pending)).result);
}

std::vector<GroupingSet> Binder::grouping_sets(const Syntax& node, Scope& scope,
                                               const std::vector<Target>& targets, Exprs& keys) {
  const bool is_set = node.kind == "GroupingSet";
  if (!is_set && node.kind != "RowExpr") {
    const bool is_input =
        node.kind == "ColumnRef" && !is_star(node) && find_attribute(node, scope, false) != nullptr;
    const Expr key =
        is_input ? expression(node, scope) : output_or_expression(node, scope, targets);
    const Ids used = ids_of(key);
    const auto is_used = [&](const auto& pending) { return used.contains(pending.result.id); };
    if (std::ranges::any_of(scope.aggregates, is_used) ||
        std::ranges::any_of(scope.windows, is_used) ||
        std::ranges::any_of(scope.groupings, is_used))
      fail(node, "aggregate and window functions are not allowed in GROUP BY");
    const std::size_t place = place_among(keys, key);
    if (place == keys.size()) keys.push_back(key);
    return {{place}};
  }
  const std::string& kind = node["kind"].text;
  std::vector<GroupingSet> sets(kind == "GROUPING_SET_SETS" ? 0 : 1);
  for (const Syntax& item : node[is_set ? "content" : "args"].items) {
    std::vector<GroupingSet> own = grouping_sets(item, scope, targets, keys);
    if (kind == "GROUPING_SET_SETS") {
      sets.insert(sets.end(), own.begin(), own.end());
    } else if (kind == "GROUPING_SET_ROLLUP") {
      sets.insert(sets.begin(), crossed({sets[0]}, own)[0]);
    } else {
      if (kind == "GROUPING_SET_CUBE") own.emplace_back();
      sets = crossed(sets, own);
    }
  }
  return sets;
}

Plan Binder::grouped(const Syntax& node, Plan plan, Scope& scope, Outputs& outputs) {
  scope.clause = "GROUP BY";
  Exprs keys;
  std::vector<GroupingSet> sets(1);
  for (const Syntax& item : node["groupClause"].items)
    sets = crossed(sets, grouping_sets(item, scope, outputs.targets, keys));
  if (node["groupDistinct"]) {
    const std::set<GroupingSet> distinct(sets.begin(), sets.end());
    sets.assign(distinct.begin(), distinct.end());
  }
  const Ids inputs = ids_of(plan->columns);
  Columns columns = computed(plan, keys);
  for (PendingAggregate& pending : scope.aggregates) {
    for (Expr& argument : pending.call.arguments) argument = unnest(plan, argument, registry_);
    for (Ordering& one : pending.order) one.value = unnest(plan, one.value, registry_);
  }
  plan = aggregated_by_sets(plan, keys, columns, sets, scope);

  const auto regroup = [&](Expr& value) {
    value = replace(value, [&](const Expr& part) -> Expr {
      const std::size_t place = place_among(keys, part);
      if (place < keys.size() && (!part->is_constant() || part == keys[place]))
        return column(columns[place]);
      if (!part->is_column() || !inputs.contains(part->column)) return nullptr;
      throw InputError(fmt::format(
          R"(column "{}" must appear in the GROUP BY clause or be used in an aggregate function)",
          registry_[part->column].name));
    });
  };
  for (std::size_t at = 0; at < outputs.targets.size(); ++at) {
    const auto& places = node["targetList"].items;
    placing(places[std::min(at, places.size() - 1)], [&] { regroup(outputs.targets[at].value); });
  }
  std::ranges::for_each(outputs.having, regroup);
  std::ranges::for_each(outputs.distinct_on, regroup);
  std::ranges::for_each(outputs.order, regroup, &Ordering::value);
  for (PendingWindow& window : scope.windows) {
    for (Exprs* values : {&window.keys, &window.call.function.arguments, &window.call.range})
      std::ranges::for_each(*values, regroup);
    std::ranges::for_each(window.order, regroup, &Ordering::value);
  }
  return plan;
}

Plan Binder::aggregated_by_sets(const Plan& plan, const Exprs& keys, Columns& columns,
                                const std::vector<GroupingSet>& sets, const Scope& scope) {
  Columns masks;
  for (const PendingGrouping& grouping : scope.groupings) masks.push_back(grouping.result);
  Columns results = masks;
  for (const PendingAggregate& pending : scope.aggregates) results.push_back(pending.result);
  Node all{.step = Step::append};
  for (const GroupingSet& set : sets) {
    Columns own;
    Exprs shown;
    for (std::size_t at = 0; at < keys.size(); ++at) {
      if (set.contains(at)) own.push_back(columns[at]);
      shown.push_back(set.contains(at) ? column(columns[at]) : null_of(columns[at].type));
    }
    Exprs values;
    for (const PendingGrouping& grouping : scope.groupings)
      values.push_back(grouping_mask(grouping.keys, keys, set));
    const Plan rows = sets.size() == 1 ? plan : shared(plan, plan->columns, plan->columns);
    Plan branch = project(aggregated(rows, own, scope.aggregates), masks, values);
    if (sets.size() == 1) return branch;
    all.sources.push_back(computed(branch, shown) + results);
    all.inputs.push_back(branch);
  }
  columns = registry_.add_like(columns);
  all.made = columns + results;
  return finish(std::move(all));
}

Plan Binder::aggregated(Plan plan, const Columns& keys, std::vector<PendingAggregate> pending) {
  const bool has_one_distinct =
      !pending.empty() && std::ranges::all_of(pending, [&](const PendingAggregate& one) {
        return one.is_distinct && one.order.empty() &&
               are_same(one.call.arguments, pending[0].call.arguments);
      });
  if (has_one_distinct) {
    const Columns values = computed(plan, pending[0].call.arguments);
    plan = aggregate(plan, keys + values);
    for (PendingAggregate& one : pending)
      one.call.arguments = as_expressions(values), one.is_distinct = false;
  }
  Columns made;
  std::vector<AggregateCall> calls;
  std::vector<Ordering> order;
  for (PendingAggregate& one : pending) {
    if (one.is_distinct) {
      const Columns values = computed(plan, one.call.arguments);
      const Expr is_first =
          operate("=", {column(number_rows(plan, keys + values, registry_)), whole_constant(1)});
      one.call.arguments[0] = only_where(is_first, column(values[0]));
    }
    if (!one.order.empty()) order = one.order;
    made.push_back(one.result);
    calls.push_back(one.call);
  }
  const auto sorted_by = sort_keys(plan, order);
  return aggregate(sort(plan, sorted_by), keys, made, calls);
}
}  // namespace whorl::sql
