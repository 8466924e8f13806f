#include "whorl/graph/graph.hpp"

#include <fmt/format.h>

namespace whorl::graph {
void detail::require_room(const Memory& memory, std::size_t bytes) {
  constexpr std::size_t uncounted_bytes = std::size_t{1} << 20;
  if (bytes <= std::max(memory.free_bytes(), uncounted_bytes)) return;
  const auto megabytes = [](std::size_t count) { return static_cast<double>(count) / 0x1p20; };
  throw Error(fmt::format(
      "the graph doesn't fit the memory budget of {:.1f} MiB for each rank, since its next array "
      "alone takes {:.1f} MiB; raise --memory, or divide it among more machines with mpirun",
      megabytes(memory.budget_bytes()), megabytes(bytes)));
}

std::optional<Slot> Graph::slot_of(Id id) const {
  for (const std::span<const Slot> order : {layout_.order, std::span(layout_.hub_order)}) {
    const auto found = std::ranges::lower_bound(order, id, {}, [&](Slot at) { return id_of(at); });
    if (found != order.end() && id_of(*found) == id) return *found;
  }
  return std::nullopt;
}

Buffer<Id> Graph::vertices(const Context& context) const {
  return detail::tabulate(context, layout_.order.size(),
                          [&](std::size_t place) { return id_of(layout_.order[place]); });
}
}  // namespace whorl::graph
