#pragma once
#include <map>

#include "whorl/graph/graph.hpp"

/// The definitions are those of docs/graph.md. All functions are collective. Results have a value
/// for each of Graph::vertices(), and the same bytes on any threads, ranks and device.
namespace whorl::graph {
template <class T>
struct Result {
  Buffer<T> values;
  Work work;
};

struct Search {
  Buffer<std::int32_t> depths;  ///< -1 where unreached.
  Buffer<Id> parents;  ///< The smallest possible; -1 where unreached. The source is its own.
  Work work;
};

/// Both throw InputError if the source is not a vertex.
[[nodiscard]] Search bfs(Context& context, const Graph& graph, Id source,
                         bool wants_parents = false);
[[nodiscard]] Result<double> sssp(Context& context, const Graph& graph, Id source);

struct PageRankOptions {
  double damping = 0.85;
  std::size_t max_iterations = 1000;
  double tolerance = 1e-8;  ///< Of the L1 change.
  bool is_weighted = false;
  /// Where the walk starts over, in proportion, and the same on all ranks. Empty: anywhere.
  std::map<Id, double> personalization;
};

/// Throws UsageError.
void check(const PageRankOptions& options);

struct Ranking {
  Buffer<double> ranks;
  std::vector<double> changes;  ///< Of each iteration.
  bool converged = false;
  Work work;
};

/// It uses the context's checkpoint, as cdlp does.
[[nodiscard]] Ranking pagerank(Context& context, const Graph& graph,
                               const PageRankOptions& options = {});

/// These four need Ways::all.
[[nodiscard]] Result<Id> wcc(Context& context, const Graph& graph);
/// Work::frontiers has how many labels each iteration changed.
[[nodiscard]] Result<Id> cdlp(Context& context, const Graph& graph,
                              std::size_t max_iterations = 10);
[[nodiscard]] Result<double> lcc(Context& context, const Graph& graph);
[[nodiscard]] Result<std::int64_t> kcore(Context& context, const Graph& graph);
}  // namespace whorl::graph
