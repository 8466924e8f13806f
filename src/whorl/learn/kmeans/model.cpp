#include "whorl/learn/kmeans/model.hpp"

#include <algorithm>
#include <cmath>

#include "whorl/cluster/collectives.hpp"
#include "whorl/learn/kmeans/distance.hpp"
#include "whorl/precision/exact_sum.hpp"
#include "whorl/runtime/map_blocks.hpp"

namespace whorl::kmeans {
namespace {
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
  problem.memory().for_runs(my_rows.size(), [&](Range run) {
    for (std::size_t point = run.begin; point < run.end; ++point) {
      if (nearest.squares[point] > 0 && problem.points.weight(point) > 0) {
        farthest.push_back({-nearest.squares[point], my_rows.begin + point});
      }
    }
    if (farthest.size() > 2 * empty.size()) keep_farthest(farthest);
  });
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

/// Returns the cluster's part of History::gains, or nothing if it has no weight, or for cosine no
/// direction.
std::optional<double> find_center(const Problem& problem, const Model& model, std::size_t cluster,
                                  std::span<double> center) {
  if (!has_weight(problem.format, model.sums, cluster)) return std::nullopt;
  const double weight = find_mean(problem.format, model.sums, cluster, center);
  const double gain = weight * squared_distance(center, model.history.reference);
  if (problem.metric == Metric::euclidean) return gain;
  const double length = std::sqrt(squared_distance(center, std::vector<double>(center.size())));
  if (length < 1e-100) return std::nullopt;
  for (double& coordinate : center) coordinate /= length;
  return gain - weight * (1 - length) * (1 - length);
}

void book(const Problem& problem, Model& model, SumTable changes) {
  for (std::size_t row = 0; row < model.is_stale.size(); ++row) {
    const PartitionId id = (problem.held().begin + row) >> problem.format.partition_shift;
    if (changes.partitions().contains(id)) model.is_stale[row] = 1;
  }
  auto& sums = model.sums.partitions();
  sums.merge(changes.partitions());
  // Those that are left have a partition each to go to, so threads don't meet.
  const auto ids = changes.ids();
  const std::size_t length = problem.format.cluster_length() << problem.format.partition_shift;
  problem.threads().for_ranges(ids.size(), divide_up(65536, length), [&](Range some, std::size_t) {
    for (const PartitionId id : std::span(ids).subspan(some.begin, some.size())) {
      model.sums.add(id, std::move(changes.partitions().at(id)));
    }
  });
}

double sum_over_clusters(const Problem& problem, std::span<const double> terms) {
  ExactSum total;
  total += terms;
  return (problem.partitioned ? problem.cluster().allreduce(total, Sum{}) : total).value();
}

double move_to_means(const Problem& problem, Model& model) {
  const Range held = problem.held();
  const std::size_t columns = problem.points.columns();
  if (!model.has_moved()) {
    model.previous = Matrix<double>(held.size(), columns);
    model.gains.resize(held.size());
    model.drifts.resize(held.size());
    model.is_stale.assign(held.size(), 1);
  }
  std::swap(model.centers, model.previous);
  std::vector<double> squares(held.size());
  const auto move_some = [&](Range rows, std::size_t) {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      const auto center = model.centers.row(row);
      if (std::exchange(model.is_stale[row], 0) == 0) {
        std::ranges::copy(model.previous.row(row), center.begin());
        continue;
      }
      const auto gain = find_center(problem, model, held.begin + row, center);
      if (!gain) std::ranges::copy(model.previous.row(row), center.begin());
      model.gains[row] = gain.value_or(0);
      squares[row] = squared_distance(center, model.previous.row(row));
    }
  };
  problem.threads().for_ranges(held.size(), divide_up(16384, columns), move_some);
  std::ranges::transform(squares, model.drifts.begin(), [](double s) { return std::sqrt(s); });
  model.history.gains.push_back(sum_over_clusters(problem, model.gains));
  return model.history.movements.emplace_back(sum_over_clusters(problem, squares));
}
}  // namespace

Model::Model(const Problem& its_problem, Matrix<double> start)
    : problem(&its_problem), centers(std::move(start)) {
  if (problem->cluster().is_root())
    history.reference.assign(centers.row(0).begin(), centers.row(0).end());
  problem->cluster().broadcast(history.reference);
}

void Model::save(StateWriter& writer) const {
  writer.write(history.reference);
  writer.write(history.movements);
  writer.write(history.gains);
  problem->save_centers(centers, writer);
}

void Model::restore(StateReader& reader) {
  *this = Model(*problem);
  for (auto* list : {&history.reference, &history.movements, &history.gains}) {
    *list = reader.read<std::vector<double>>();
  }
  if (!history.reference.empty()) centers = problem->restore_centers(reader);
}

SumTable sum_moves(const Problem& problem, const Blocks& blocks,
                   const std::function<std::vector<Move>(Range)>& moves_in) {
  const auto changes_to = [&](Range clusters) {
    const auto if_theirs = [&](std::int32_t label) {
      return clusters.contains(static_cast<std::size_t>(label)) ? label : no_cluster;
    };
    return map_blocks<SumTable>(problem.context, blocks, [&](const Block& block, SumTable& table) {
      std::vector<Move> moves = moves_in(block.items);
      for (Move& move : moves) move = {move.point, if_theirs(move.from), if_theirs(move.to)};
      std::erase_if(moves, [](const Move& move) { return move.from == move.to; });
      add_moves(problem.format, problem.points, moves, table);
    });
  };
  Cluster& cluster = problem.cluster();
  if (!problem.partitioned) {
    SumTable changes = changes_to(problem.held());
    allreduce(cluster, changes);
    return changes;
  }
  // One owner at a time, round the ring, so that a rank never holds changes to every cluster.
  SumTable changes;
  for (std::size_t turn = 0; turn < cluster.size(); ++turn) {
    std::vector<std::size_t> owners(cluster.size());
    for (std::size_t rank = 0; rank < owners.size(); ++rank) {
      owners[rank] = (rank + turn) % owners.size();
    }
    SumTable their_changes = changes_to(problem.held_by(owners[cluster.rank()]));
    rotate(cluster, their_changes, owners);
    changes.add_all(their_changes.take());
  }
  return changes;
}

double move_centers(const Problem& problem, Model& model, SumTable changes,
                    const std::function<const Nearest&()>& nearest) {
  book(problem, model, std::move(changes));
  const auto empty = empty_clusters(problem, model);
  if (empty.empty()) return move_to_means(problem, model);

  // The points are only lent: the sums go back to matching the labels.
  auto loans = refill(problem, empty, nearest());
  const auto book_loans = [&] {
    const auto some = [&](Range range) {
      return std::vector(&loans[range.begin], &loans[range.begin] + range.size());
    };
    book(problem, model, sum_moves(problem, Blocks({0, loans.size()}, 8), some));
  };
  book_loans();
  const double movement = move_to_means(problem, model);
  for (Move& loan : loans) std::swap(loan.from, loan.to);
  book_loans();
  return movement;
}
}  // namespace whorl::kmeans
