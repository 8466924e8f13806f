#pragma once
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "whorl/runtime/context.hpp"

/// Model rotation: the data stays where it is, and slices of the model travel round its blocks.
namespace whorl {
/// The schedule, which depends on the amount of work alone. The data has blocks() and the model
/// twice as many slices(). In each step every block meets a different slice: the even ones in even
/// steps and the odd ones in odd steps, so that half of the model can travel while half is in use.
class Grid {
 public:
  /// The finest grid of at most 512 blocks whose cells average `cell_work` or more.
  [[nodiscard]] static Grid for_work(std::size_t work, std::size_t cell_work);
  /// Throws UsageError unless `blocks` is from 1 to 4,096.
  explicit Grid(std::size_t blocks);

  [[nodiscard]] std::size_t blocks() const { return blocks_; }
  [[nodiscard]] std::size_t slices() const { return 2 * blocks_; }
  /// A sweep has as many steps as there are slices.
  [[nodiscard]] std::size_t slice_at(std::size_t block, std::size_t step) const {
    return (block + blocks_ - step / 2) % blocks_ * 2 + step % 2;
  }

  /// Ranks past the number of blocks have none.
  [[nodiscard]] Range blocks_of(std::size_t rank, std::size_t ranks) const {
    return even_share(blocks_, rank, ranks);
  }
  [[nodiscard]] std::size_t owner_of(std::size_t block, std::size_t ranks) const;
  /// Between sweeps, block b holds the slices 2b and 2b + 1.
  [[nodiscard]] Range slices_of(std::size_t rank, std::size_t ranks) const {
    const Range blocks = blocks_of(rank, ranks);
    return {2 * blocks.begin, 2 * blocks.end};
  }

 private:
  std::size_t blocks_;
};

/// Collective. Cuts all ranks' items, in rank order, into `parts` runs of nearly equal work.
/// Returns where each begins, and where the last ends.
[[nodiscard]] std::vector<std::size_t> cut_by_work(Cluster& cluster,
                                                   std::span<const std::size_t> own_work,
                                                   std::size_t parts);

/// The part of each item, when they are dealt out heaviest first, each to the lightest part.
[[nodiscard]] std::vector<std::uint32_t> deal_by_work(std::span<const std::size_t> work,
                                                      std::size_t parts);

/// What a trainer does in a sweep. It keeps its own blocks and slices.
struct Sweep {
  /// Trains on one cell. Calls at the same time have other blocks, slices and thread numbers.
  std::function<void(std::size_t block, std::size_t slice, std::size_t thread)> visit;
  /// Turns a slice into bytes, and frees it.
  std::function<Bytes(std::size_t slice)> give_up;
  std::function<void(std::size_t slice, std::span<const std::byte>)> take_over;
  /// Optional: a cell's cost, so that threads start on the dearest.
  std::function<std::size_t(std::size_t block, std::size_t slice)> work = nullptr;
  /// Optional and collective: after each step, merges totals that all slices share.
  std::function<void()> merge = nullptr;
};

/// Collective. Every block meets every slice once, and the slices end where they began. Returns the
/// bytes that this rank sent. If a visit throws, every rank does at the end of the sweep.
std::size_t rotate_model(Context& context, const Grid& grid, const Sweep& sweep,
                         const Progress& progress = {});
}  // namespace whorl
