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

[[nodiscard]] constexpr std::string_view name(Metric metric) {
  return metric == Metric::cosine ? "cosine" : "euclidean";
}
/// The other way. Throws UsageError.
[[nodiscard]] Metric metric_named(std::string_view text);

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
  /// Fill Result::inertias, which takes one more pass over the points.
  bool trace_inertia = false;
};

struct Result {
  /// One row per cluster. If `partitioned`, this rank's share of them, in rank order.
  Matrix<double> centers;
  bool partitioned = false;
  Buffer<std::int32_t> labels;  ///< For this rank's points; a tie goes to the lower index.
  Buffer<double> distances;     ///< From each of this rank's points to its center.
  /// The weighted sum, over all ranks, of the squared distances, or for cosine of the distances.
  double inertia = 0;
  int iterations = 0;
  bool converged = false;
  /// For each iteration, the sum of the centers' squared movements.
  std::vector<double> movements;
  /// If asked for: the inertia as each iteration left it, before the points were assigned again, to
  /// about four digits. Empty if even those are in doubt.
  std::vector<double> inertias;

  /// For writing: these rows of all ranks, in rank order, are each center once.
  [[nodiscard]] MatrixView<const double> share_of_centers(const Cluster& cluster) const {
    return centers.view().slice(0, partitioned || cluster.is_root() ? centers.rows() : 0);
  }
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
/// result has the same bytes for any threads, ranks, instruction set and device, and for the same
/// values as float32 or float64.
///
/// Throws, on every rank: UsageError for options out of range; InputError for more clusters than
/// points, a value that isn't finite or is beyond 1e100, or a negative weight; Error if the
/// centers can't fit the memory budget, or the context's checkpoint belongs to another run.
[[nodiscard]] Result fit(Context& context, RealMatrixView points, const Options& options,
                         std::span<const double> weights = {});

struct Prediction {
  Buffer<std::int32_t> labels;
  Buffer<double> distances;
};

/// What fit() reports for points whose final centers are these, to the bit. Collective, with all
/// the centers on every rank. Messages number the rows as if `rows_before` came first.
[[nodiscard]] Prediction predict(Context& context, RealMatrixView points,
                                 MatrixView<const double> centers, Metric metric,
                                 std::size_t rows_before = 0);

/// As predict(), but each point's distance to every center, and always on the CPU.
[[nodiscard]] Matrix<double> distances_to_all(Context& context, RealMatrixView points,
                                              MatrixView<const double> centers, Metric metric);
}  // namespace whorl::kmeans
