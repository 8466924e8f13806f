#pragma once
#include "whorl/graph/graph.hpp"

namespace whorl::graph::detail {
/// A rank's active vertices. Each thread lists its own, and cuts them into tasks as it goes.
class Frontier {
 public:
  Frontier(const Context& context, const Layout& layout)
      : near_(layout.out.offsets.data()),
        far_(layout.far_out.offsets.data()),
        foreign_hubs_(context.cluster().is_root() ? 0 : layout.hubs),
        lanes_(context.threads().count()) {}

  void add(Slot slot, std::size_t thread) {
    Lane& lane = lanes_[thread];
    lane.slots.push_back(slot);
    lane.edges += near_[slot + 1] - near_[slot] + 1;
    if (far_ != nullptr) {
      lane.far_edges += far_[slot + 1] - far_[slot];
      lane.mirrors += slot < foreign_hubs_ ? 1 : 0;
    }
    if (lane.edges + lane.far_edges < lane.next_cut) return;
    lane.cuts.push_back(lane.slots.size());
    lane.next_cut = lane.edges + lane.far_edges + edges_per_task;
  }

  struct Size {
    std::size_t vertices = 0;  ///< A hub counts on the root alone.
    std::size_t edges = 0;     ///< The near ones, and one for each slot.
    std::size_t far_edges = 0;
  };

  /// Ends the adding.
  [[nodiscard]] Size close() {
    Size size;
    for (Lane& lane : lanes_) {
      if (lane.slots.empty()) continue;
      size = {size.vertices + lane.slots.size() - lane.mirrors, size.edges + lane.edges,
              size.far_edges + lane.far_edges};
      lane.cuts.push_back(lane.slots.size());
      std::size_t start = 0;
      for (const std::size_t end : lane.cuts)
        tasks_.emplace_back(lane.slots.data() + std::exchange(start, end), lane.slots.data() + end);
    }
    return size;
  }

  [[nodiscard]] const std::vector<std::span<const Slot>>& tasks() const { return tasks_; }

  void clear() {
    for (Lane& lane : lanes_) {
      lane.slots.clear();
      lane.cuts.clear();
      lane.edges = lane.far_edges = lane.mirrors = 0;
      lane.next_cut = edges_per_task;
    }
    tasks_.clear();
  }

 private:
  static constexpr std::size_t edges_per_task = 4096;

  struct alignas(64) Lane {
    std::vector<Slot> slots;
    std::vector<std::size_t> cuts;
    std::size_t edges = 0;
    std::size_t far_edges = 0;
    std::size_t mirrors = 0;
    std::size_t next_cut = edges_per_task;
  };

  const std::size_t* near_;
  const std::size_t* far_;
  std::size_t foreign_hubs_;
  std::vector<Lane> lanes_;
  std::vector<std::span<const Slot>> tasks_;
};
}  // namespace whorl::graph::detail
