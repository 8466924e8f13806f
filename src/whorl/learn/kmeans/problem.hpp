#pragma once
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "whorl/learn/kmeans/frame.hpp"
#include "whorl/learn/kmeans/kmeans.hpp"
#include "whorl/learn/kmeans/searcher.hpp"
#include "whorl/learn/kmeans/sums.hpp"

namespace whorl::kmeans {
/// The checked input of one fit(), and the plan for it: all that stays the same throughout.
struct Problem {
  /// Collective. Throws what fit() says it throws.
  Problem(Context& run_context, RealMatrixView matrix, const Options& options,
          std::span<const double> weights);
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;

  [[nodiscard]] Cluster& cluster() const { return context.cluster(); }
  [[nodiscard]] const Threads& threads() const { return context.threads(); }
  [[nodiscard]] const Memory& memory() const { return context.memory(); }
  [[nodiscard]] Blocks blocks() const {
    return {{0, points.size()}, points.matrix.rows_per_task()};
  }
  /// The clusters whose centers a rank keeps.
  [[nodiscard]] Range held_by(std::size_t rank) const {
    return partitioned ? even_share(clusters, rank, cluster().size()) : Range{0, clusters};
  }
  [[nodiscard]] Range held() const { return held_by(cluster().rank()); }

  /// For a checkpoint: the centers that this rank holds.
  void save_centers(const Matrix<double>& centers, StateWriter& writer) const;
  [[nodiscard]] Matrix<double> restore_centers(StateReader& reader) const;
  /// Collective. Over `points`.
  [[nodiscard]] Searcher make_searcher() const;

  Context& context;
  Metric metric;
  std::size_t clusters;
  Cluster::Placement placement;  ///< Of this rank's points.
  Buffer<double> scales;
  Points points;
  Extent extent;
  SumFormat format;
  Frame frame;
  bool partitioned = false;

 private:
  void plan_memory(bool force_partition);

  std::shared_ptr<void> room_for_centers_;
};
}  // namespace whorl::kmeans
