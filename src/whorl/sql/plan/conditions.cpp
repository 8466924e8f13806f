#include "whorl/sql/plan/conditions.hpp"

#include <algorithm>

#include "whorl/sql/plan/estimates.hpp"

namespace whorl::sql {
namespace {
Exprs factored(const Expr& condition) {
  if (condition->form != Form::any) return {condition};
  std::vector<Exprs> sides;
  for (const Expr& side : terms_of(condition, Form::any)) sides.push_back(terms_of(side));
  Exprs common;
  for (const Expr& term : sides[0]) {
    if (std::ranges::all_of(sides, [&](const Exprs& side) { return has(side, term); }))
      common.push_back(term);
  }
  if (common.empty()) return {condition};
  Exprs rests;
  for (Exprs& side : sides) {
    std::erase_if(side, [&](const Expr& term) { return has(common, term); });
    rests.push_back(all_of(side));
  }
  if (!has(rests, flag_constant(true))) common.push_back(any_of(rests));
  return common;
}

bool is_null_with(const Expr& value, const Ids& columns) {
  if (value->is_column()) return columns.contains(value->column);
  return value->form == Form::call && value->is_strict &&
         std::ranges::any_of(value->arguments,
                             [&](const Expr& one) { return is_null_with(one, columns); });
}
}  // namespace

Exprs simplified(const Exprs& conditions) {
  Exprs result;
  for (const Expr& condition : conditions) {
    for (const Expr& term : terms_of(condition)) {
      for (const Expr& part : factored(term)) {
        if (!is_flag(part, true) && !has(result, part)) result.push_back(part);
      }
    }
  }
  return result;
}

void carry_across_equalities(Exprs& conditions) {
  std::multimap<int, Expr> equals;
  for (const Expr& condition : conditions) {
    if (!condition->is_call("=")) continue;
    const Exprs& sides = condition->arguments;
    if (!sides[0]->is_column() || !sides[1]->is_column()) continue;
    equals.emplace(sides[0]->column, sides[1]);
    equals.emplace(sides[1]->column, sides[0]);
  }
  for (std::size_t at = 0; at < conditions.size(); ++at) {
    const auto test = Restriction::of(conditions[at]);
    if (!test) continue;
    for (auto [next, end] = equals.equal_range(test->column); next != end; ++next) {
      const Expr carried = substitute(conditions[at], {{test->column, next->second}});
      if (!has(conditions, carried)) conditions.push_back(carried);
    }
  }
}

Expr implied_for(const Expr& condition, const Ids& columns) {
  if (condition->form != Form::any) return nullptr;
  Exprs sides;
  for (const Expr& side : terms_of(condition, Form::any)) {
    Exprs terms = terms_of(side);
    const Exprs own = take_within(terms, columns);
    if (own.empty()) return nullptr;
    sides.push_back(all_of(own));
  }
  return any_of(sides);
}

bool rejects_nulls(const Expr& condition, const Ids& columns) {
  const auto rejects = [&](const Expr& one) { return rejects_nulls(one, columns); };
  if (condition->form == Form::all) return std::ranges::any_of(condition->arguments, rejects);
  if (condition->form == Form::any) return std::ranges::all_of(condition->arguments, rejects);
  if (condition->is_call("not") && condition->arguments[0]->is_call("is_null"))
    return is_null_with(condition->arguments[0]->arguments[0], columns);
  return is_null_with(condition, columns);
}

Exprs take_within(Exprs& conditions, const Ids& columns) {
  const auto others =
      // NOLINTNEXTLINE(modernize-use-ranges): clang 14, which builds the fuzzers, has no views.
      std::stable_partition(conditions.begin(), conditions.end(),
                            [&](const Expr& one) { return uses_only(one, columns); });
  Exprs taken(conditions.begin(), others);
  conditions.erase(conditions.begin(), others);
  return taken;
}
}  // namespace whorl::sql
