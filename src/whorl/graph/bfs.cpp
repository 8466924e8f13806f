#include "whorl/graph/algorithms.hpp"
#include "whorl/graph/engine.hpp"
#include "whorl/graph/on_gpu.hpp"
#include "whorl/graph/sweep.hpp"

namespace whorl::graph {
namespace {
struct Depths {
  using Message = std::int32_t;
  using Combiner = Min;
  static constexpr Receiving receiving = Receiving::first;

  [[nodiscard]] bool listens(Slot slot) const { return depths[slot] < 0; }
  [[nodiscard]] Message send(Slot slot) const { return depths[slot] + 1; }
  [[nodiscard]] bool receive(Slot slot, Message depth) const {
    depths[slot] = depth;
    return true;
  }

  std::int32_t* depths;
};

/// Every vertex offers itself, and the lowest of the nearest wins.
struct Offer {
  std::uint32_t depth;
  Id id;
  auto operator<=>(const Offer&) const = default;
};

struct BestOffer : Min {
  template <class>
  static constexpr Offer identity{UINT32_MAX, -1};
};

struct Offers {
  [[nodiscard]] Offer send(Slot slot) const {
    return {static_cast<std::uint32_t>(depths[slot]), graph.id_of(slot)};
  }

  const Graph& graph;
  const Buffer<std::int32_t>& depths;
};

Buffer<Id> smallest_parents(Context& context, const Graph& graph,
                            const Buffer<std::int32_t>& depths) {
  Buffer<Id> parents = detail::zeroed<Id>(context, graph.slots());
  detail::Sweep<Offer, BestOffer>(context, graph)
      .run(Offers{graph, depths}, [&](Slot slot, std::span<const Offer> best, std::size_t) {
        for (const Offer& offer : best) {
          parents[slot] = depths[slot] == 0 ? graph.id_of(slot) : offer.id;
          ++slot;
        }
      });
  return graph.in_id_order(context, std::move(parents));
}
}  // namespace

Search bfs(Context& context, const Graph& graph, Id source, bool wants_parents) {
  const std::optional<Slot> start = detail::require_vertex(context, graph, source, "source");
  Search search;
  if (Gpu* const gpu = detail::gpu_for(context)) {
    search.depths = detail::depths_on_gpu(*gpu, graph, start.value_or(0), search.work);
  } else {
    search.depths = detail::filled<std::int32_t>(context, graph.slots(), -1);
    Depths program{search.depths.data()};
    Engine engine(context, graph, program);
    if (start) {
      search.depths[*start] = 0;
      engine.activate(*start);
    }
    engine.run();
    search.work = engine.work();
  }
  if (wants_parents) search.parents = smallest_parents(context, graph, search.depths);
  search.depths = graph.in_id_order(context, std::move(search.depths));
  return search;
}
}  // namespace whorl::graph
