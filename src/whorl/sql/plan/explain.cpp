#include "whorl/sql/plan/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "whorl/core/words.hpp"

namespace whorl::sql {
namespace {
struct Explainer {
  [[nodiscard]] std::string list(const Exprs& values, std::string_view between = ", ") const {
    std::vector<std::string> texts;
    for (const Expr& value : values)
      texts.push_back(describe(value, [&](int id) { return registry[id].name; }));
    return fmt::format("{}", fmt::join(texts, between));
  }

  [[nodiscard]] std::string details(const Node& node) const {
    std::vector<std::string> parts;
    for (const AggregateCall& call : node.aggregates)
      parts.push_back(fmt::format("{}({})", call.name, list(call.arguments)));
    for (const WindowCall& call : node.windows)
      parts.push_back(fmt::format("{}({})", call.function.name, list(call.function.arguments)));
    if (!node.values.empty()) parts.push_back(list(node.values));
    if (node.step == Step::scan)
      parts.push_back(fmt::format("{} [{}]", names_tables ? node.table->name : "",
                                  list(as_expressions(node.made))));
    if (!node.keys.empty()) parts.push_back("by " + list(as_expressions(node.keys)));
    for (const SortKey& key : node.order)
      parts.push_back(registry[key.column.id].name + (key.descends ? " desc" : ""));
    if (node.count != Node::no_limit) parts.push_back(std::to_string(node.count));
    if (node.offset > 0) parts.push_back(fmt::format("after {}", node.offset));
    if (node.step == Step::join)
      parts.emplace_back(node.builds_left ? "building the first" : "building the second");
    if (!node.conditions.empty()) parts.push_back("where " + list(node.conditions, " and "));
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  void add(const Node& node, std::size_t depth) {
    const bool is_new = node.step != Step::shared ||
                        numbers.emplace(node.inputs[0].get(), numbers.size() + 1).second;
    text +=
        fmt::format("{:{}}{} {}  (about {} rows", "", 2 * depth, name_of(node),
                    node.step == Step::shared ? fmt::format("#{}", numbers.at(node.inputs[0].get()))
                                              : details(node),
                    grouped(static_cast<std::size_t>(std::min(node.rows, 1e18))));
    if (actual) {
      const Actual found = actual(node);
      text += "; " + grouped(found.rows);
      if (found.nanoseconds > 0)
        text += fmt::format(" in {:.1f} ms", 1e-6 * static_cast<double>(found.nanoseconds));
      if (!found.method.empty()) text += "; " + found.method;
      if (found.on_gpu > 0)
        text += fmt::format("; {}% on the GPU", 100 * found.on_gpu / (found.on_gpu + found.on_cpu));
    }
    text += ")\n";
    for (const Plan& input : node.inputs) {
      if (is_new) add(*input, depth + 1);
    }
  }

  const Registry& registry;
  const std::function<Actual(const Node&)>& actual;
  bool names_tables;
  std::map<const Node*, std::size_t> numbers = {};
  std::string text = {};
};
}  // namespace

std::string name_of(const Node& node) {
  constexpr std::array steps{"scan", "filter", "project", "join",   "aggregate", "window",
                             "sort", "limit",  "append",  "shared", "recursion", "last round"};
  constexpr std::array kinds{"", "left ", "full ", "semi ", "anti ", "mark "};
  return std::string(kinds.at(static_cast<std::size_t>(node.join))) +
         steps.at(static_cast<std::size_t>(node.step));
}

std::string explain(const Plan& plan, const Registry& registry,
                    const std::function<Actual(const Node&)>& actual, bool names_tables) {
  Explainer explainer{registry, actual, names_tables};
  explainer.add(*plan, 0);
  return explainer.text;
}
}  // namespace whorl::sql
