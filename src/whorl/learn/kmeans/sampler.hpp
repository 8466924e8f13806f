#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "whorl/core/random.hpp"
#include "whorl/learn/kmeans/points.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl::kmeans {
/// Draws points from all ranks in proportion to weight × squared distance. That product is scaled
/// to a whole number, the point's mass, so that sums of masses don't depend on their order.
class Sampler {
 public:
  /// Collective. `squares` has a value for each of `points`. `total_points` counts all ranks', or
  /// is any larger number that doesn't depend on them.
  Sampler(Context& context, const Points& points, std::span<const double> squares,
          std::size_t total_points);

  /// No point has any mass, so none can be drawn.
  [[nodiscard]] bool exhausted() const { return ranks_.total == 0; }

  /// The mass that a point would have at a squared distance no larger than its present one.
  [[nodiscard]] std::int64_t mass(std::size_t point, double square) const {
    return static_cast<std::int64_t>(points_.weight(point) * square * scale_);
  }

  struct Draw {
    std::size_t number;  ///< Among all the draws.
    std::size_t point;
  };
  /// Makes `count` draws, with replacement, and returns those that fell to this rank.
  [[nodiscard]] std::vector<Draw> draw(std::size_t count, const Random& random,
                                       std::uint64_t step) const;

 private:
  Points points_;
  std::span<const double> squares_;
  Memory memory_;
  double scale_ = 0;
  std::vector<std::size_t> run_ends_;  // The mass up to the end of each run of points.
  Cluster::Placement ranks_;
};
}  // namespace whorl::kmeans
