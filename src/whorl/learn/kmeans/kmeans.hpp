#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "whorl/core/error.hpp"
#include "whorl/core/matrix.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl::kmeans {
enum class Metric : std::uint8_t {
  euclidean,
  cosine,  ///< Points and centers are scaled to length 1, and a distance is 1 − cos.
};

struct Options {
  std::int32_t clusters = 0;  ///< Required: from 1 to the number of points.
  int max_iterations = 300;   ///< 0 only labels the points.
  double tolerance = 1e-4;    ///< Squared center movement over mean variance; 0 runs until stable.
  int restarts = 1;           ///< The start with the lowest inertia wins; a tie goes to the first.
  std::uint64_t seed = 0;
  Metric metric = Metric::euclidean;
  /// In place of k-means++. Every rank passes all the centers, or each its share, in rank order.
  std::optional<RealMatrixView> initial_centers;
  /// Keep only a share of the centers on each rank, even if all would fit its memory budget.
  bool partition_centers = false;
};

struct Result {
  /// One row per cluster. If `partitioned`, this rank's share of them, in rank order.
  Matrix<double> centers;
  bool partitioned = false;
  std::vector<std::int32_t> labels;  ///< For this rank's points; a tie goes to the lower index.
  std::vector<double> distances;     ///< From each of this rank's points to its center.
  /// The weighted sum, over all ranks, of the squared distances, or for cosine of the distances.
  double inertia = 0;
  int iterations = 0;
  bool converged = false;
};

/// The fault is in Options::initial_centers, not in the points.
class InitialCentersError : public InputError {
 public:
  using InputError::InputError;
};

/// Lloyd's algorithm, started by greedy k-means++, or on large inputs by k-means||. An empty
/// cluster takes the point that is farthest from its own center.
///
/// Collective: each rank passes its own points, and a weight for each or none on any rank. The
/// result has the same bytes for any threads, ranks and instruction set, and for the same values as
/// float32 or float64.
///
/// Throws, on every rank: UsageError for options out of range; InputError for more clusters than
/// points, a value that isn't finite or is beyond 1e100, or a negative weight; Error if the run
/// can't fit the memory budget.
[[nodiscard]] Result fit(Context& context, RealMatrixView points, const Options& options,
                         std::span<const double> weights = {});
}  // namespace whorl::kmeans
