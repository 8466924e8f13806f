#pragma once
#include <vector>

#include "whorl/cluster/graph_tables.hpp"
#include "whorl/graph/arrays.hpp"

namespace whorl::graph::detail {
/// Edges in no order, to which all threads add at once.
template <class Target>
class Heap {
 public:
#pragma pack(push, 4)
  struct Entry {
    Slot row;
    Target target;
  };
#pragma pack(pop)
  struct Run {
    std::span<Entry> entries;
    double* weights = nullptr;
  };
  static constexpr std::size_t longest_run = 8192;

  Heap(const Context& context, bool is_weighted)
      : context_(&context), is_weighted_(is_weighted), piles_(context.threads().count()) {}

  [[nodiscard]] bool is_weighted() const { return is_weighted_; }

  /// Room for at most longest_run edges.
  [[nodiscard]] Run extend(std::size_t count, std::size_t thread) {
    std::vector<Chunk>& pile = piles_[thread];
    if (pile.empty() || pile.back().used + count > pile.back().entries.size()) {
      constexpr std::size_t largest_chunk = std::size_t{1} << 21;
      const std::size_t size =
          pile.empty() ? longest_run : std::min(4 * pile.back().entries.size(), largest_chunk);
      pile.push_back(
          {zeroed<Entry>(*context_, size), zeroed<double>(*context_, is_weighted_ ? size : 0)});
    }
    Chunk& chunk = pile.back();
    return chunk.run({std::exchange(chunk.used, chunk.used + count), chunk.used});
  }

  void add(Slot row, Target target, double weight, std::size_t thread) {
    const Run room = extend(1, thread);
    room.entries[0] = {row, target};
    if (is_weighted_) *room.weights = weight;
  }

  [[nodiscard]] std::vector<Run> runs() {
    std::vector<Run> all;
    for (auto& pile : piles_) {
      for (Chunk& chunk : pile) {
        for (std::size_t first = 0; first < chunk.used; first += longest_run)
          all.push_back(chunk.run({first, std::min(chunk.used, first + longest_run)}));
      }
    }
    return all;
  }

  [[nodiscard]] std::size_t size() const {
    std::size_t total = 0;
    for (const auto& pile : piles_) {
      for (const Chunk& chunk : pile) total += chunk.used;
    }
    return total;
  }

  /// Moves some of the edges, or none if there are none, into a heap of their own.
  [[nodiscard]] Heap take_some() {
    Heap part(*context_, is_weighted_);
    for (std::size_t thread = 0; thread < piles_.size(); ++thread) {
      if (piles_[thread].empty()) continue;
      part.piles_[thread].push_back(std::move(piles_[thread].back()));
      piles_[thread].pop_back();
    }
    return part;
  }

  void clear() { *this = Heap(*context_, is_weighted_); }

 private:
  struct alignas(64) Chunk {
    Buffer<Entry> entries;
    Buffer<double> weights;
    std::size_t used = 0;

    [[nodiscard]] Run run(Range part) {
      return {{entries.data() + part.begin, part.size()},
              weights.empty() ? nullptr : weights.data() + part.begin};
    }
  };

  const Context* context_;
  bool is_weighted_;
  std::vector<std::vector<Chunk>> piles_;
};
}  // namespace whorl::graph::detail
