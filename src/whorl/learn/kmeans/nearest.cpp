#include "whorl/learn/kmeans/nearest.hpp"

#include <tuple>

#include "whorl/cluster/collectives.hpp"
#include "whorl/learn/kmeans/distance.hpp"
#include "whorl/learn/kmeans/pool_search.hpp"

namespace whorl::kmeans {
namespace {
/// `labels` and `squares` begin at `first_point`.
void keep_nearer(Nearest& nearest, std::size_t first_point, std::span<const std::int32_t> labels,
                 std::span<const double> squares, std::size_t first_label) {
  for (std::size_t item = 0; item < labels.size(); ++item) {
    auto known = std::tie(nearest.squares[first_point + item], nearest.labels[first_point + item]);
    const std::tuple met{squares[item], labels[item] + static_cast<std::int32_t>(first_label)};
    if (met < known) known = met;
  }
}

void meet(const Meetings& meetings, MatrixView<const double> centers, std::size_t first_label,
          Nearest& nearest, std::size_t turn, std::size_t turns) {
  const Context& context = meetings.context;
  const auto pace = [&](std::size_t done, std::size_t total) {
    context.report(meetings.progress.plus(turn * total + done, turns * total));
    return !context.is_asked_to_stop();
  };
  if (GpuSearch* gpu = meetings.searcher.on_gpu()) {
    return gpu->meet(centers, pace, [&](const GpuSearch::Found& found) {
      context.threads().for_ranges(found.points.size(), 1 << 16, [&](Range run, std::size_t) {
        keep_nearer(nearest, found.points.begin + run.begin,
                    found.labels.subspan(run.begin, run.size()), found.squares.subspan(run.begin),
                    first_label + found.first_center);
      });
    });
  }
  if (centers.rows() == 0) return;
  if (PoolSearch* const pool = meetings.searcher.in_pool()) {
    const Nearest met = pool->meet(centers, meetings.progress);
    return context.memory().for_runs(met.labels.size(), [&](Range run) {
      keep_nearer(nearest, run.begin, {&met.labels[run.begin], run.size()},
                  {&met.squares[run.begin], run.size()}, first_label);
    });
  }
  Search& search = meetings.searcher.on_cpu();
  const Blocks& blocks = search.blocks();
  search.set_centers(centers, /*will_move=*/false);
  context.threads().for_each(blocks.size(), [&](std::size_t index, std::size_t) {
    if (!pace(index, blocks.size())) return;
    const Block block = blocks[index];
    std::vector<std::int32_t> labels(block.items.size());
    std::vector<double> squares(labels.size());
    search.assign(block, labels);
    squared_distances(meetings.points, block.items, centers, labels, squares);
    keep_nearer(nearest, block.items.begin, labels, squares, first_label);
  });
}
}  // namespace

void Meetings::with(MatrixView<const double> centers, std::size_t first_label,
                    Nearest& nearest) const {
  meet(*this, centers, first_label, nearest, 0, 1);
  context.stop_if_asked();
}

void Meetings::in_rotation(Matrix<double>& share, std::size_t first_label, Nearest& nearest) const {
  Cluster& cluster = context.cluster();
  Table<Matrix<double>, NeverCombined> travelling;
  travelling.add(first_label, std::move(share));
  for (std::size_t turn = 0; turn < cluster.size(); ++turn) {
    for (const auto& [first, centers] : std::as_const(travelling).partitions()) {
      meet(*this, centers.view(), first, nearest, turn, cluster.size());
    }
    rotate(cluster, travelling);
  }
  share = std::move(travelling.partitions().at(first_label));
  context.stop_if_asked();
}
}  // namespace whorl::kmeans
