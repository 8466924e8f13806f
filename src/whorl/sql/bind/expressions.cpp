#include <fmt/format.h>

#include <algorithm>

#include "whorl/core/words.hpp"
#include "whorl/sql/bind/binder.hpp"
#include "whorl/sql/values/spelling.hpp"

namespace whorl::sql {
namespace {
Expr unknown(std::string_view text) { return constant(Vector::of_text(Kind::unknown, text)); }

std::string construct_named(const std::string& kind) {
  static const std::map<std::string_view, std::string_view> names{
      {"A_ArrayExpr", "ARRAY"},
      {"A_Indirection", "a subscript or field"},
      {"CollateClause", "COLLATE"},
      {"ParamRef", "a parameter"},
      {"RowExpr", "a row in this place"},
      {"NamedArgExpr", "a named argument"},
      {"SQLValueFunction", "a value that changes from run to run"},
      {"SetToDefault", "DEFAULT"}};
  return names.contains(kind) ? std::string(names.at(kind)) : kind;
}

Expr truth_test(const std::string& test, const Expr& value) {
  const Expr holds = test.ends_with("UNKNOWN")
                         ? is_null(value)
                         : operate(not_distinct, {value, flag_constant(test.ends_with("TRUE"))});
  return test.starts_with("IS_NOT") ? negation(holds) : holds;
}

Expr between(const Expr& value, const Expr& low, const Expr& high) {
  return all_of({operate(">=", {value, low}), operate("<=", {value, high})});
}

const std::map<std::string_view, Kind> plain_types{{"bool", Kind::boolean},
                                                   {"int2", Kind::smallint},
                                                   {"int4", Kind::integer},
                                                   {"int8", Kind::bigint},
                                                   {"float4", Kind::real},
                                                   {"float8", Kind::double_precision},
                                                   {"double", Kind::double_precision},
                                                   {"double_double", Kind::double_double},
                                                   {"quad_double", Kind::quad_double},
                                                   {"date", Kind::date},
                                                   {"timestamp", Kind::timestamp},
                                                   {"interval", Kind::interval},
                                                   {"text", Kind::text},
                                                   {"varchar", Kind::text}};

/// With no digits given, a number keeps its own, and a float stays one.
Expr as_numeric(const Expr& value) {
  if (value->type.is_exact()) return cast(value, decimal_type_of(value));
  if (value->is_null()) return null_of({Kind::decimal, 1});
  if (value->type.is_text() && !value->is_constant())
    throw InputError(
        "a cast of a text column to plain numeric is not supported: give its digits, as "
        "numeric(20, 4), or cast to float8");
  const auto numeral = Numeral::of(constant_text(value).value_or(""));
  return cast(value, (numeral ? numeral->type() : std::nullopt).value_or(inexact_numeric));
}

/// As in interval '3' month.
Expr interval_with_unit(const Expr& value, long mask) {
  static const std::map<long, std::string_view> units{{1 << 1, "month"},   {1 << 2, "year"},
                                                      {1 << 3, "day"},     {1 << 10, "hour"},
                                                      {1 << 11, "minute"}, {1 << 12, "second"}};
  const auto numeral = Numeral::of(constant_text(value).value_or(""));
  if (!numeral || !units.contains(mask) || (numeral->exponent < 0 && units.at(mask) != "second"))
    throw InputError("this kind of interval is not supported: write its units within the quotes");
  return cast(unknown(fmt::format("{} {}", value->value.cells<Text>()->view(), units.at(mask))),
              Kind::interval);
}
}  // namespace

Expr Binder::expression(const Syntax& node, Scope& scope, bool is_null_false) {
  return placing(node, [&] { return expression_of_kind(node, scope, is_null_false); });
}

Expr Binder::expression_of_kind(const Syntax& node, Scope& scope, bool is_null_false) {
  const std::string& kind = node.kind;
  if (kind == "A_Const") return literal(node);
  if (kind == "ColumnRef") return named_column(node, scope);
  if (kind == "A_Expr") return operation(node, scope);
  if (kind == "TypeCast") return conversion(node, scope);
  if (kind == "CaseExpr") return case_of(node, scope);
  if (kind == "FuncCall") return function(node, scope);
  if (kind == "SubLink") return subquery(node, scope, is_null_false);
  if (kind == "CoalesceExpr") return coalesce(expressions(node["args"], scope));
  if (kind == "MinMaxExpr")
    return operate(node["op"].text == "IS_LEAST" ? "least" : "greatest",
                   expressions(node["args"], scope));
  if (kind == "BooleanTest")
    return truth_test(node["booltesttype"].text,
                      as_condition(expression(node["arg"], scope), "IS"));
  if (kind == "NullTest") {
    Exprs tests = row(node["arg"], scope);
    for (Expr& test : tests)
      test = node["nulltesttype"].text == "IS_NULL" ? is_null(test) : negation(is_null(test));
    return all_of(tests);
  }
  if (kind == "BoolExpr") {
    const std::string name = node["boolop"].text.substr(0, node["boolop"].text.find('_'));
    Exprs terms;
    for (const Syntax& term : node["args"].items)
      terms.push_back(as_condition(expression(term, scope, is_null_false && name != "NOT"), name));
    return name == "NOT" ? negation(terms[0]) : name == "AND" ? all_of(terms) : any_of(terms);
  }
  if (kind != "GroupingFunc") refuse(node, construct_named(kind));
  if (!scope.takes_aggregates)
    fail(node, fmt::format("grouping operations are not allowed in {}", scope.clause));
  const Column result = registry_.add(Kind::integer, "grouping");
  scope.groupings.push_back({result, expressions(node["args"], scope)});
  return column(result);
}

Exprs Binder::expressions(const Syntax& list, Scope& scope) {
  Exprs values;
  for (const Syntax& item : list.items) values.push_back(expression(item, scope));
  return values;
}

Exprs Binder::row(const Syntax& node, Scope& scope) {
  return node.kind == "RowExpr" && node["args"] ? expressions(node["args"], scope)
                                                : Exprs{expression(node, scope)};
}

Expr Binder::condition(const Syntax& node, Scope& scope, std::string_view clause) {
  scope.clause = clause;
  return placing(node, [&] { return as_condition(expression(node, scope, true), clause); });
}

Expr Binder::literal(const Syntax& node) const {
  if (node["isnull"]) return null_of(Kind::unknown);
  if (node["boolval"]) return flag_constant(node["boolval"]["boolval"].is_present);
  if (node["sval"]) return unknown(node["sval"]["sval"].text);
  if (node["ival"]) return whole_constant(statement_.integer_in(node), Kind::integer);
  if (!node["fval"]) refuse(node, "a string of bits");
  const std::string& text = node["fval"]["fval"].text;
  Expr value = as_numeric(unknown(text));
  for (const Kind kind : {Kind::integer, Kind::bigint}) {
    if (text.find_first_of(".eE") != std::string::npos) break;
    if (Expr whole = cast(value, kind); whole->is_constant()) return whole;
  }
  return value;
}

const Attribute* Binder::find_attribute(const Syntax& node, const Scope& scope,
                                        bool looks_outside) const {
  const auto& fields = node["fields"].items;
  const std::string name = node["fields"].last_name();
  const std::string* const table = fields.size() > 1 ? &fields[0]["sval"].text : nullptr;
  for (const Scope* level = &scope; level != nullptr;
       level = looks_outside ? level->outer : nullptr) {
    bool has_table = false;
    for (const bool is_loose : {false, true}) {
      const Attribute* found = nullptr;
      for (const Attribute& one : level->attributes) {
        if (table != nullptr ? one.table != *table : one.is_hidden) continue;
        has_table = table != nullptr;
        if (is_loose ? !is_loosely(name, one.name) : name != one.name) continue;
        if (found != nullptr)
          fail(node, fmt::format(R"(column reference "{}" is ambiguous)", name));
        found = &one;
      }
      if (found != nullptr) return found;
    }
    if (has_table) break;
  }
  return nullptr;
}

Expr Binder::named_column(const Syntax& node, const Scope& scope) const {
  const auto& fields = node["fields"].items;
  if (is_star(node)) refuse(node, "* in this place");
  if (fields.size() > 2) refuse(node, "a schema");
  if (const Attribute* found = find_attribute(node, scope)) return column(found->column);
  const std::string& table = fields[0]["sval"].text;
  std::vector<std::string> names;
  for (const Scope* level = &scope; level != nullptr; level = level->outer) {
    for (const Attribute& one : level->attributes) {
      if (fields.size() == 1 || one.table == table) names.push_back(one.name);
    }
  }
  if (names.empty() && fields.size() == 2)
    fail(node, fmt::format(R"(missing FROM-clause entry for table "{}")", table));
  const std::string name = node["fields"].last_name();
  fail(node, fmt::format(R"(column "{}" does not exist{})", name,
                         names.empty() ? ""
                                       : fmt::format(R"(; the nearest name is "{}")",
                                                     nearest_name(name, names))));
}

Expr Binder::compare_rows(const std::string& sign, const Exprs& one, const Exprs& other) {
  if (one.size() != other.size()) throw InputError("unequal number of entries in row expressions");
  if (one.size() > 1 && mirrored(sign).empty())
    throw InputError("this operator on rows is not supported");
  Expr result = operate(sign, {one.back(), other.back()});
  for (std::size_t at = one.size() - 1; at-- > 0;) {
    const Exprs pair{one[at], other[at]};
    if (sign == "=" || sign == not_distinct) {
      result = all_of({operate(sign, pair), result});
    } else if (sign == "<>") {
      result = any_of({operate(sign, pair), result});
    } else {
      const Expr is_equal = operate("=", pair);
      result = choice({is_equal, result, operate(sign.substr(0, 1), pair)});
    }
  }
  return result;
}

Expr Binder::operation(const Syntax& node, Scope& scope) {
  const std::string kind = node["kind"].text.substr(std::string_view("AEXPR_").size());
  const std::string sign = node["name"].last_name();
  const Syntax& right = node["rexpr"];
  if (kind == "SIMILAR") refuse(node, "SIMILAR TO");
  if (kind == "OP_ANY" || kind == "OP_ALL") refuse(node, "ANY or ALL of an array");
  if (!node["lexpr"]) return operate(sign, {expression(right, scope)});
  if (kind == "NULLIF")
    return operate("nullif", {expression(node["lexpr"], scope), expression(right, scope)});
  if (kind.find("BETWEEN") != std::string::npos) {
    const Expr value = expression(node["lexpr"], scope);
    const Exprs ends = expressions(right, scope);
    Expr test = between(value, ends[0], ends[1]);
    if (kind.ends_with("SYM")) test = any_of({test, between(value, ends[1], ends[0])});
    return kind.starts_with("NOT") ? negation(test) : test;
  }
  const Exprs left = row(node["lexpr"], scope);
  if (kind == "IN") {
    Exprs items;
    for (const Syntax& item : right.items)
      items.push_back(left.size() == 1 ? expression(item, scope)
                                       : compare_rows("=", left, row(item, scope)));
    const Expr test = left.size() == 1 ? in_list(left[0], items) : any_of(items);
    return sign == "=" ? test : negation(test);
  }
  const Expr test =
      compare_rows(kind.ends_with("DISTINCT") ? not_distinct : sign, left, row(right, scope));
  return kind == "DISTINCT" ? negation(test) : test;
}

Expr Binder::conversion(const Syntax& node, Scope& scope) {
  const Syntax& type = node["typeName"];
  const std::string name = type["names"].last_name();
  const bool is_numeric = name == "numeric";
  if (type["arrayBounds"]) refuse(type, "an array");
  if (name == "timestamptz") {
    const Expr moment = expression(node["arg"], scope);
    return moment->type.is_text() ? operate("in_utc", {moment}) : cast(moment, Kind::timestamp);
  }
  if (!is_numeric && !plain_types.contains(name))
    refuse(type, fmt::format(R"(the type "{}")", name));
  // A literal is read straight into the type, which may have more digits than a decimal.
  const bool is_wide_literal = node["arg"]["fval"] && name.ends_with("_double");
  const Expr value =
      is_wide_literal ? unknown(node["arg"]["fval"]["fval"].text) : expression(node["arg"], scope);
  std::vector<long> sizes;
  for (const Syntax& size : type["typmods"].items) sizes.push_back(size["ival"]["ival"].number);
  return placing(type, [&] {
    if (sizes.empty()) return is_numeric ? as_numeric(value) : cast(value, plain_types.at(name));
    if (name == "interval" && sizes.size() == 1) return interval_with_unit(value, sizes[0]);
    if (name == "varchar")
      return operate("left", {cast(value, Kind::text), whole_constant(sizes[0])});
    if (!is_numeric) refuse(type, fmt::format("a precision for {}", name));
    const long scale = sizes.size() > 1 ? statement_.integer_in(type["typmods"].items[1]) : 0;
    if (sizes[0] < 1 || sizes[0] > Type::most_digits || scale < 0 || scale > sizes[0])
      refuse(type, "a numeric with more than 38 digits, or with a scale outside them,");
    return cast(value, {Kind::decimal, static_cast<int>(sizes[0]), static_cast<int>(scale)});
  });
}

Expr Binder::case_of(const Syntax& node, Scope& scope) {
  const Expr subject = node["arg"] ? resolved(expression(node["arg"], scope)) : nullptr;
  Exprs parts;
  for (const Syntax& branch : node["args"].items) {
    const Expr test = expression(branch["expr"], scope, !subject);
    parts.push_back(subject ? operate("=", {subject, test}) : test);
    parts.push_back(expression(branch["result"], scope));
  }
  parts.push_back(node["defresult"] ? expression(node["defresult"], scope)
                                    : null_of(Kind::unknown));
  return choice(std::move(parts));
}

Expr Binder::function(const Syntax& node, Scope& scope) {
  const std::string name = node["funcname"].last_name();
  if (node["func_variadic"]) refuse(node, "VARIADIC");
  if (name == "generate_series") refuse(node, "generate_series outside FROM");
  if (node["over"]) return pending_window(node, scope);
  if (is_aggregate(name)) return pending_aggregate(node, scope);
  const Exprs arguments = expressions(node["args"], scope);
  if (node["agg_star"] || node["agg_distinct"] || node["agg_order"] || node["agg_filter"])
    fail(node, fmt::format("aggregate function {} does not exist", signature_of(name, arguments)));
  if (std::isalpha(static_cast<unsigned char>(name[0])) == 0 || name == not_distinct)
    fail(node, fmt::format("function {} does not exist", signature_of(name, arguments)));
  const Expr borrowed = library_ ? library_(name, arguments) : nullptr;
  return borrowed ? borrowed : operate(name, arguments);
}
}  // namespace whorl::sql
