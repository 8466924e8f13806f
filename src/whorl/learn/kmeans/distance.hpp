#pragma once
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "whorl/core/range.hpp"
#include "whorl/learn/kmeans/kmeans.hpp"
#include "whorl/learn/kmeans/points.hpp"

/// The distance that decides: from differences in double, added in an order that is the same on
/// every instruction set. Everything faster only shortlists for it.
namespace whorl::kmeans {
[[nodiscard]] double squared_distance(const Points& points, std::size_t index,
                                      std::span<const double> center);

[[nodiscard]] inline double squared_distance(std::span<const double> one,
                                             std::span<const double> other) {
  return squared_distance({.matrix = MatrixView(one.data(), 1, one.size())}, 0, other);
}

/// The distance that a user sees. Between unit vectors, the square is 2 (1 − cos).
[[nodiscard]] inline double reported_distance(double square, Metric metric) {
  return metric == Metric::cosine ? square / 2 : std::sqrt(square);
}

/// From each point in `range` to the center that `labels` names, or with no labels to the first.
/// `labels` and `squares` begin at the range's first point.
void squared_distances(const Points& points, Range range, MatrixView<const double> centers,
                       std::span<const std::int32_t> labels, std::span<double> squares);
}  // namespace whorl::kmeans
