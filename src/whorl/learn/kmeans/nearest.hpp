#pragma once
#include <cstdint>
#include <limits>
#include <vector>

#include "whorl/learn/kmeans/problem.hpp"

namespace whorl::kmeans {
/// The nearest center that each of this rank's points has met.
struct Nearest {
  Nearest() = default;
  explicit Nearest(std::size_t points)
      : labels(points, no_cluster), squares(points, std::numeric_limits<double>::infinity()) {}

  std::vector<std::int32_t> labels;
  std::vector<double> squares;  ///< Of the distances.
};

/// Lets every point meet `centers`, whose labels count from `first_label`. A tie goes to the lower
/// label, so the order of meetings doesn't matter.
void meet(const Problem& problem, Search& search, MatrixView<const double> centers,
          std::size_t first_label, Nearest& nearest);

/// Collective. Lets every point meet every rank's `share` of centers. The shares go round the ring,
/// so a rank holds one at a time, and end where they began.
void meet_in_rotation(const Problem& problem, Search& search, Matrix<double>& share,
                      std::size_t first_label, Nearest& nearest);
}  // namespace whorl::kmeans
