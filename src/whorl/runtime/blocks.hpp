#pragma once
#include <algorithm>
#include <cstddef>

#include "whorl/cluster/cluster.hpp"
#include "whorl/core/error.hpp"
#include "whorl/core/range.hpp"

namespace whorl {
/// The data of one step.
struct Block {
  std::size_t index = 0;  ///< Among this rank's blocks.
  Range items;
};

/// This rank's items, cut into blocks.
class Blocks {
 public:
  /// Cuts `items` into runs of `block_size`. The edges depend on what each rank holds, so this
  /// suits jobs in which nothing rounds across items.
  Blocks(Range items, std::size_t block_size) : items_(items), block_size_(block_size) {
    if (block_size == 0) throw UsageError("a block must hold at least one item");
  }

  /// This rank's share of the logical blocks of `total` items. The edges are the same on any number
  /// of ranks, so a step may add floats plainly within its block.
  [[nodiscard]] static Blocks share(const Cluster& cluster, std::size_t total,
                                    std::size_t block_size) {
    const Blocks all({0, total}, block_size);
    const Range mine = even_share(all.size(), cluster.rank(), cluster.size());
    return {{std::min(total, mine.begin * block_size), std::min(total, mine.end * block_size)},
            block_size};
  }

  [[nodiscard]] Range items() const { return items_; }
  [[nodiscard]] std::size_t block_size() const { return block_size_; }
  [[nodiscard]] std::size_t size() const { return divide_up(items_.size(), block_size_); }
  [[nodiscard]] Block operator[](std::size_t index) const {
    const std::size_t begin = items_.begin + index * block_size_;
    return {index, {begin, std::min(items_.end, begin + block_size_)}};
  }

 private:
  Range items_;
  std::size_t block_size_;
};
}  // namespace whorl
