#pragma once
#include "whorl/graph/edge_list.hpp"
#include "whorl/graph/heap.hpp"
#include "whorl/graph/id_table.hpp"

namespace whorl::graph::detail {
/// An EdgeList's contents, with a code of 32 bits for each id. A small id is its own code, and any
/// other has the top bit and its number in a table.
struct Listed {
  static constexpr Slot tabled = Slot{1} << 31;

  struct Lane {
    std::vector<Slot> vertices;
    Slot small_codes = 0;  ///< One more than the highest.
    std::vector<Id> large_ids;
  };

  Listed(const Context& context, bool is_weighted, std::size_t expected_edges);

  Id first_large_id;
  IdTable table;
  Heap<Slot> edges;
  std::vector<Padded<Lane>> lanes;
  /// If set, the ids are provisional. It is collective, gets this rank's in ascending order, and
  /// replaces them with the true ones.
  std::function<void(std::span<Id>)> rename;
};

/// Collective. As build(), and gives for each slot how many ends of listed edges it has.
[[nodiscard]] Graph build_and_count(Context& context, EdgeList edges, const BuildOptions& options,
                                    Buffer<std::size_t>& ends);

/// Collective. This rank's share of each array of the layout that a lone rank would build. The
/// offsets of a share start at 0.
[[nodiscard]] Layout build_shares(Context& context, EdgeList edges, bool is_directed);
}  // namespace whorl::graph::detail
