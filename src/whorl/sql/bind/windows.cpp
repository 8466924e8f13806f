#include <fmt/format.h>

#include <algorithm>

#include "whorl/sql/bind/binder.hpp"

namespace whorl::sql {
namespace {
// PostgreSQL's bits for a frame. That of its end is always twice that of its start.
constexpr long not_default = 0x1;
constexpr long by_rows = 0x4;
constexpr long by_groups = 0x8;
constexpr long unbounded = 0x20 | 0x80;
constexpr long at_current_row = 0x200;
constexpr long preceding = 0x800;
constexpr long excludes = 0x38000;

AggregateCall window_function(const std::string& name, Exprs arguments) {
  const std::size_t count = arguments.size();
  const auto as_count = [&](std::size_t at) {
    return (arguments[at] = widened(arguments[at], Kind::bigint)) != nullptr;
  };
  const std::string signature = signature_of(name, arguments);
  if (count == 0 && (name == "row_number" || name == "rank" || name == "dense_rank"))
    return {name, {}, Kind::bigint};
  if (count == 0 && (name == "percent_rank" || name == "cume_dist"))
    return {name, {}, Kind::double_precision};
  if (count == 1 && name == "ntile" && as_count(0)) return {name, arguments, Kind::integer};
  if ((count == 1 && (name == "first_value" || name == "last_value")) ||
      (count == 2 && name == "nth_value" && as_count(1))) {
    arguments[0] = resolved(arguments[0]);
    return {name, arguments, arguments[0]->type};
  }
  if (1 <= count && count <= 3 && (name == "lag" || name == "lead") &&
      (count == 1 || as_count(1))) {
    Exprs values{arguments[0], count == 3 ? arguments[2] : null_of(Kind::unknown)};
    const Type type = unify(values, name);
    return {name, {values[0], count > 1 ? arguments[1] : whole_constant(1), values[1]}, type};
  }
  throw InputError(fmt::format("window function {} does not exist", signature));
}

bool is_negative(const Expr& distance) {
  return is_flag(operate("<", {distance, operate("-", {distance, distance})}), true);
}

bool have_one_window(const PendingWindow& one, const PendingWindow& other) {
  return are_same(one.keys, other.keys) && one.order == other.order;
}
}  // namespace

Expr Binder::pending_window(const Syntax& node, Scope& scope) {
  if (!scope.takes_windows)
    fail(node, fmt::format("window functions are not allowed in {}", scope.clause));
  const std::string name = node["funcname"].last_name();
  if (node["agg_distinct"] || node["agg_order"] || name == "median")
    refuse(node, "DISTINCT, ORDER BY or a percentile in a window function");
  if (node["agg_filter"] && !is_aggregate(name))
    refuse(node, "FILTER for a window function that is no aggregate");
  scope.takes_windows = false;
  scope.clause = "a window: they cannot be nested";
  PendingWindow window;
  window.call.function = is_aggregate(name)
                             ? aggregate_in(node, scope)
                             : window_function(name, expressions(node["args"], scope));
  describe_window(node["over"], scope, window, 0);
  scope.takes_windows = true;
  window.result = registry_.add(window.call.function.type, name);
  return column(scope.windows.emplace_back(std::move(window)).result);
}

void Binder::describe_window(const Syntax& node, Scope& scope, PendingWindow& window,
                             std::size_t depth) {
  if (const Syntax& base = depth == 0 && node["name"] ? node["name"] : node["refname"]) {
    const auto& all = scope.named_windows->items;
    const auto named =
        std::ranges::find(all, base.text, [](const Syntax& one) { return one["name"].text; });
    if (named == all.end() || depth > all.size())
      fail(node, fmt::format(R"(window "{}" does not exist)", base.text));
    describe_window(*named, scope, window, depth + 1);
    if (&base == &node["name"]) return;
    if (node["partitionClause"] || (node["orderClause"] && !window.order.empty()) ||
        ((*named)["frameOptions"].number & not_default) != 0)
      fail(node, fmt::format(R"(cannot override a clause of window "{}")", base.text));
  }
  for (const Expr& key : expressions(node["partitionClause"], scope))
    window.keys.push_back(resolved(key));
  for (const Syntax& item : node["orderClause"].items)
    window.order.push_back(ordering(item, resolved(expression(item["node"], scope))));
  describe_frame(node, scope, window);
}

void Binder::describe_frame(const Syntax& node, Scope& scope, PendingWindow& window) {
  const long options = node["frameOptions"].number;
  if ((options & excludes) != 0) refuse(node, "EXCLUDE");
  Frame& frame = window.call.frame;
  const bool by_range =
      (options & (by_rows | by_groups)) == 0 && (node["startOffset"] || node["endOffset"]);
  frame.unit = by_range                   ? Frame::Unit::range
               : (options & by_rows) != 0 ? Frame::Unit::rows
                                          : Frame::Unit::groups;
  if (by_range) {
    if (window.order.size() != 1)
      fail(node, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column");
    // An end may lie beyond what the key's own type holds.
    const Expr& key = window.order[0].value;
    window.call.range.assign(3, key->type.is_whole() ? cast(key, decimal_type_of(key)) : key);
  }
  for (const int side : {0, 1}) {
    const long own = options >> side;
    const Syntax& offset = node[side == 0 ? "startOffset" : "endOffset"];
    std::optional<Word>& end = side == 0 ? frame.start : frame.end;
    const bool precedes = (own & preceding) != 0;
    if ((own & unbounded) != 0) {
      end.reset();
    } else if ((own & at_current_row) != 0) {
      end = 0;
    } else if (by_range) {
      Expr& value = window.call.range[1 + side];
      Expr distance = expression(offset, scope);
      if (distance->type.kind == Kind::unknown)
        distance = cast(distance, value->type.is_number() ? value->type : Kind::interval);
      if (!distance->is_constant() || distance->is_null() || is_negative(distance))
        fail(offset, "invalid preceding or following size in window function");
      value = operate(precedes != window.order[0].descends ? "-" : "+", {value, distance});
      end = 1;
    } else {
      const Word count = count_in(offset, "a frame's offset", -1);
      if (count < 0) fail(offset, "a frame's offset must not be null");
      end = std::min(count, Word{1} << 40) * (precedes ? -1 : 1);
    }
  }
  if (by_range) unify(window.call.range, "RANGE");
}

Plan Binder::windowed(Plan plan, std::vector<PendingWindow> windows) {
  while (!windows.empty()) {
    const PendingWindow first = windows[0];
    // NOLINTNEXTLINE(modernize-use-ranges): clang 14, which builds the fuzzers, has no views.
    const auto others = std::stable_partition(
        windows.begin(), windows.end(),
        [&](const PendingWindow& one) { return have_one_window(one, first); });
    Node node{.step = Step::window,
              .keys = computed(plan, first.keys),
              .order = sort_keys(plan, first.order)};
    for (PendingWindow& window : std::span(windows.begin(), others)) {
      for (Exprs* values : {&window.call.function.arguments, &window.call.range}) {
        for (Expr& value : *values) value = unnest(plan, value, registry_);
      }
      node.made.push_back(window.result);
      node.windows.push_back(window.call);
    }
    node.inputs = {plan};
    plan = finish(std::move(node));
    windows.erase(windows.begin(), others);
  }
  return plan;
}
}  // namespace whorl::sql
