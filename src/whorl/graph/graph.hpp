#pragma once
#include <optional>
#include <vector>

#include "whorl/cluster/graph_tables.hpp"
#include "whorl/cluster/mail.hpp"
#include "whorl/graph/arrays.hpp"

namespace whorl::graph {
/// What the input calls a vertex: from 0 to 2^63 - 1.
using Id = std::int64_t;

/// What was left out to make a graph simple, on all ranks.
struct Dropped {
  std::size_t loops = 0;
  std::size_t repeats = 0;
};

namespace detail {
/// The first slots are the hubs, and the same on every rank. The others are this rank's own.
/// An edge between two slots of one rank is near, and is stored there alone. All edges of a hub
/// are. The rest are far, and are stored at their ends.
struct Layout {
  std::size_t vertices = 0;
  std::size_t edges = 0;
  bool is_directed = true;
  bool is_weighted = false;
  Dropped dropped;

  std::size_t hubs = 0;
  std::size_t hub_degree = 0;
  std::size_t group_size = 1;
  std::span<const Id> ids;      ///< By slot.
  std::span<const Slot> order;  ///< The slots of this rank's range of ids, hubs too, by id.
  std::vector<Slot> hub_order;  ///< All hubs, by id.
  bool is_in_id_order = false;  ///< `order` is all slots, ascending.
  std::shared_ptr<const void> storage;

  EdgeTable<Slot> out;
  EdgeTable<Slot> in;
  EdgeTable<Address> far_out;
  EdgeTable<Address> far_in;
};
}  // namespace detail

/// A simple graph that is divided among the ranks. Each owns a range of ids, and has a Slot for
/// those vertices and for a mirror of every hub. Copies share the edges.
class Graph {
 public:
  explicit Graph(detail::Layout layout) : layout_(std::move(layout)) {}

  /// Of all ranks.
  [[nodiscard]] std::size_t vertex_count() const { return layout_.vertices; }
  [[nodiscard]] std::size_t edge_count() const { return layout_.edges; }
  [[nodiscard]] const Dropped& dropped() const { return layout_.dropped; }
  [[nodiscard]] bool is_directed() const { return layout_.is_directed; }

  /// How long this rank's arrays of vertices are.
  [[nodiscard]] std::size_t slots() const { return layout_.ids.size(); }
  [[nodiscard]] Id id_of(Slot slot) const { return layout_.ids[slot]; }
  /// Nothing unless this rank owns or mirrors that vertex.
  [[nodiscard]] std::optional<Slot> slot_of(Id id) const;

  /// The ids that this rank owns, ascending. Those of later ranks are higher.
  [[nodiscard]] Buffer<Id> vertices(const Context& context) const;
  /// Of values by slot, those of vertices().
  template <class T>
  [[nodiscard]] Buffer<T> in_id_order(const Context& context, Buffer<T> values) const {
    if (layout_.is_in_id_order) return values;
    return detail::tabulate(context, layout_.order.size(),
                            [&](std::size_t place) { return values[layout_.order[place]]; });
  }

  [[nodiscard]] const detail::Layout& layout() const { return layout_; }

 private:
  detail::Layout layout_;
};

/// Collective. The same vertices and slots, with an edge both ways wherever `graph` has one either
/// way, and no weights. A directed graph must have Ways::all.
[[nodiscard]] Graph as_undirected(Context& context, const Graph& graph);

/// Collective. For each slot, how many edges leave its vertex, or reach it, on all ranks.
[[nodiscard]] Buffer<std::int64_t> out_degrees(Context& context, const Graph& graph);
[[nodiscard]] Buffer<std::int64_t> in_degrees(Context& context, const Graph& graph);

/// What an algorithm took. The counts are sums over the ranks, but of `peers` and `waves` the most.
struct Work {
  std::size_t steps = 0;
  std::vector<std::size_t> frontiers;  ///< The active vertices of each of the first million steps.
  std::size_t pulls = 0;               ///< Steps in which a rank pulled; the most of any.
  std::size_t binned_updates = 0;      ///< Applied by the one thread that owned their bin.
  std::size_t edge_messages = 0;       ///< Along edges between ranks.
  std::size_t hub_messages = 0;        ///< Between the mirrors of hubs.
  Traffic traffic;
};
}  // namespace whorl::graph
