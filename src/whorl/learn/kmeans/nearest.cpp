#include "whorl/learn/kmeans/nearest.hpp"

#include <tuple>

#include "whorl/cluster/collectives.hpp"
#include "whorl/learn/kmeans/distance.hpp"

namespace whorl::kmeans {
namespace {
void meet(const Meetings& meetings, MatrixView<const double> centers, std::size_t first_label,
          Nearest& nearest, std::size_t turn, std::size_t turns) {
  if (centers.rows() == 0) return;
  const Context& context = meetings.context;
  const Blocks& blocks = meetings.search.blocks();
  meetings.search.set_centers(centers, /*will_move=*/false);
  context.threads().for_each(blocks.size(), [&](std::size_t index, std::size_t) {
    if (context.is_asked_to_stop()) return;
    context.report(meetings.progress.plus(turn * blocks.size() + index, turns * blocks.size()));
    const Block block = blocks[index];
    std::vector<std::int32_t> labels(block.items.size());
    std::vector<double> squares(labels.size());
    meetings.search.assign(block, labels);
    squared_distances(meetings.points, block.items, centers, labels, squares);
    for (std::size_t item = 0; item < labels.size(); ++item) {
      auto known = std::tie(nearest.squares[block.items.begin + item],
                            nearest.labels[block.items.begin + item]);
      const std::tuple met{squares[item], labels[item] + static_cast<std::int32_t>(first_label)};
      if (met < known) known = met;
    }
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
