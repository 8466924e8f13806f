#pragma once
#include "whorl/graph/edge_list.hpp"

/// The search benchmark of the Graph 500 specification. All is collective.
namespace whorl::graph {
struct Graph500Options {
  int scale = 0;  ///< There are 2^scale vertices, from 2^1 to 2^42.
  std::size_t edge_factor = 16;
  std::size_t roots = 64;
  std::uint64_t seed = 0;
  std::optional<std::size_t> hub_degree;  ///< As in BuildOptions.
  std::optional<std::size_t> group_size;
};

struct Graph500Result {
  Graph graph;
  double generation_seconds = 0;
  double construction_seconds = 0;
  /// Of each search. There are fewer than were asked for if fewer vertices have a neighbour.
  std::vector<Id> roots;
  std::vector<std::int64_t> edges;  ///< The tuples in the root's component.
  std::vector<double> seconds;
  std::vector<double> teps;
  double harmonic_mean_teps = 0;
  Work work;  ///< Of the last search.
};

/// Throws Error if a search fails validation.
[[nodiscard]] Graph500Result graph500(Context& context, const Graph500Options& options);

namespace detail {
/// Throws Error unless the `parents`, by slot and -1 where unreached, are those of a breadth-first
/// search of an undirected graph.
void validate_search(Context& context, const Graph& graph, Id root, const Buffer<Id>& parents);
}  // namespace detail
}  // namespace whorl::graph
