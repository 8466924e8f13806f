#pragma once
#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

#include "whorl/runtime/blocks.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl {
/// Calls work(block) for each of this rank's blocks, on its threads. Collective, in that an
/// exception is thrown on every rank: that of the earliest block.
template <class Work>
void for_blocks(Context& context, const Blocks& blocks, const Work& work) {
  context.cluster().together([&] {
    context.threads().for_each(blocks.size(),
                               [&](std::size_t index, std::size_t) { work(blocks[index]); });
  });
}

/// As for_blocks, with map(block, table) adding each block's result to a table. Returns all of
/// them combined for this rank. `table` may hold other blocks' results already, so map must only
/// add to it, as its combiner would.
template <class ResultTable, class Map>
[[nodiscard]] ResultTable map_blocks(Context& context, const Blocks& blocks, const Map& map) {
  // Beyond this many partitions a thread hands its table in, so a large result is held about once.
  constexpr std::size_t most_partitions_per_thread = 1024;
  struct alignas(64) PerThread {
    ResultTable table;
  };
  const Threads& threads = context.threads();
  std::vector<PerThread> parts(threads.count());
  ResultTable result;
  std::mutex result_mutex;

  context.cluster().together([&] {
    threads.for_each(blocks.size(), [&](std::size_t index, std::size_t thread) {
      ResultTable& table = parts[thread].table;
      map(blocks[index], table);
      if (parts.size() > 1 && table.partitions().size() > most_partitions_per_thread) {
        const std::scoped_lock lock(result_mutex);
        result.add_all(table.take());
      }
    });
    for (std::size_t gap = 1; gap < parts.size(); gap *= 2) {
      threads.for_each(divide_up(parts.size() - gap, 2 * gap), [&](std::size_t pair, std::size_t) {
        parts[2 * gap * pair].table.add_all(parts[2 * gap * pair + gap].table.take());
      });
    }
    parts.front().table.add_all(result.take());
  });
  return std::move(parts.front().table);
}
}  // namespace whorl
