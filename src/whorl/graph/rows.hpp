#pragma once
#include "whorl/graph/heap.hpp"
#include "whorl/primitives/scan.hpp"

/// From a heap of edges to an EdgeTable.
namespace whorl::graph::detail {
template <class Target>
struct Rows {
  Buffer<std::size_t> offsets;
  Buffer<Target> targets;
  Buffer<double> weights;

  /// It is good for as long as these rows are.
  [[nodiscard]] EdgeTable<Target> view() const { return {offsets, targets, weights, nullptr}; }
  [[nodiscard]] EdgeTable<Target> into_table() && {
    const auto kept = std::make_shared<const Rows>(std::move(*this));
    return {kept->offsets, kept->targets, kept->weights, kept};
  }
};

/// How many threads may each have a counter for every row, in little memory beside the edges.
[[nodiscard]] inline std::size_t lanes_for(const Context& context, std::size_t edges,
                                           std::size_t rows) {
  const std::size_t spare_counters = std::max<std::size_t>(edges / 4, 1 << 25);
  return std::clamp<std::size_t>(std::min(spare_counters, 2 * edges) / (rows + 1), 1,
                                 context.threads().count());
}

template <class Target, class Cursor, class Source>
Rows<Target> group_with(const Context& context, std::size_t rows, std::size_t lanes,
                        bool is_weighted, const Source& source) {
  Buffer<Cursor> cursors = zeroed<Cursor>(context, lanes * rows);
  context.threads().for_each(lanes, [&](std::size_t lane, std::size_t) {
    Cursor* const counts = cursors.data() + lane * rows;
    source(lane, lanes, [counts](Slot row, Target, double) { ++counts[row]; });
  });
  Rows<Target> grouped{.offsets = tabulate(context, rows + 1, [&](std::size_t row) {
                         std::size_t count = 0;
                         for (std::size_t lane = 0; lane < lanes && row < rows; ++lane)
                           count += cursors[lane * rows + row];
                         return count;
                       })};
  const std::size_t edges =
      primitives::exclusive_scan(context.threads(), grouped.offsets, grouped.offsets);
  for_all(context, rows, [&](std::size_t row) {
    auto next = static_cast<Cursor>(grouped.offsets[row]);
    for (std::size_t lane = 0; lane < lanes; ++lane)
      next += std::exchange(cursors[lane * rows + row], Cursor{next});
  });
  grouped.targets = zeroed<Target>(context, edges);
  grouped.weights = zeroed<double>(context, is_weighted ? edges : 0);
  context.threads().for_each(lanes, [&](std::size_t lane, std::size_t) {
    Cursor* const next = cursors.data() + lane * rows;
    Target* const targets = grouped.targets.data();
    double* const weights = grouped.weights.data();
    source(lane, lanes, [=](Slot row, Target target, double weight) {
      const Cursor at = next[row]++;
      // Stores wait for each other's misses, and prefetches don't.
      __builtin_prefetch(targets + at, 1);
      targets[at] = target;
      if (!is_weighted) return;
      __builtin_prefetch(weights + at, 1);
      weights[at] = weight;
    });
  });
  return grouped;
}

/// A counting sort. source(lane, lanes, emit) calls emit(row, target, weight) for its share of at
/// most so many `edges`, and they keep that order within a row.
template <class Target, class Source>
[[nodiscard]] Rows<Target> group(const Context& context, std::size_t rows, std::size_t edges,
                                 bool is_weighted, const Source& source) {
  const std::size_t lanes = lanes_for(context, edges, rows);
  // The sanitized build takes the path of over four billion edges, so that the tests reach it.
#ifndef __SANITIZE_ADDRESS__
  if (edges <= UINT32_MAX)
    return group_with<Target, std::uint32_t>(context, rows, lanes, is_weighted, source);
#endif
  return group_with<Target, std::size_t>(context, rows, lanes, is_weighted, source);
}

/// Both ways round, from edges among the `slots` of one rank. Self-loops are left out, and the heap
/// is emptied. `in` is left alone unless it is wanted, or the graph is undirected.
void build_near(const Context& context, Heap<Slot>& heap, std::size_t slots, bool is_directed,
                bool wants_in, EdgeTable<Slot>& out, EdgeTable<Slot>& in);

/// For targets that are no rows. The heap is emptied.
template <class Target>
[[nodiscard]] EdgeTable<Target> build_far(const Context& context, Heap<Target>& heap,
                                          std::size_t rows);
}  // namespace whorl::graph::detail
