#pragma once
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "whorl/learn/kmeans/nearest.hpp"
#include "whorl/learn/kmeans/problem.hpp"

namespace whorl::kmeans {
/// All that one iteration leaves to the next, for the clusters that this rank holds.
struct Model {
  explicit Model(Matrix<double> start) : centers(std::move(start)) {}

  [[nodiscard]] bool has_moved() const { return previous.columns() > 0; }

  Matrix<double> centers;
  Matrix<double> previous;     ///< The centers before they last moved.
  std::vector<double> drifts;  ///< How far each moved.
  SumTable sums;               ///< Of the points that are nearest to each previous center.
};

/// Collective. What all ranks' `moves` change in the sums of the clusters that this rank holds.
[[nodiscard]] SumTable sum_moves(const Problem& problem, std::span<const Move> moves);

/// Collective. Adds `changes` to the sums and moves each center to its cluster's mean. Returns the
/// sum of all squared drifts. If a cluster is empty, `nearest` is asked where the points stand.
double move_centers(const Problem& problem, Model& model, SumTable changes,
                    const std::function<const Nearest&()>& nearest);
}  // namespace whorl::kmeans
