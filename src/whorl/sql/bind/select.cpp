#include <fmt/format.h>

#include <algorithm>

#include "whorl/core/words.hpp"
#include "whorl/sql/bind/binder.hpp"

namespace whorl::sql {
namespace {
/// PostgreSQL's name for a result column, and whether it would stand under a cast.
std::pair<std::string, bool> name_for(const Syntax& node,
                                      const std::map<const Syntax*, std::string>& of_subqueries) {
  if (node.kind == "ColumnRef") return {node["fields"].last_name(), true};
  if (node.kind == "FuncCall") return {node["funcname"].last_name(), true};
  if (node.kind == "CoalesceExpr") return {"coalesce", true};
  if (node.kind == "GroupingFunc") return {"grouping", true};
  if (node.kind == "MinMaxExpr")
    return {node["op"].text == "IS_LEAST" ? "least" : "greatest", true};
  if (node["kind"].text == "AEXPR_NULLIF") return {"nullif", true};
  if (of_subqueries.contains(&node)) return {of_subqueries.at(&node), true};
  if (node.kind != "TypeCast" && node.kind != "CaseExpr") return {"?column?", false};
  auto inner = name_for(node[node.kind == "TypeCast" ? "arg" : "defresult"], of_subqueries);
  if (inner.second) return inner;
  return {node.kind == "TypeCast" ? node["typeName"]["names"].last_name() : "case", false};
}

bool is_bare_name(const Syntax& node) {
  return node.kind == "ColumnRef" && node["fields"].items.size() == 1 && !is_star(node);
}

Exprs values_of(const std::vector<Target>& targets) {
  Exprs values;
  for (const Target& target : targets) values.push_back(target.value);
  return values;
}

}  // namespace

Columns Relation::columns() const {
  Columns all;
  for (const Attribute& attribute : attributes) all.push_back(attribute.column);
  return all;
}

void Binder::fail(const Syntax& node, std::string_view message) const {
  statement_.fail_at(node.location(), message);
}

void Binder::refuse(const Syntax& node, std::string_view construct) const {
  fail(node, fmt::format("{} is not supported", construct));
}

Relation Binder::query(const Syntax& node, const Scope* outer, bool keeps_unknown) {
  if (node["intoClause"]) refuse(node["intoClause"]["rel"], "SELECT INTO");
  if (node["lockingClause"]) refuse(node, "FOR UPDATE");
  const std::size_t known = named_.size();
  const Syntax& with = node["withClause"];
  for (const Syntax& named : with["ctes"].items) {
    if (std::any_of(named_.begin() + static_cast<std::ptrdiff_t>(known), named_.end(),
                    [&](const NamedQuery& one) { return one.name == named["ctename"].text; }))
      fail(named,
           fmt::format(R"(WITH query name "{}" specified more than once)", named["ctename"].text));
    define(named, with["recursive"].is_present, outer);
  }
  Relation result;
  if (node["larg"] || node["valuesLists"]) {
    result = node["larg"] ? set_operation(node, outer) : values(node, outer);
    Scope scope{result.attributes, outer, "ORDER BY"};
    std::vector<Target> targets;
    for (const Attribute& one : result.attributes)
      targets.push_back({one.name, column(one.column)});
    std::vector<Ordering> order;
    for (const Syntax& item : node["sortClause"].items)
      order.push_back(ordering(item, output_or_expression(item["node"], scope, targets)));
    const auto keys = sort_keys(result.plan, order);
    result.plan = sort(result.plan, keys);
  } else {
    result = select(node, outer, keeps_unknown);
  }
  result.plan = limited(node, result.plan);
  named_.resize(known);
  return result;
}

Relation Binder::select(const Syntax& node, const Scope* outer, bool keeps_unknown) {
  auto [plan, attributes] = from(node["fromClause"], outer);
  Scope scope{std::move(attributes), outer};
  if (node["whereClause"]) plan = filtered(plan, {condition(node["whereClause"], scope, "WHERE")});
  Outputs all = outputs(node, scope, keeps_unknown);
  if (!scope.aggregates.empty() && changes_with_rounds(*plan))
    throw InputError("aggregate functions are not allowed in a recursive query's recursive term");
  if (node["groupClause"] || node["havingClause"] || !scope.aggregates.empty() ||
      !scope.groupings.empty())
    plan = grouped(node, plan, scope, all);
  return finish_select(node, windowed(filtered(plan, all.having), scope.windows), all);
}

Binder::Outputs Binder::outputs(const Syntax& node, Scope& scope, bool keeps_unknown) {
  Outputs all;
  scope.takes_aggregates = true;
  if (node["havingClause"]) all.having = {condition(node["havingClause"], scope, "HAVING")};
  scope.takes_windows = true;
  scope.named_windows = &node["windowClause"];
  for (const Syntax& target : node["targetList"].items) add_targets(target, scope, all.targets);
  for (Target& target : all.targets)
    target.value = keeps_unknown ? target.value : resolved(target.value);
  for (const Syntax& item : node["sortClause"].items)
    all.order.push_back(ordering(item, output_or_expression(item["node"], scope, all.targets)));
  for (const Syntax& item : node["distinctClause"].items) {
    if (!item.kind.empty())
      all.distinct_on.push_back(output_or_expression(item, scope, all.targets));
  }
  scope.takes_aggregates = scope.takes_windows = false;
  return all;
}

void Binder::add_targets(const Syntax& node, Scope& scope, std::vector<Target>& targets) {
  const Syntax& value = node["val"];
  if (!is_star(value)) {
    const Expr bound = expression(value, scope);
    const Attribute* const source =
        value.kind == "ColumnRef" ? find_attribute(value, scope) : nullptr;
    return targets.push_back({node["name"]        ? node["name"].text
                              : source != nullptr ? source->name
                                                  : name_for(value, names_of_subqueries_).first,
                              bound});
  }
  const auto& fields = value["fields"].items;
  if (fields.size() > 2) refuse(value, "a schema");
  const std::string& wanted = fields[0]["sval"].text;
  const std::size_t before = targets.size();
  for (const Scope* level = &scope; level != nullptr && targets.size() == before;
       level = wanted.empty() ? nullptr : level->outer) {
    for (const Attribute& one : level->attributes) {
      if (!one.is_extra && (wanted.empty() ? !one.is_hidden : one.table == wanted))
        targets.push_back({one.name, column(one.column)});
    }
  }
  if (targets.size() > before) return;
  fail(value, wanted.empty() ? "SELECT * with no tables specified is not valid"
                             : fmt::format(R"(missing FROM-clause entry for table "{}")", wanted));
}

Expr Binder::output_or_expression(const Syntax& node, Scope& scope,
                                  const std::vector<Target>& targets) {
  if (node.kind == "A_Const") {
    if (!node["ival"]) fail(node, "non-integer constant in ORDER BY or GROUP BY");
    const long place = statement_.integer_in(node);
    if (place < 1 || place > std::ssize(targets))
      fail(node, fmt::format("position {} is not in select list", place));
    return targets[place - 1].value;
  }
  for (const bool is_loose : {false, true}) {
    if (!is_bare_name(node)) break;
    const std::string name = node["fields"].last_name();
    Expr found;
    for (const Target& target : targets) {
      if (is_loose ? !is_loosely(name, target.name) : name != target.name) continue;
      if (found && !is_same(found, target.value))
        fail(node, fmt::format(R"("{}" is ambiguous)", name));
      found = target.value;
    }
    if (found) return found;
    const Attribute* const input = find_attribute(node, scope, false);
    if (input != nullptr && input->name == name) break;
  }
  return resolved(expression(node, scope));
}

Relation Binder::finish_select(const Syntax& node, Plan plan, const Outputs& outputs) {
  const Exprs targets = values_of(outputs.targets);
  const bool is_distinct = node["distinctClause"] && outputs.distinct_on.empty();
  Exprs all = targets;
  Exprs covered;
  for (std::size_t at = 0; at < outputs.order.size(); ++at) {
    const Expr& value = outputs.order[at].value;
    const Syntax& place = node["sortClause"].items[at]["node"];
    if (is_distinct && !has(targets, value))
      fail(place, "for SELECT DISTINCT, ORDER BY expressions must appear in select list");
    if (!has(outputs.distinct_on, value) &&
        !std::ranges::all_of(outputs.distinct_on,
                             [&](const Expr& key) { return has(covered, key); }))
      fail(place, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions");
    covered.push_back(value);
    all.push_back(value);
  }
  all.insert(all.end(), outputs.distinct_on.begin(), outputs.distinct_on.end());
  const Columns columns = computed(plan, all);

  Relation result;
  for (const Target& target : outputs.targets)
    result.attributes.push_back({"", target.name, columns[result.attributes.size()]});
  std::vector<SortKey> keys;
  for (const Ordering& one : outputs.order)
    keys.push_back({columns[targets.size() + keys.size()], one.descends, one.has_nulls_first});
  if (is_distinct) plan = aggregate(plan, result.columns());
  if (!outputs.distinct_on.empty()) {
    plan = sort(plan, keys);
    const Column number = number_rows(
        plan, {columns.end() - std::ssize(outputs.distinct_on), columns.end()}, registry_);
    plan = filter(plan, {operate("=", {column(number), whole_constant(1)})});
  }
  result.plan = sort(plan, keys);
  return result;
}

Ordering Binder::ordering(const Syntax& node, const Expr& value) const {
  if (node["useOp"]) refuse(node, "ORDER BY with USING");
  const bool descends = node["sortby_dir"].text == "SORTBY_DESC";
  const std::string& nulls = node["sortby_nulls"].text;
  return {value, descends,
          nulls == "SORTBY_NULLS_DEFAULT" ? descends : nulls == "SORTBY_NULLS_FIRST"};
}

std::vector<SortKey> Binder::sort_keys(Plan& plan, const std::vector<Ordering>& order) {
  std::vector<SortKey> keys;
  for (const Ordering& one : order)
    keys.push_back({computed(plan, {one.value})[0], one.descends, one.has_nulls_first});
  return keys;
}

Columns Binder::computed(Plan& plan, Exprs values) {
  std::map<Expr, Expr> done;
  for (Expr& value : values) {
    if (!done.contains(value)) done.emplace(value, unnest(plan, value, registry_));
    value = done.at(value);
  }
  return columns_for(plan, values, registry_);
}

// Plain conditions come first, so that a subquery gets the fewest values to work on.
Plan Binder::filtered(Plan plan, const Exprs& conditions) {
  if (conditions.empty()) return plan;
  Exprs terms = terms_of(all_of(conditions));
  // NOLINTNEXTLINE(modernize-use-ranges): clang 14, which builds the fuzzers, has no views.
  const auto nested = std::stable_partition(terms.begin(), terms.end(), std::not_fn(has_subquery));
  plan = filter(plan, {terms.begin(), nested});
  for (auto term = nested; term != terms.end(); ++term) {
    const Expr flat = unnest(plan, *term, registry_);
    plan = filter(plan, {flat});
  }
  return plan;
}

Word Binder::count_in(const Syntax& node, std::string_view clause, Word if_null) {
  if (!node) return if_null;
  Scope scope{{}, nullptr, clause};
  const Expr value = expression(node, scope);
  const Expr count = placing(node, [&] { return cast(value, Kind::bigint); });
  if (!count->is_constant())
    refuse(node, fmt::format("{} with anything but a constant number", clause));
  if (count->is_null()) return if_null;
  if (*count->value.cells<Word>() < 0) fail(node, fmt::format("{} must not be negative", clause));
  return *count->value.cells<Word>();
}

Plan Binder::limited(const Syntax& node, Plan plan) {
  if (node["limitOption"].text == "LIMIT_OPTION_WITH_TIES") refuse(node["limitCount"], "WITH TIES");
  if (!node["limitCount"] && !node["limitOffset"]) return plan;
  return finish(
      {.step = Step::limit,
       .inputs = {std::move(plan)},
       .offset = static_cast<std::size_t>(count_in(node["limitOffset"], "OFFSET", 0)),
       .count = static_cast<std::size_t>(count_in(node["limitCount"], "LIMIT", Node::no_limit))});
}
}  // namespace whorl::sql
