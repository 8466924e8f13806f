#include <fmt/format.h>

#include <algorithm>

#include "whorl/core/error.hpp"
#include "whorl/sql/plan/estimates.hpp"

namespace whorl::sql {
namespace {
/// Each node once.
void list_nodes(const Plan& plan, std::set<const Node*>& seen,
                std::vector<const Node*>& inputs_first) {
  if (!seen.insert(plan.get()).second) return;
  for (const Plan& input : plan->inputs) list_nodes(input, seen, inputs_first);
  inputs_first.push_back(plan.get());
}

void drop_unneeded(Node& node, Ids needed) {
  // The rounds of a recursion must agree, and a join can't do without its mark.
  if (node.step == Step::recursion || node.step == Step::working || node.step == Step::join) return;
  if (node.step == Step::scan) needed.merge(used_by(node));
  const auto keep_needed = [&](auto& items) {
    if (items.empty()) return;
    std::remove_reference_t<decltype(items)> kept;
    for (std::size_t at = 0; at < items.size(); ++at) {
      if (needed.contains(node.made[at].id)) kept.push_back(items[at]);
    }
    items = std::move(kept);
  };
  keep_needed(node.fields);
  keep_needed(node.values);
  keep_needed(node.aggregates);
  keep_needed(node.windows);
  for (Columns& sources : node.sources) keep_needed(sources);
  keep_needed(node.made);
  for (const std::size_t field : node.fields) {
    const Field& own = node.table->fields[field];
    if (own.unsupported.empty()) continue;
    throw InputError(fmt::format(R"({}: the type of column "{}" is not supported: {})",
                                 node.table->name, own.name, own.unsupported));
  }
}
}  // namespace

Plan prune(const Plan& plan, const Columns& result) {
  std::set<const Node*> seen;
  std::vector<const Node*> nodes;
  list_nodes(plan, seen, nodes);

  std::map<const Node*, Ids> needs{{plan.get(), ids_of(result)}};
  std::map<const Node*, Node> lean;
  // NOLINTNEXTLINE(modernize-loop-convert): clang 14, which builds the fuzzers, has no views.
  for (auto old = nodes.rbegin(); old != nodes.rend(); ++old) {
    Node& node = lean[*old] = **old;
    const Ids& needed = needs[*old];
    drop_unneeded(node, needed);
    Ids wanted = used_by(node);
    if (!node.hides_input) wanted.insert(needed.begin(), needed.end());
    for (std::size_t at = 0; at < node.inputs.size(); ++at) {
      Ids& below = needs[node.inputs[at].get()];
      for (const Column& one : node.sources.empty() ? node.inputs[at]->columns : node.sources[at]) {
        if (!node.sources.empty() || wanted.contains(one.id)) below.insert(one.id);
      }
    }
  }

  std::map<const Node*, Plan> rebuilt;
  for (const Node* old : nodes) {
    Node& node = lean.at(old);
    for (Plan& input : node.inputs) input = rebuilt.at(input.get());
    const bool does_nothing = (node.step == Step::project || node.step == Step::window) &&
                              node.made.empty() && !node.hides_input;
    if (does_nothing) {
      rebuilt[old] = node.inputs[0];
      continue;
    }
    Node done = *finish(std::move(node));
    std::erase_if(done.columns, [&](const Column& one) { return !needs[old].contains(one.id); });
    rebuilt[old] = std::make_shared<Node>(std::move(done));
  }
  return rebuilt.at(plan.get());
}
}  // namespace whorl::sql
