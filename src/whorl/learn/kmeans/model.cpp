#include "whorl/learn/kmeans/model.hpp"

#include <algorithm>
#include <cmath>

#include "whorl/cluster/collectives.hpp"
#include "whorl/learn/kmeans/distance.hpp"
#include "whorl/precision/exact_sum.hpp"
#include "whorl/runtime/map_blocks.hpp"

namespace whorl::kmeans {
namespace {
SumTable sum_local_moves(const Problem& problem, std::span<const Move> moves) {
  return map_blocks<SumTable>(
      problem.context, Blocks({0, moves.size()}, 256), [&](const Block& block, SumTable& table) {
        add_moves(problem.format, problem.points,
                  moves.subspan(block.items.begin, block.items.size()), table);
      });
}

/// Over all ranks, ascending.
std::vector<std::int32_t> empty_clusters(const Problem& problem, const Model& model) {
  std::vector<std::int32_t> empty;
  for (std::size_t cluster = problem.held().begin; cluster < problem.held().end; ++cluster) {
    if (!has_weight(problem.format, model.sums, cluster)) {
      empty.push_back(static_cast<std::int32_t>(cluster));
    }
  }
  return problem.partitioned ? problem.cluster().concatenate(empty) : empty;
}

/// This rank's part in giving the first empty cluster the point that is farthest from its center,
/// the second the next, and so on. A point at its center, or without weight, is never taken.
std::vector<Move> refill(const Problem& problem, std::span<const std::int32_t> empty,
                         const Nearest& nearest) {
  struct Far {
    double negated_square;
    std::size_t row;
    auto operator<=>(const Far&) const = default;
  };
  const auto keep_farthest = [&](std::vector<Far>& list) {
    const std::size_t count = std::min(list.size(), empty.size());
    std::ranges::partial_sort(list, list.begin() + static_cast<std::ptrdiff_t>(count));
    list.resize(count);
  };
  const Range my_rows{problem.placement.first, problem.placement.first + problem.points.size()};
  std::vector<Far> farthest;
  for (std::size_t point = 0; point < my_rows.size(); ++point) {
    if (nearest.squares[point] > 0 && problem.points.weight(point) > 0) {
      farthest.push_back({-nearest.squares[point], my_rows.begin + point});
    }
  }
  keep_farthest(farthest);
  farthest = problem.cluster().concatenate(farthest);
  keep_farthest(farthest);

  std::vector<Move> moves;
  for (std::size_t place = 0; place < farthest.size(); ++place) {
    if (!my_rows.contains(farthest[place].row)) continue;
    const std::size_t point = farthest[place].row - my_rows.begin;
    moves.push_back({point, nearest.labels[point], empty[place]});
  }
  return moves;
}

/// Returns false if the cluster has no weight, or for cosine no direction.
bool find_center(const Problem& problem, const Model& model, std::size_t cluster,
                 std::span<double> center) {
  if (!has_weight(problem.format, model.sums, cluster)) return false;
  find_mean(problem.format, model.sums, cluster, center);
  if (problem.metric == Metric::euclidean) return true;
  const double length = std::sqrt(squared_distance(center, std::vector<double>(center.size())));
  if (length < 1e-100) return false;
  for (double& coordinate : center) coordinate /= length;
  return true;
}

double move_to_means(const Problem& problem, Model& model) {
  const Range held = problem.held();
  const std::size_t columns = problem.points.columns();
  if (!model.has_moved()) model.previous = Matrix<double>(held.size(), columns);
  std::swap(model.centers, model.previous);
  std::vector<double> squares(held.size());
  problem.threads().for_ranges(held.size(), divide_up(16384, columns),
                               [&](Range rows, std::size_t) {
                                 for (std::size_t row = rows.begin; row < rows.end; ++row) {
                                   const auto center = model.centers.row(row);
                                   if (!find_center(problem, model, held.begin + row, center)) {
                                     std::ranges::copy(model.previous.row(row), center.begin());
                                   }
                                   squares[row] = squared_distance(center, model.previous.row(row));
                                 }
                               });
  model.drifts.resize(held.size());
  std::ranges::transform(squares, model.drifts.begin(), [](double s) { return std::sqrt(s); });
  ExactSum total;
  total += squares;
  return (problem.partitioned ? problem.cluster().allreduce(total, Sum{}) : total).value();
}
}  // namespace

SumTable sum_moves(const Problem& problem, std::span<const Move> moves) {
  Cluster& cluster = problem.cluster();
  if (!problem.partitioned) {
    SumTable changes = sum_local_moves(problem, moves);
    allreduce(cluster, changes);
    return changes;
  }
  // One owner at a time, round the ring, so that a rank never holds changes to every cluster.
  SumTable changes;
  for (std::size_t turn = 0; turn < cluster.size(); ++turn) {
    const Range theirs = problem.held_by((cluster.rank() + turn) % cluster.size());
    const auto if_theirs = [&](std::int32_t label) {
      return theirs.contains(static_cast<std::size_t>(label)) ? label : no_cluster;
    };
    std::vector<Move> their_moves;
    for (const Move& move : moves) {
      const Move part{move.point, if_theirs(move.from), if_theirs(move.to)};
      if (part.from != part.to) their_moves.push_back(part);
    }
    SumTable their_changes = sum_local_moves(problem, their_moves);
    std::vector<std::size_t> owners(cluster.size());
    for (std::size_t rank = 0; rank < owners.size(); ++rank) {
      owners[rank] = (rank + turn) % owners.size();
    }
    rotate(cluster, their_changes, owners);
    changes.add_all(their_changes.take());
  }
  return changes;
}

double move_centers(const Problem& problem, Model& model, SumTable changes,
                    const std::function<const Nearest&()>& nearest) {
  model.sums.add_all(changes.take());
  const auto empty = empty_clusters(problem, model);
  if (empty.empty()) return move_to_means(problem, model);

  // The points are only lent: the sums go back to matching the labels.
  auto loans = refill(problem, empty, nearest());
  model.sums.add_all(sum_moves(problem, loans).take());
  const double movement = move_to_means(problem, model);
  for (Move& loan : loans) std::swap(loan.from, loan.to);
  model.sums.add_all(sum_moves(problem, loans).take());
  return movement;
}
}  // namespace whorl::kmeans
