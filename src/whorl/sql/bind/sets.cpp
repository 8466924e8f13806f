// WITH, set operations and VALUES.
#include <fmt/format.h>

#include <algorithm>

#include "whorl/sql/bind/binder.hpp"
#include "whorl/sql/expression/evaluate.hpp"

namespace whorl::sql {
namespace {
bool is_plain_union(const Syntax& node, bool is_all) {
  return node["op"].text == "SETOP_UNION" && node["all"].is_present == is_all &&
         !node["sortClause"] && !node["limitCount"] && !node["limitOffset"] && !node["withClause"];
}

/// A quoted number must keep its own digits when it meets a decimal.
Expr literal_or_column(const Plan& plan, const Column& wanted) {
  if (wanted.type.kind != Kind::unknown || plan->inputs.size() != 1) return column(wanted);
  const std::size_t at = std::ranges::find(plan->made, wanted) - plan->made.begin();
  if (at == plan->made.size()) return literal_or_column(plan->inputs[0], wanted);
  return at < plan->values.size() && plan->values[at]->is_constant() ? plan->values[at]
                                                                     : column(wanted);
}

void require_equal_widths(const Relation& one, const Relation& other, std::string_view construct) {
  if (one.attributes.size() != other.attributes.size())
    throw InputError(fmt::format("each {} query must have the same number of columns", construct));
}
}  // namespace

void Binder::define(const Syntax& named, bool may_recur, const Scope* outer) {
  const Syntax& body = named["ctequery"];
  if (body.kind != "SelectStmt") refuse(named, "a WITH that changes data");
  if (named["search_clause"] || named["cycle_clause"]) refuse(named, "SEARCH or CYCLE");
  const bool has_rounds = may_recur && is_plain_union(body, body["all"].is_present);
  auto relation =
      has_rounds ? placing(named, [&] { return recursion(named, outer); }) : std::nullopt;
  if (!relation) relation = query(body, outer);
  rename(*relation, "", named["aliascolnames"], named);
  named_.push_back({named["ctename"].text, std::move(*relation)});
}

std::optional<Relation> Binder::recursion(const Syntax& named, const Scope* outer) {
  const Syntax& body = named["ctequery"];
  std::vector<Relation> sides{query(body["larg"], outer)};
  rename(sides[0], "", named["aliascolnames"], named);
  const int label = --labels_;
  // A round may need wider types than the start has, and must then be bound again.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Columns before = sides[0].columns();
    named_.push_back({named["ctename"].text, sides[0], label});
    sides.resize(2);
    sides[1] = query(body["rarg"], outer, true);
    named_.pop_back();
    if (!sides[1].plan->free.contains(label)) return std::nullopt;
    give_common_types(sides, "UNION");
    const Columns after = sides[0].columns();
    if (std::ranges::equal(before, after, {}, &Column::type, &Column::type)) {
      const Columns made = registry_.add_like(after);
      Relation result{finish({.step = Step::recursion,
                              .inputs = {sides[0].plan, sides[1].plan},
                              .made = made,
                              .sources = {after, sides[1].columns()},
                              .label = label,
                              .is_distinct = !body["all"]}),
                      sides[0].attributes};
      for (std::size_t at = 0; at < made.size(); ++at) result.attributes[at].column = made[at];
      return result;
    }
    for (Attribute& one : sides[0].attributes) {
      const Type type = one.column.type;
      if (type.kind == Kind::decimal)
        one.column =
            computed(sides[0].plan,
                     {cast(column(one.column), {type.kind, Type::most_digits, type.scale})})[0];
    }
  }
  throw InputError(
      "a column of this recursive query gains decimal places in each round: cast it to one type");
}

void Binder::give_common_types(std::vector<Relation>& parts, std::string_view construct) {
  std::vector<Exprs> values(parts.size());
  for (const Relation& part : parts) require_equal_widths(parts[0], part, construct);
  for (std::size_t at = 0; at < parts[0].attributes.size(); ++at) {
    Exprs across;
    for (const Relation& part : parts)
      across.push_back(literal_or_column(part.plan, part.attributes[at].column));
    unify(across, construct);
    for (std::size_t part = 0; part < parts.size(); ++part) values[part].push_back(across[part]);
  }
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const Columns columns = computed(parts[part].plan, values[part]);
    for (std::size_t at = 0; at < columns.size(); ++at)
      parts[part].attributes[at].column = columns[at];
  }
}

Relation Binder::appended(std::vector<Relation> parts, std::string_view construct) {
  give_common_types(parts, construct);
  Node node{.step = Step::append};
  Relation result{nullptr, parts[0].attributes};
  for (Attribute& one : result.attributes)
    node.made.push_back(one.column = registry_.add(one.column.type, one.name));
  for (const Relation& part : parts) {
    node.inputs.push_back(part.plan);
    node.sources.push_back(part.columns());
  }
  result.plan = finish(std::move(node));
  return result;
}

Relation Binder::set_operation(const Syntax& node, const Scope* outer) {
  const std::string construct = node["op"].text.substr(std::string_view("SETOP_").size());
  const bool is_all = node["all"].is_present;
  std::vector<const Syntax*> sides{&node["larg"], &node["rarg"]};
  while (construct == "UNION" && is_plain_union(*sides[0], is_all)) {
    const Syntax& inner = *sides[0];
    sides[0] = &inner["rarg"];
    sides.insert(sides.begin(), &inner["larg"]);
  }
  std::vector<Relation> parts;
  for (const Syntax* side : sides) parts.push_back(query(*side, outer, true));
  if (construct == "UNION") {
    Relation result = appended(std::move(parts), construct);
    if (!is_all) result.plan = aggregate(result.plan, result.columns());
    return result;
  }
  give_common_types(parts, construct);
  // With ALL, the nth copy of a row pairs off with the other side's nth.
  std::array keys{parts[0].columns(), parts[1].columns()};
  for (const int side : {0, 1}) {
    if (is_all) keys[side].push_back(number_rows(parts[side].plan, keys[side], registry_));
  }
  parts[0].plan = join(construct == "INTERSECT" ? JoinKind::semi : JoinKind::anti,
                       is_all ? parts[0].plan : aggregate(parts[0].plan, keys[0]), parts[1].plan,
                       same_values(keys[0], keys[1]));
  return parts[0];
}

Relation Binder::values(const Syntax& node, const Scope* outer) {
  const auto& rows = node["valuesLists"].items;
  Scope scope{{}, outer, "VALUES"};
  std::vector<Exprs> columns(rows[0].items.size());
  for (const Syntax& one : rows) {
    if (one.items.size() != columns.size())
      fail(one.items[0], "VALUES lists must all be the same length");
    for (std::size_t at = 0; at < columns.size(); ++at)
      columns[at].push_back(expression(one.items[at], scope));
  }
  std::vector<Field> fields;
  bool is_constant = true;
  for (Exprs& cells : columns) {
    const Type type = placing(rows[0].items[fields.size()], [&] { return unify(cells, "VALUES"); });
    fields.push_back({fmt::format("column{}", fields.size() + 1), type});
    is_constant = is_constant && std::ranges::all_of(cells, &Expression::is_constant);
  }
  Builder constants;
  std::vector<Relation> parts;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    Exprs cells;
    for (const Exprs& one : columns) cells.push_back(one[at]);
    if (is_constant) {
      constants.append(evaluate(cells, {1}));
      continue;
    }
    Relation& part = parts.emplace_back(Relation{one_row()});
    for (const Column& one : computed(part.plan, cells))
      part.attributes.push_back({"", fields[part.attributes.size()].name, one});
  }
  return is_constant ? read(table_of("values", fields, constants.batch()))
                     : appended(std::move(parts), "VALUES");
}
}  // namespace whorl::sql
