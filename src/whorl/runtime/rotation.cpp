#include "whorl/runtime/rotation.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <queue>

#include "whorl/cluster/parcels.hpp"

namespace whorl {
namespace {
class Rotation {
 public:
  Rotation(Context& context, const Grid& grid, const Sweep& sweep)
      : context_(context),
        cluster_(context.cluster()),
        grid_(grid),
        sweep_(sweep),
        own_(grid.blocks_of(cluster_.rank(), cluster_.size())),
        ring_(std::min(grid.blocks(), cluster_.size())),
        order_(own_.size()) {}

  std::size_t run(const Progress& progress) {
    for (std::size_t step = 0; step < grid_.slices(); ++step) {
      if (progress.total > 0) context_.report(progress.plus(step, grid_.slices()));
      land(step);
      // After a failure the slices go on, so that no rank is left waiting.
      try {
        if (!failure_) visit_all(step);
      } catch (...) {
        failure_ = std::current_exception();
      }
      launch(step);
      if (sweep_.merge) sweep_.merge();
    }
    land(0);
    land(1);
    cluster_.together([&] {
      if (failure_) std::rethrow_exception(failure_);
    });
    return sent_bytes_;
  }

 private:
  void visit_all(std::size_t step) {
    std::iota(order_.begin(), order_.end(), own_.begin);
    if (sweep_.work && context_.threads().count() > 1) {
      std::ranges::sort(order_, std::greater(), [&](std::size_t block) {
        return sweep_.work(block, grid_.slice_at(block, step));
      });
    }
    std::optional<Parcels>& other_half = travelling_[1 - step % 2];
    const auto caller = std::this_thread::get_id();
    context_.threads().for_each(order_.size(), [&](std::size_t index, std::size_t thread) {
      sweep_.visit(order_[index], grid_.slice_at(order_[index], step), thread);
      if (other_half && std::this_thread::get_id() == caller) other_half->poll();
    });
  }

  /// Only the slice at this rank's last block leaves it; the others move to a neighbouring block.
  void launch(std::size_t step) {
    const std::size_t rank = cluster_.rank();
    if (ring_ == 1 || rank >= ring_) return;
    std::vector<Bytes> leaving;
    leaving.push_back(sweep_.give_up(grid_.slice_at(own_.end - 1, step)));
    sent_bytes_ +=
        travelling_[step % 2]
            .emplace(cluster_, static_cast<int>(1 + step % 2), std::vector{(rank + 1) % ring_},
                     std::move(leaving), std::vector{(rank + ring_ - 1) % ring_})
            .bytes();
  }

  void land(std::size_t step) {
    std::optional<Parcels>& parcels = travelling_[step % 2];
    if (!parcels) return;
    sweep_.take_over(grid_.slice_at(own_.begin, step), parcels->finish().front());
    parcels.reset();
  }

  Context& context_;
  Cluster& cluster_;
  const Grid& grid_;
  const Sweep& sweep_;
  Range own_;
  std::size_t ring_;  // The ranks that have blocks.
  std::vector<std::size_t> order_;
  std::array<std::optional<Parcels>, 2> travelling_;
  std::exception_ptr failure_;
  std::size_t sent_bytes_ = 0;
};
}  // namespace

Grid Grid::for_work(std::size_t work, std::size_t cell_work) {
  std::size_t blocks = 512;
  while (blocks > 1 && work / (2 * blocks * blocks) < cell_work) blocks /= 2;
  return Grid(blocks);
}

Grid::Grid(std::size_t blocks) : blocks_(blocks) {
  if (blocks < 1 || blocks > 4096) throw UsageError("a grid must have from 1 to 4,096 blocks");
}

std::size_t Grid::owner_of(std::size_t block, std::size_t ranks) const {
  const std::size_t fewer = blocks_ / ranks;
  const std::size_t in_longer_runs = blocks_ % ranks * (fewer + 1);
  return block < in_longer_runs ? block / (fewer + 1)
                                : blocks_ % ranks + (block - in_longer_runs) / fewer;
}

std::vector<std::size_t> cut_by_work(Cluster& cluster, std::span<const std::size_t> own_work,
                                     std::size_t parts) {
  auto [before, total] = cluster.place(std::reduce(own_work.begin(), own_work.end()));
  std::vector<std::size_t> edges(parts + 1);
  for (const std::size_t work : own_work) {
    // An item goes where its middle falls.
    ++edges[1 + static_cast<std::size_t>(static_cast<unsigned __int128>(2 * before + work) * parts /
                                         (2 * total + 1))];
    before += work;
  }
  cluster.allreduce_each(std::span(edges), Sum{});
  std::inclusive_scan(edges.begin(), edges.end(), edges.begin());
  return edges;
}

std::vector<std::uint32_t> deal_by_work(std::span<const std::size_t> work, std::size_t parts) {
  std::vector<std::size_t> order(work.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t item) { return work[item]; });
  using Load = std::pair<std::size_t, std::uint32_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> lightest;
  for (std::uint32_t part = 0; part < parts; ++part) lightest.emplace(0, part);
  std::vector<std::uint32_t> dealt(work.size());
  for (const std::size_t item : order) {
    const auto [load, part] = lightest.top();
    lightest.pop();
    lightest.emplace(load + work[item], part);
    dealt[item] = part;
  }
  return dealt;
}

std::size_t rotate_model(Context& context, const Grid& grid, const Sweep& sweep,
                         const Progress& progress) {
  return Rotation(context, grid, sweep).run(progress);
}
}  // namespace whorl
