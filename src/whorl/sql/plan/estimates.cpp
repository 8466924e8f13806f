#include "whorl/sql/plan/estimates.hpp"

#include <algorithm>
#include <cmath>

#include "whorl/core/error.hpp"
#include "whorl/sql/expression/evaluate.hpp"
#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/values/cells.hpp"

namespace whorl::sql {
namespace {
constexpr double unknown_share = 0.25;

struct Span {
  double low = INFINITY;
  double high = -HUGE_VAL;
  [[nodiscard]] double size() const { return std::max(high - low + 1, 0.0); }
};

std::optional<Span> span_of(const Table& table, std::size_t field) {
  if (!table.fields[field].type.is_word() || table.morsels == 0) return std::nullopt;
  Span span;
  // A few morsels tell enough, if the first and the last are among them.
  const std::size_t looks = std::min<std::size_t>(table.morsels, 8);
  for (std::size_t look = 0; look < looks; ++look) {
    const auto bounds =
        table.bounds(look * (table.morsels - 1) / std::max<std::size_t>(looks - 1, 1), field);
    if (!bounds) return std::nullopt;
    span = {std::min(span.low, static_cast<double>(bounds->cells<Word>()[0])),
            std::max(span.high, static_cast<double>(bounds->cells<Word>()[1]))};
  }
  return span;
}

/// Of the first batch of the middle morsel.
double sampled_share(const Node& node, const Exprs& conditions) try {
  if (conditions.empty() || node.table->morsels == 0) return 1;
  const Ids used = ids_of(all_of(conditions));
  Columns layout;
  std::vector<std::size_t> fields;
  for (std::size_t at = 0; at < node.made.size(); ++at) {
    if (!used.contains(node.made[at].id)) continue;
    if (!node.table->fields[node.fields[at]].unsupported.empty()) return unknown_share;
    layout.push_back(node.made[at]);
    fields.push_back(node.fields[at]);
  }
  const auto cursor = node.table->open(node.table->morsels / 2, fields);
  Batch batch{cursor->next()};
  if (batch.rows == 0) return unknown_share;
  for (std::size_t at = 0; at < fields.size(); ++at)
    batch.columns.push_back(cursor->column(at, nullptr));
  Selection kept;
  for (const Expr& condition : located(conditions, layout)) narrow(kept, *condition, batch);
  return kept ? std::max(static_cast<double>(kept->size()), 0.5) / static_cast<double>(batch.rows)
              : 1;
} catch (const InputError&) {
  return unknown_share;  // The scan will tell, if it gets there.
}

double scanned_rows(const Node& node, Registry& registry) {
  const Table& table = *node.table;
  std::map<int, std::pair<Span, Span>> spans;
  for (std::size_t at = 0; at < node.made.size(); ++at) {
    const auto span = span_of(table, node.fields[at]);
    Registry::Facts& facts = registry[node.made[at].id];
    facts.table_rows = std::max(table.rows, 1.0);
    facts.domain = std::clamp(span ? span->size() : table.rows, 1.0, facts.table_rows);
    if (span) spans[node.made[at].id] = {*span, *span};
  }
  Exprs others;
  for (const Expr& condition : node.conditions) {
    const auto test = Restriction::of(condition);
    if (!test || !spans.contains(test->column)) {
      others.push_back(condition);
      continue;
    }
    Span& kept = spans[test->column].second;
    const auto value = static_cast<double>(*test->value.cells<Word>());
    if (test->sign[0] != '<') kept.low = std::max(kept.low, value + (test->sign == ">" ? 1 : 0));
    if (test->sign[0] != '>') kept.high = std::min(kept.high, value - (test->sign == "<" ? 1 : 0));
  }
  double rows = table.rows * sampled_share(node, others);
  for (const auto& [id, both] : spans)
    rows *= both.second.size() / std::max(both.first.size(), 1.0);
  return rows;
}

double joined_rows(Node& node, const Registry& registry) {
  const double left = node.inputs[0]->rows;
  const double right = node.inputs[1]->rows;
  const double pairs = left * right * share_of_pairs(node.conditions, registry);
  // Other kinds must flag the left rows if they build on them, which costs a little.
  node.builds_left = left * (node.join == JoinKind::inner ? 1 : 2) < right;
  switch (node.join) {
    case JoinKind::inner:
      return pairs;
    case JoinKind::left:
      return std::max(pairs, left);
    case JoinKind::full:
      return std::max({pairs, left, right});
    case JoinKind::semi:
      return std::min(pairs, left);
    case JoinKind::anti:
      return std::max(left - pairs, unknown_share * left);
    case JoinKind::mark:
      break;
  }
  return left;
}

double rows_of(Node& node, Registry& registry) {
  if (node.step == Step::scan) return scanned_rows(node, registry);
  if (node.step == Step::join) return joined_rows(node, registry);
  if (node.step == Step::working) return 100;
  double rows = 0;
  for (const Plan& input : node.inputs) rows += input->rows;
  if (node.step == Step::filter) return rows * unknown_share;
  if (node.step == Step::limit) return std::min(rows, static_cast<double>(node.count));
  if (node.step != Step::aggregate) return rows;
  double groups = 1;
  for (const Column& key : node.keys)
    groups =
        std::min(rows, groups * (registry[key.id].domain > 0 ? registry[key.id].domain : rows));
  return groups;
}

const Registry::Facts* facts_of(const Expr& value, const Registry& registry) {
  const Ids ids = ids_of(value);
  return ids.size() == 1 && registry[*ids.begin()].domain > 0 ? &registry[*ids.begin()] : nullptr;
}
}  // namespace

Plan estimated(Node node, Registry& registry) {
  node.rows = std::clamp(rows_of(node, registry), 1.0, 1e100);
  const Exprs origins = node.sources.empty() ? node.values : as_expressions(node.sources[0]);
  for (std::size_t at = 0; at < origins.size(); ++at) {
    if (const auto* facts = facts_of(origins[at], registry)) {
      Registry::Facts& own = registry[node.made[at].id];
      own = {own.name, facts->domain, facts->table_rows};
    }
  }
  return finish(std::move(node));
}

// A foreign key's values are among those of the key, so the smaller domain is that of both.
double share_of_pairs(const Exprs& conditions, const Registry& registry) {
  double share = 1;
  double combinations = 1;
  double most = 1;
  for (const Expr& condition : conditions) {
    if (!condition->is_call("=") && !condition->is_call(not_distinct)) {
      share *= condition->is_call("<>") ? 0.9 : 2 * unknown_share;
      continue;
    }
    double domain = INFINITY;
    double rows = INFINITY;
    for (const Expr& side : condition->arguments) {
      if (const auto* facts = facts_of(side, registry))
        domain = std::min(domain, facts->domain), rows = std::min(rows, facts->table_rows);
    }
    combinations *= std::isinf(domain) ? 100 : domain;
    most = std::max(most, rows);
  }
  return share / std::min(combinations, most);
}

std::optional<Restriction> Restriction::of(const Expr& condition) {
  const std::string& name = condition->name;
  if (condition->form != Form::call || mirrored(name).empty() || name == "<>" ||
      name == not_distinct)
    return std::nullopt;
  for (const int side : {0, 1}) {
    const Expr& one = condition->arguments[side];
    const Expr& other = condition->arguments[1 - side];
    if (one->is_column() && other->is_constant() && !other->is_null())
      return Restriction{one->column, side == 0 ? name : std::string(mirrored(name)), other->value};
  }
  return std::nullopt;
}

bool Restriction::rules_out(const Vector& bounds) const {
  // NaN is above all, and the bounds leave it out.
  const bool may_have_nan = bounds.type.is_float();
  if (may_have_nan && std::isnan(*value.cells<double>())) return false;
  const int strictness = sign == "<" || sign == ">" ? 0 : 1;
  if (sign[0] != '>' && compare_cells(bounds, 0, value, 0) >= strictness) return true;
  return sign[0] != '<' && (sign == "=" || !may_have_nan) &&
         compare_cells(value, 0, bounds, 1) >= strictness;
}
}  // namespace whorl::sql
