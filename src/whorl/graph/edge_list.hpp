#pragma once
#include <functional>
#include <memory>

#include "whorl/graph/graph.hpp"

namespace whorl::graph {
struct Edge {
  Id source = 0;
  Id target = 0;
};

namespace detail {
struct Listed;
}

/// The edges that one rank brings to a graph: any of them, in any order.
class EdgeList {
 public:
  /// A guess at how many will come to this rank makes it faster. `context` must outlive it.
  EdgeList(const Context& context, bool is_weighted, std::size_t expected_edges = 0);
  EdgeList(EdgeList&&) noexcept;
  EdgeList& operator=(EdgeList&&) noexcept;
  ~EdgeList();

  [[nodiscard]] bool is_weighted() const;

  /// The context's threads may add at once, each under its own number. A weighted list takes a
  /// weight for each edge. Throws InputError for a negative id, or a weight that is negative or
  /// NaN.
  void add(std::span<const Edge> edges, std::span<const double> weights = {},
           std::size_t thread = 0);
  /// Vertices that need have no edge.
  void add_vertices(std::span<const Id> ids, std::size_t thread = 0);

  [[nodiscard]] detail::Listed& listed() const { return *listed_; }

 private:
  std::unique_ptr<detail::Listed> listed_;
};

/// Which ways the edges of a directed graph can be followed. Each takes memory, and time to build.
enum class Ways : std::uint8_t {
  push,  ///< Enough for sssp.
  pull,  ///< Enough for bfs, pagerank and vertex programs.
  all,
};

struct BuildOptions {
  bool is_directed = true;
  Ways ways = Ways::all;
  /// On several ranks, a vertex with so many edges listed is a hub. With 0, none is.
  std::optional<std::size_t> hub_degree;
  std::optional<std::size_t> group_size;  ///< As for Mail.
};

/// Collective. Drops self-loops, and keeps the lightest of repeated edges. Throws Error if the
/// graph doesn't fit the memory budget.
[[nodiscard]] Graph build(Context& context, EdgeList edges, const BuildOptions& options = {});
}  // namespace whorl::graph
