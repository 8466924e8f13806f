#pragma once
#include "whorl/graph/census.hpp"

/// Which slot each vertex gets. Where degrees are skewed they fall from slot to slot, so that the
/// busy vertices share cache lines and come first in each row. A mesh keeps the order of its ids.
namespace whorl::graph::detail {
struct Numbering {
  Buffer<Slot> order;  ///< The slot of each vertex of the Roll.
  bool is_in_id_order = false;
  std::size_t vertices = 0;  ///< Of all ranks.
  std::size_t slots = 0;
  std::size_t hub_degree = 0;
  std::vector<Id> hub_ids;
  std::vector<std::size_t> hub_ends;
};

/// Collective. Each rank counts from the hubs on.
[[nodiscard]] Numbering number_by_rank(Context& context, const Roll& own,
                                       std::optional<std::size_t> hub_degree);

/// Collective. The slots that a lone rank would give.
[[nodiscard]] Numbering number_as_one(Context& context, const Roll& own);
}  // namespace whorl::graph::detail
