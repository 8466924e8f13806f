#pragma once
#include <limits>

#include "whorl/learn/kmeans/searcher.hpp"
#include "whorl/learn/kmeans/sums.hpp"

namespace whorl::kmeans {
/// The nearest center that each of this rank's points has met.
struct Nearest {
  Nearest() = default;
  Nearest(std::size_t points, const Memory& memory)
      : labels(points, no_cluster, memory),
        squares(points, std::numeric_limits<double>::infinity(), memory) {}

  Buffer<std::int32_t> labels;
  Buffer<double> squares;  ///< Of the distances.
};

/// Lets points meet centers. A tie goes to the lower label, so the order of meetings doesn't
/// matter. Both calls are collective, and end in Context::stop_if_asked.
struct Meetings {
  /// The labels of `centers` count from `first_label`.
  void with(MatrixView<const double> centers, std::size_t first_label, Nearest& nearest) const;
  /// With every rank's `share` of centers. The shares go round the ring, so a rank holds one at a
  /// time, and end where they began.
  void in_rotation(Matrix<double>& share, std::size_t first_label, Nearest& nearest) const;

  Context& context;
  const Points& points;
  Searcher& searcher;  ///< Over `points`.
  Progress progress;   ///< Before the meetings, which are one more unit of it.
};
}  // namespace whorl::kmeans
