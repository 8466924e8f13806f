#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "whorl/core/words.hpp"
#include "whorl/sql/bind/binder.hpp"

namespace whorl::sql {
namespace {
void require_other_names(const Relation& one, const Relation& other) {
  std::set<std::string_view> tables;
  for (const Attribute& attribute : one.attributes) tables.insert(attribute.table);
  for (const Attribute& attribute : other.attributes) {
    if (!attribute.table.empty() && !attribute.is_file && tables.contains(attribute.table))
      throw InputError(fmt::format(R"(table name "{}" specified more than once)", attribute.table));
  }
}

Attribute& joined_on(Relation& side, const std::string& name) {
  for (const bool is_loose : {false, true}) {
    const auto is_meant = [&](const Attribute& one) {
      return !one.is_hidden && (is_loose ? is_loosely(name, one.name) : name == one.name);
    };
    const auto count = std::ranges::count_if(side.attributes, is_meant);
    if (count > 1) throw InputError(fmt::format(R"(common column name "{}" is ambiguous)", name));
    if (count == 1) return *std::ranges::find_if(side.attributes, is_meant);
  }
  throw InputError(
      fmt::format(R"(column "{}" specified in USING clause does not exist in both tables)", name));
}

std::vector<std::string> common_names(const Syntax& node, const Relation& left,
                                      const Relation& right) {
  std::vector<std::string> names;
  for (const Syntax& name : node["usingClause"].items) names.push_back(name["sval"].text);
  for (const Attribute& one : left.attributes) {
    const auto is_meant = [&](const Attribute& other) {
      return !other.is_hidden && other.name == one.name;
    };
    if (node["isNatural"] && !one.is_hidden && !one.is_extra &&
        std::ranges::any_of(right.attributes, is_meant))
      names.push_back(one.name);
  }
  return names;
}
}  // namespace

bool is_loosely(std::string_view word, std::string_view name) {
  // The parser cuts names off at 63 bytes, and never within a character.
  if (word.size() >= 60 && name.size() > 63) name = name.substr(0, word.size());
  return word.size() == name.size() && (word == name || word == ascii_lower(name));
}

Plan Binder::one_row() { return scan(table_of("one row", {}, {1}), registry_); }

Relation Binder::read(const TablePointer& table) {
  Relation relation{scan(table, registry_)};
  for (std::size_t at = 0; at < table->fields.size(); ++at)
    relation.attributes.push_back({"", table->fields[at].name, relation.plan->made[at], false,
                                   false, table->fields[at].is_extra});
  return relation;
}

Relation Binder::reread(const Relation& relation) {
  Relation copy = relation;
  for (Attribute& one : copy.attributes) one.column = registry_.add(one.column.type, one.name);
  copy.plan = shared(relation.plan, relation.columns(), copy.columns());
  return copy;
}

void Binder::rename(Relation& relation, const std::string& table, const Syntax& names,
                    const Syntax& place) const {
  std::erase_if(relation.attributes, std::mem_fn(&Attribute::is_hidden));
  if (names.items.size() > relation.attributes.size()) {
    fail(place, fmt::format("a table has {} columns available but {} columns specified",
                            relation.attributes.size(), names.items.size()));
  }
  for (std::size_t at = 0; at < names.items.size(); ++at)
    relation.attributes[at].name = names.items[at]["sval"].text;
  for (Attribute& one : relation.attributes) one.table = table, one.is_file = false;
}

Relation Binder::from(const Syntax& items, const Scope* outer) {
  if (!items) return {one_row()};
  Relation all;
  for (const Syntax& item : items.items) {
    const Scope earlier{all.attributes, outer};
    const Relation next = table(item, outer, &earlier);
    placing(item, [&] { require_other_names(all, next); });
    all = {all.plan ? join_sides(JoinKind::inner, all.plan, next.plan, {}) : next.plan,
           all.attributes + next.attributes};
  }
  return all;
}

Relation Binder::table(const Syntax& node, const Scope* outer, const Scope* lateral) {
  Relation relation;
  if (node.kind == "RangeVar") {
    relation = named_table(node);
  } else if (node.kind == "RangeSubselect") {
    relation = query(node["subquery"], node["lateral"] ? lateral : outer);
  } else if (node.kind == "JoinExpr") {
    relation = joined(node, outer, lateral);
  } else if (node.kind == "RangeFunction") {
    relation = series(node, lateral);
  } else {
    refuse(node, node.kind == "RangeTableSample" ? "TABLESAMPLE" : "XMLTABLE");
  }
  if (const Syntax& alias = node["alias"])
    rename(relation, alias["aliasname"].text, alias["colnames"], node);
  return relation;
}

Relation Binder::named_table(const Syntax& node) {
  if (const auto path = statement_.path_at(node)) {
    Relation relation = read(catalog_(*path, true));
    const std::string file = std::filesystem::path(*path).filename();
    for (Attribute& one : relation.attributes)
      one.table = ascii_lower(file.substr(0, file.find('.'))), one.is_file = true;
    return relation;
  }
  const std::string& name = node["relname"].text;
  if (node["schemaname"])
    fail(
        node,
        fmt::format(
            R"(relation "{0}.{1}" does not exist; a file's name stands in single quotes, as '{0}.{1}')",
            node["schemaname"].text, name));
  // NOLINTNEXTLINE(modernize-use-ranges): clang 14, which builds the fuzzers, has no views.
  const auto named = std::find_if(named_.rbegin(), named_.rend(),
                                  [&](const NamedQuery& one) { return one.name == name; });
  Relation relation;
  if (named != named_.rend()) {
    relation = reread(named->relation);
    if (named->label != 0)
      relation.plan =
          finish({.step = Step::working, .made = relation.columns(), .label = named->label});
  } else if (const TablePointer found = catalog_(name, false)) {
    relation = read(found);
  } else {
    fail(node,
         fmt::format(
             R"(relation "{}" does not exist{})", name,
             name.find('.') == std::string::npos ? "" : "; a file's name stands in single quotes"));
  }
  rename(relation, name, {}, node);
  return relation;
}

Relation Binder::series(const Syntax& node, const Scope* lateral) {
  const Syntax& call = node["functions"].items[0].items[0];
  const std::string name = call.kind == "FuncCall" ? call["funcname"].last_name() : "this function";
  if (name != "generate_series" || node["functions"].items.size() > 1)
    refuse(call, name + " in FROM");
  if (node["ordinality"]) refuse(call, "WITH ORDINALITY");
  Scope scope{{}, lateral, "FROM"};
  Exprs limits = expressions(call["args"], scope);
  if (limits.size() == 2) limits.push_back(whole_constant(1, Kind::integer));
  const auto is_plain = [](const Expr& one) {
    return one->is_constant() && !one->is_null() && one->type.is_whole();
  };
  if (limits.size() != 3 || !std::ranges::all_of(limits, is_plain))
    refuse(call, "generate_series of anything but constant integers");
  const Type type = unify(limits, name);
  const auto at = [&](int place) { return *limits[place]->value.cells<Word>(); };
  Relation relation = read(placing(call, [&] { return series_table(type, at(0), at(1), at(2)); }));
  relation.attributes[0].table = name;
  if (node["alias"]) relation.attributes[0].name = node["alias"]["aliasname"].text;
  return relation;
}

Relation Binder::joined(const Syntax& node, const Scope* outer, const Scope* lateral) {
  if (node["join_using_alias"]) refuse(node["rarg"], "an alias for USING");
  const std::string& type = node["jointype"].text;
  const JoinKind kind = type == "JOIN_INNER"  ? JoinKind::inner
                        : type == "JOIN_FULL" ? JoinKind::full
                                              : JoinKind::left;
  const bool is_right = type == "JOIN_RIGHT";
  Relation left = table(node["larg"], outer, lateral);
  const Scope earlier{
      is_right || kind == JoinKind::full ? std::vector<Attribute>() : left.attributes, lateral};
  Relation right = table(node["rarg"], outer, &earlier);

  Exprs conditions;
  Exprs merged;
  Relation result;
  placing(node["rarg"], [&] {
    require_other_names(left, right);
    for (const std::string& name : common_names(node, left, right)) {
      Attribute& one = joined_on(left, name);
      Attribute& other = joined_on(right, name);
      one.is_hidden = other.is_hidden = true;
      Exprs sides{column(one.column), column(other.column)};
      conditions.push_back(operate("=", sides));
      unify(sides, "JOIN/USING");
      merged.push_back(kind == JoinKind::full ? coalesce(sides) : sides[is_right ? 1 : 0]);
      result.attributes.push_back({"", one.name, {}});
    }
  });
  Scope scope{left.attributes + right.attributes, outer};
  if (node["quals"]) conditions.push_back(condition(node["quals"], scope, "JOIN conditions"));
  if (kind == JoinKind::full && std::ranges::any_of(conditions, has_subquery))
    refuse(node["quals"], "a subquery in the condition of a FULL JOIN");
  result.plan =
      join_sides(kind, (is_right ? right : left).plan, (is_right ? left : right).plan, conditions);
  const Columns columns = computed(result.plan, merged);
  for (std::size_t at = 0; at < columns.size(); ++at) result.attributes[at].column = columns[at];
  result.attributes = result.attributes + scope.attributes;
  return result;
}

Plan Binder::join_sides(JoinKind kind, Plan left, Plan right, Exprs conditions) {
  // With a subquery, the condition of an outer join is a filter on a lateral right side.
  if (kind == JoinKind::left && std::ranges::any_of(conditions, has_subquery))
    right = filtered(right, std::exchange(conditions, {}));
  Columns parameters;
  std::ranges::copy_if(left->columns, std::back_inserter(parameters),
                       [&](const Column& one) { return right->free.contains(one.id); });
  const Exprs links = decorrelate(left, right, parameters, as_expressions(parameters), registry_);
  if (kind == JoinKind::inner) return filtered(join(kind, left, right, links), conditions);
  return join(kind, left, right, links + conditions);
}
}  // namespace whorl::sql
