#pragma once
#include "whorl/graph/graph.hpp"

namespace whorl::graph::detail {
/// Throws UsageError unless the graph was built with Ways::pull at least, or with Ways::all.
void require_in_edges(const Graph& graph, bool far_ones_too);

/// Collective. Throws InputError if no rank has that vertex, which is the `role`.
[[nodiscard]] std::optional<Slot> require_vertex(Context& context, const Graph& graph, Id id,
                                                 std::string_view role);

/// Calls visit(target, is_in_both) for each target of two rows, ascending.
template <class Target, class Visit>
void for_either(std::span<const Target> one, std::span<const Target> other, const Visit& visit) {
  std::size_t here = 0;
  std::size_t there = 0;
  while (one.data() != other.data() && here < one.size() && there < other.size()) {
    const Target lower = std::min(one[here], other[there]);
    visit(lower, one[here] == other[there]);
    here += one[here] == lower ? 1 : 0;
    there += other[there] == lower ? 1 : 0;
  }
  const bool are_one = one.data() == other.data() && one.size() == other.size();
  for (const Target target : one.subspan(here)) visit(target, are_one);
  if (are_one) return;
  for (const Target target : other.subspan(there)) visit(target, false);
}

/// Calls body(slots, thread) on all threads, for runs of rows with about so many edges.
template <class Target, class Body>
void for_rows(const Context& context, const EdgeTable<Target>& table, const Body& body,
              std::size_t edges_per_task = std::size_t{1} << 15) {
  const std::size_t tasks = table.tasks(edges_per_task);
  context.threads().for_each(
      tasks, [&](std::size_t task, std::size_t thread) { body(table.share(task, tasks), thread); });
}
}  // namespace whorl::graph::detail
