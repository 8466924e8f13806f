#include "whorl/learn/kmeans/nearest.hpp"

#include <utility>

#include "whorl/cluster/collectives.hpp"
#include "whorl/learn/kmeans/distance.hpp"

namespace whorl::kmeans {
void meet(const Problem& problem, Search& search, MatrixView<const double> centers,
          std::size_t first_label, Nearest& nearest) {
  if (centers.rows() == 0) return;
  search.set_centers(centers, /*will_move=*/false);
  problem.threads().for_each(search.blocks().size(), [&](std::size_t index, std::size_t) {
    const Block block = search.blocks()[index];
    std::vector<std::int32_t> labels(block.items.size());
    std::vector<double> squares(labels.size());
    search.assign(block, labels);
    squared_distances(problem.points, block.items, centers, labels, squares);
    for (std::size_t item = 0; item < labels.size(); ++item) {
      auto known = std::tie(nearest.squares[block.items.begin + item],
                            nearest.labels[block.items.begin + item]);
      const std::tuple met{squares[item], labels[item] + static_cast<std::int32_t>(first_label)};
      if (met < known) known = met;
    }
  });
}

void meet_in_rotation(const Problem& problem, Search& search, Matrix<double>& share,
                      std::size_t first_label, Nearest& nearest) {
  Table<Matrix<double>, NeverCombined> travelling;
  travelling.add(first_label, std::move(share));
  for (std::size_t turn = 0; turn < problem.cluster().size(); ++turn) {
    for (const auto& [first, centers] : std::as_const(travelling).partitions()) {
      meet(problem, search, centers.view(), first, nearest);
    }
    rotate(problem.cluster(), travelling);
  }
  share = std::move(travelling.partitions().at(first_label));
}
}  // namespace whorl::kmeans
