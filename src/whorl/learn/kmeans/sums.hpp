#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "whorl/cluster/table.hpp"
#include "whorl/learn/kmeans/extent.hpp"
#include "whorl/learn/kmeans/points.hpp"

namespace whorl::kmeans {
constexpr std::int32_t no_cluster = -1;

/// A point that leaves one cluster and joins another. Either may be no_cluster.
struct Move {
  std::size_t point = 0;
  std::int32_t from = no_cluster;
  std::int32_t to = no_cluster;
};

/// Each cluster's weighted coordinate sums and total weight, or changes to them.
using SumTable = ArrayTable<double, GridSum>;

/// How a SumTable holds sums without rounding. Each term is cut into limbs that lie on fixed grids,
/// narrow enough that all points can be added in a double. So sums don't depend on order, and
/// taking a point out undoes putting it in. Most data needs one to three limbs.
struct SumFormat {
  /// For `total_points` points over all ranks. Without weights, `weight_extent` is that of 1.
  SumFormat(const Extent& extent, const Extent& weight_extent, std::size_t total_points);

  /// Lets a partition hold several clusters, if they are too short to be worth one each.
  void share_partitions();

  [[nodiscard]] std::size_t cluster_length() const { return limbs * width; }

  std::size_t width = 0;  ///< The columns, then the weight.
  std::size_t limbs = 1;
  int partition_shift = 0;        ///< Cluster c is in partition c >> partition_shift.
  std::vector<double> splitters;  ///< By limb and column. Adding one rounds a term to that grid.
};

void add_moves(const SumFormat& format, const Points& points, std::span<const Move> moves,
               SumTable& table);

[[nodiscard]] bool has_weight(const SumFormat& format, const SumTable& table, std::size_t cluster);

/// The mean of a cluster that has weight, rounded once from about 100 bits. Returns the weight.
double find_mean(const SumFormat& format, const SumTable& table, std::size_t cluster,
                 std::span<double> mean);
}  // namespace whorl::kmeans
