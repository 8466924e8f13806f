#pragma once
#include "whorl/graph/graph.hpp"

namespace whorl::graph::detail {
/// A lower neighbour's number, doubled, plus one if edges go both ways between the two.
using Link = Slot;

/// Finds each triangle from its highest corner, and credits every corner with the directed edges
/// on the side across from it.
class Triangles {
 public:
  /// Each row of `lower` has a vertex's Links.
  Triangles(const Context& context, EdgeTable<Link> lower);

  /// Returns the credit of the vertex that has these links. Threads may call it at once.
  [[nodiscard]] std::uint64_t close(std::span<const Link> links, std::size_t thread);
  /// Closes those of every row.
  void close_all();

  /// Of each row. It spends the object.
  [[nodiscard]] Buffer<std::uint64_t> take_credits();

 private:
  struct alignas(64) Lane {
    Buffer<std::uint32_t> marks;  // By vertex: 0, or its place among the links, from 1, as a Link.
    std::vector<std::uint32_t> hits;
    std::vector<std::uint64_t> earned;   // By place.
    std::vector<std::uint64_t> busiest;  // Credits that all threads would else fight over.
  };

  void credit(Lane& lane, Slot vertex, std::uint64_t edges);

  const Context& context_;
  EdgeTable<Link> lower_;
  Buffer<std::uint64_t> credits_;
  std::vector<Lane> lanes_;
};
}  // namespace whorl::graph::detail
