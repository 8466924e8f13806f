#include "whorl/learn/kmeans/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "whorl/core/error.hpp"
#include "whorl/learn/kmeans/distance.hpp"
#include "whorl/runtime/map_blocks.hpp"

namespace whorl::kmeans {
namespace {
// Within these, no weighted sum of squares leaves the range of a double.
constexpr double largest_value = 1e100;
constexpr double largest_weight = 1e50;
constexpr std::size_t most_columns = std::size_t{1} << 20;
constexpr std::size_t most_points = std::size_t{1} << 40;

void check_options(const Options& options) {
  if (options.clusters < 1) throw UsageError("the number of clusters must be at least 1");
  if (options.max_iterations < 0) throw UsageError("the number of iterations can't be negative");
  if (!std::isfinite(options.tolerance) || options.tolerance < 0) {
    throw UsageError("the tolerance must be a number from 0 up");
  }
  if (options.restarts < 1) throw UsageError("the number of restarts must be at least 1");
  if (options.restarts > 1 && options.initial_centers) {
    throw UsageError("restarts make no sense with initial centers: each would be the same");
  }
}

void check_start_shape(Cluster& cluster, RealMatrixView centers, std::size_t clusters,
                       std::size_t columns) {
  const std::size_t total = cluster.place(centers.rows()).total;
  const bool all_have_all = cluster.allreduce(centers.rows() == clusters ? 1 : 0, Min{}) == 1;
  cluster.together([&] {
    if (!all_have_all && total != clusters) {
      throw InputError(
          fmt::format("{} initial centers were given for {} clusters", total, clusters));
    }
    if (centers.columns() != columns) {
      throw InputError(fmt::format("the initial centers have {} columns, and the data has {}",
                                   centers.columns(), columns));
    }
  });
}
}  // namespace

Cluster::Placement check_shapes(Cluster& cluster, RealMatrixView points, const Options& options,
                                std::span<const double> weights) {
  check_options(options);
  const auto placement = cluster.place(points.rows());
  const std::size_t columns = cluster.allreduce(points.columns(), Max{});
  const bool weighted = cluster.allreduce(weights.size(), Max{}) > 0;
  const auto clusters = static_cast<std::size_t>(options.clusters);
  cluster.together([&] {
    if (points.columns() != columns) {
      throw InputError(fmt::format("the points have {} columns on one rank, and {} on another",
                                   points.columns(), columns));
    }
    if (weighted && weights.size() != points.rows()) {
      throw InputError(
          fmt::format("{} weights were given for {} rows", weights.size(), points.rows()));
    }
  });
  if (columns < 1 || columns > most_columns) {
    throw InputError(
        fmt::format("k-means takes from 1 to {} columns, not {}", most_columns, columns));
  }
  if (placement.total > most_points) {
    throw InputError(fmt::format("k-means takes at most {} rows", most_points));
  }
  if (clusters > placement.total) {
    throw InputError(fmt::format("{} clusters were asked for, but there are only {} rows", clusters,
                                 placement.total));
  }
  return placement;
}

Extent checked_extent(Context& context, const Points& points, std::string_view what,
                      std::size_t rows_before) {
  Extent extent = measure_extent(context, points);
  const double largest = std::ranges::max(extent.largest);
  if (largest <= largest_value) return extent;

  const std::size_t first_row = rows_before + context.cluster().place(points.size()).first;
  context.cluster().together([&] {
    std::vector<double> values(points.columns());
    for (std::size_t row = 0; row < points.size(); ++row) {
      points.copy(row, values);
      if (row % points.matrix.rows_per_task() == 0) context.memory().relax();
      for (std::size_t column = 0; column < values.size(); ++column) {
        if (std::abs(values[column]) <= largest_value) continue;
        throw InputError(fmt::format(
            "row {}, column {} of {} is {}: values must be numbers no larger than {} in size",
            first_row + row + 1, column + 1, what,
            std::isnan(values[column]) ? "NaN" : fmt::to_string(values[column]), largest_value));
      }
    }
  });
  return extent;
}

Extent checked_weight_extent(Context& context, std::span<const double> weights) {
  const auto placement = context.cluster().place(weights.size());
  if (placement.total == 0) return {{1}, {1}};
  context.for_ranges_or_stop(weights.size(), 1 << 16, [&](Range rows) {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      const double weight = weights[row];
      if (weight == 0 || (1 / largest_weight <= weight && weight <= largest_weight)) continue;
      throw InputError(fmt::format(
          "the weight of row {} is {}: a weight can't be negative, and is 0 or from {:g} to {:g}",
          placement.first + row + 1, weight, 1 / largest_weight, largest_weight));
    }
  });
  Extent extent =
      measure_extent(context, {.matrix = MatrixView(weights.data(), weights.size(), 1)});
  if (extent.largest.front() == 0) throw InputError("all weights are zero");
  return extent;
}

Buffer<double> checked_unit_scales(Context& context, RealMatrixView rows, std::string_view what,
                                   std::size_t rows_before) {
  const Points points{.matrix = rows};
  static_cast<void>(checked_extent(context, points, what, rows_before));
  const std::size_t first_row = rows_before + context.cluster().place(rows.rows()).first;
  const Matrix<double> origin(1, rows.columns());
  Buffer<double> scales(rows.rows(), context.memory());
  for_blocks(context, Blocks({0, rows.rows()}, rows.rows_per_task()), [&](const Block& block) {
    squared_distances(points, block.items, origin.view(), {},
                      std::span(scales).subspan(block.items.begin));
    for (std::size_t row = block.items.begin; row < block.items.end; ++row) {
      const double length = std::sqrt(scales[row]);
      if (length < 1 / largest_value) {
        throw InputError(
            fmt::format("row {} of {} is all zeros, so it has no direction for cosine distance",
                        first_row + row + 1, what));
      }
      scales[row] = 1 / length;
    }
  });
  return scales;
}

Extent checked_start_extent(Context& context, const Options& options, std::size_t columns) {
  constexpr std::string_view what = "the initial centers";
  const RealMatrixView centers = options.initial_centers.value_or(RealMatrixView());
  try {
    check_start_shape(context.cluster(), centers, static_cast<std::size_t>(options.clusters),
                      columns);
    if (options.metric == Metric::cosine) std::ignore = checked_unit_scales(context, centers, what);
    return checked_extent(context, {.matrix = centers}, what);
  } catch (const InputError& error) {
    throw InitialCentersError(error.what());
  }
}
}  // namespace whorl::kmeans
