#pragma once
#include <cmath>
#include <map>
#include <set>

#include "whorl/core/random.hpp"
#include "whorl/graph/algorithms.hpp"
#include "whorl/graph/edge_list.hpp"

namespace whorl::test {
using graph::Id;

struct SampleGraph {
  /// Skewed if `skew` is above 1, with loops, repeats, lone vertices, and ids that may be sparse.
  SampleGraph(std::uint64_t seed, std::size_t count, std::size_t edge_count, double skew,
              bool directed)
      : is_directed(directed) {
    const Random random(seed);
    for (std::size_t at = 0; at < count; ++at)
      ids.push_back(
          static_cast<Id>(seed % 3 == 0 ? random.bits(0, at) >> (1 + at % 60) : at * 7 % count));
    const auto pick = [&](std::uint64_t step, std::size_t edge) {
      return ids[static_cast<std::size_t>(std::pow(random.uniform(step, edge), skew) *
                                          static_cast<double>(count))];
    };
    for (std::size_t edge = 0; edge < edge_count; ++edge) {
      edges.push_back({pick(1, edge), pick(2, edge)});
      const double weight = random.uniform(3, edge);
      weights.push_back(weight < 0.05 ? 0 : seed % 4 == 1 ? std::pow(weight, 60) : weight);
    }
  }

  [[nodiscard]] graph::Graph build(Context& context, graph::BuildOptions options = {}) const {
    graph::EdgeList list(context, true);
    const Range own = even_share(edges.size(), context.cluster().rank(), context.cluster().size());
    list.add(std::span(edges).subspan(own.begin, own.size()),
             std::span(weights).subspan(own.begin, own.size()));
    if (context.cluster().is_root()) list.add_vertices(ids);
    options.is_directed = is_directed;
    return graph::build(context, std::move(list), options);
  }

  [[nodiscard]] Id source() const { return edges.empty() ? ids.front() : edges.front().source; }

  bool is_directed;
  std::vector<Id> ids;
  std::vector<graph::Edge> edges;
  std::vector<double> weights;
};

template <class T>
std::vector<T> joined(Context& context, const Buffer<T>& values) {
  return context.cluster().concatenate(std::vector<T>(values.begin(), values.end()));
}
}  // namespace whorl::test
