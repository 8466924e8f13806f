#include "whorl/graph/saved.hpp"

#include <fmt/format.h>

#include "whorl/core/hash.hpp"
#include "whorl/graph/sweep.hpp"

namespace whorl::graph::detail {
namespace {
std::uint64_t hash_of_pair(Id id, std::uint64_t other) {
  const std::array words{static_cast<std::uint64_t>(id), other};
  return hash_of(std::as_bytes(std::span(words)));
}

struct Signatures {
  [[nodiscard]] std::uint64_t send(Slot slot, double weight) const {
    return hash_of_pair(graph.id_of(slot), std::bit_cast<std::uint64_t>(uses_weights ? weight : 1));
  }

  const Graph& graph;
  bool uses_weights;
};
}  // namespace

std::string fingerprint(Context& context, const Graph& graph, bool uses_weights) {
  const auto start = std::chrono::steady_clock::now();
  std::atomic<std::uint64_t> sum = 0;
  Sweep<std::uint64_t, Sum>(context, graph)
      .run(Signatures{graph, uses_weights},
           [&](Slot slot, std::span<const std::uint64_t> heard, std::size_t) {
             if (slot < graph.layout().hubs && !context.cluster().is_root()) return;
             std::uint64_t part = 0;
             for (const std::uint64_t total : heard)
               part += hash_of_pair(graph.id_of(slot++), total);
             sum += part;
           });
  const std::uint64_t checksum = context.cluster().allreduce(sum.load(), Sum{});
  context.checkpoint().charge(start);
  return fmt::format("{} vertices and {} {} edges with the checksum {:016x}", graph.vertex_count(),
                     graph.edge_count(), graph.is_directed() ? "directed" : "undirected", checksum);
}
}  // namespace whorl::graph::detail
