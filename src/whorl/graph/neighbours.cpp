#include "whorl/graph/neighbours.hpp"

#include <fmt/format.h>

#include "whorl/graph/rows.hpp"
#include "whorl/graph/sweep.hpp"

namespace whorl::graph {
namespace {
template <class Target>
EdgeTable<Target> merged(const Context& context, const EdgeTable<Target>& out,
                         const EdgeTable<Target>& in) {
  if (!out.exists()) return {};
  const auto source = [&](std::size_t lane, std::size_t lanes, const auto& emit) {
    const Range rows = out.share(lane, lanes);
    for (auto row = static_cast<Slot>(rows.begin); row < rows.end; ++row)
      detail::for_either(out.row(row), in.row(row),
                         [&](Target target, bool) { emit(row, target, 1); });
  };
  return detail::group<Target>(context, out.offsets.size() - 1,
                               out.targets.size() + in.targets.size(), false, source)
      .into_table();
}

struct Ones {
  [[nodiscard]] static std::int64_t send(Slot) { return 1; }
};

Buffer<std::int64_t> degrees(Context& context, const Graph& graph, const EdgeTable<Slot>& near,
                             const EdgeTable<Address>& far) {
  auto counts = detail::tabulate(context, graph.slots(), [&](std::size_t index) {
    const auto slot = static_cast<Slot>(index);
    return static_cast<std::int64_t>(near.edges_of(slot).size() +
                                     (far.exists() ? far.edges_of(slot).size() : 0));
  });
  context.cluster().allreduce_each(std::span(counts.data(), graph.layout().hubs), Sum{});
  return counts;
}
}  // namespace

void detail::require_in_edges(const Graph& graph, bool far_ones_too) {
  const Layout& layout = graph.layout();
  if (layout.in.exists() && (!far_ones_too || layout.far_in.exists() == layout.far_out.exists()))
    return;
  throw UsageError(fmt::format("this needs a graph that was built with Ways::{}",
                               far_ones_too ? "all" : "pull"));
}

std::optional<Slot> detail::require_vertex(Context& context, const Graph& graph, Id id,
                                           std::string_view role) {
  const std::optional<Slot> slot = graph.slot_of(id);
  if (context.cluster().allreduce(slot ? 1 : 0, Max{}) == 0)
    throw InputError(fmt::format("the {} {} is not a vertex of the graph", role, id));
  return slot;
}

Graph as_undirected(Context& context, const Graph& graph) {
  if (!graph.is_directed()) return graph;
  detail::require_in_edges(graph, true);
  detail::Layout layout = graph.layout();
  context.cluster().together([&] {
    layout.in = layout.out = merged(context, layout.out, layout.in);
    layout.far_in = layout.far_out = merged(context, layout.far_out, layout.far_in);
  });
  layout.is_directed = layout.is_weighted = false;
  layout.edges = context.cluster().allreduce(
                     layout.out.targets.size() + layout.far_out.targets.size(), Sum{}) /
                 2;
  return Graph(std::move(layout));
}

Buffer<std::int64_t> out_degrees(Context& context, const Graph& graph) {
  return degrees(context, graph, graph.layout().out, graph.layout().far_out);
}

Buffer<std::int64_t> in_degrees(Context& context, const Graph& graph) {
  detail::require_in_edges(graph, false);
  const detail::Layout& layout = graph.layout();
  if (layout.far_in.exists() == layout.far_out.exists())
    return degrees(context, graph, layout.in, layout.far_in);
  auto counts = detail::zeroed<std::int64_t>(context, graph.slots());
  detail::Sweep<std::int64_t, Sum>(context, graph)
      .run(Ones{}, [&](Slot first, std::span<const std::int64_t> some, std::size_t) {
        std::ranges::copy(some, &counts[first]);
      });
  return counts;
}
}  // namespace whorl::graph
