#pragma once
#include "whorl/cluster/graph_tables.hpp"
#include "whorl/core/portable.hpp"

namespace whorl::graph::detail {
/// Trees of slots that all threads join at once. A parent is lower than its child.
template <class Atomics>
struct Forest {
  [[nodiscard]] WHORL_PORTABLE Slot parent(Slot slot) const { return Atomics::load(parents[slot]); }

  /// It halves the path on its way.
  [[nodiscard]] WHORL_PORTABLE Slot root_of(Slot slot) const {
    Slot above = parent(slot);
    for (Slot higher = parent(above); higher != above; higher = parent(above)) {
      Atomics::store(parents[slot], higher);
      slot = above;
      above = higher;
    }
    return above;
  }

  WHORL_PORTABLE void join(Slot one, Slot other) const {
    while (true) {
      one = root_of(one);
      other = root_of(other);
      const Slot higher = one > other ? one : other;
      if (one == other || Atomics::replace(parents[higher], higher, one ^ other ^ higher)) return;
    }
  }

  /// No thread may be joining.
  WHORL_PORTABLE void point_at_root(Slot slot) const {
    Slot root = parent(slot);
    while (parent(root) != root) root = parent(root);
    Atomics::store(parents[slot], root);
  }

  Slot* parents;
};
}  // namespace whorl::graph::detail
