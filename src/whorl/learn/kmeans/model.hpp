#pragma once
#include <functional>
#include <vector>

#include "whorl/learn/kmeans/nearest.hpp"
#include "whorl/learn/kmeans/problem.hpp"

namespace whorl::kmeans {
/// What each iteration achieved.
struct History {
  std::vector<double> reference;  ///< A fixed point: the first center, as it started.
  std::vector<double> movements;  ///< The sum of the centers' squared drifts.
  /// By how much the weighted squared distances to the centers are less than those to `reference`.
  std::vector<double> gains;
};

/// All that one iteration leaves to the next, for the clusters that this rank holds.
struct Model {
  /// Without centers yet.
  explicit Model(const Problem& its_problem) : problem(&its_problem) {}
  /// Collective.
  Model(const Problem& its_problem, Matrix<double> start);
  [[nodiscard]] bool has_moved() const { return previous.columns() > 0; }

  /// Only the centers and the history. Exact sums make a fresh start from those go on alike.
  void save(StateWriter& writer) const;
  void restore(StateReader& reader);

  const Problem* problem;
  Matrix<double> centers;
  Matrix<double> previous;             ///< The centers before they last moved.
  std::vector<double> drifts;          ///< How far each moved.
  SumTable sums;                       ///< Of the points that are nearest to each previous center.
  std::vector<std::uint8_t> is_stale;  ///< Whether its sums have changed since it moved.
  std::vector<double> gains;           ///< Each one's part of the latest gain.
  History history;
};

/// Collective. What the moves in all ranks' `blocks` change in the sums of the clusters that this
/// rank holds.
[[nodiscard]] SumTable sum_moves(const Problem& problem, const Blocks& blocks,
                                 const std::function<std::vector<Move>(Range)>& moves_in);

/// Collective. Adds `changes` to the sums and moves each center to its cluster's mean. Returns the
/// sum of all squared drifts. If a cluster is empty, `nearest` is asked where the points stand.
double move_centers(const Problem& problem, Model& model, SumTable changes,
                    const std::function<const Nearest&()>& nearest);
}  // namespace whorl::kmeans
