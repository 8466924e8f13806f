#include "whorl/learn/kmeans/problem.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "whorl/core/error.hpp"
#include "whorl/learn/kmeans/checks.hpp"

namespace whorl::kmeans {
namespace {
/// The largest magnitude of any point or center. Later centers are means, so no larger.
double largest_coordinate(Context& context, const Extent& extent, const Options& options) {
  constexpr double smallest_data = 1e-100;
  const double largest = std::ranges::max(extent.largest);
  if (0 < largest && largest < smallest_data) {
    throw InputError(fmt::format(
        "every value is smaller than {}, too small to square: scale the data up", smallest_data));
  }
  const bool cosine = options.metric == Metric::cosine;
  if (!options.initial_centers) return cosine ? 1 : largest;
  const Extent given = checked_start_extent(context, options, extent.largest.size());
  if (cosine) return 1;
  return std::max({largest, std::ranges::max(given.largest), smallest_data});
}

double mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / 0x1p20; }
}  // namespace

Problem::Problem(Context& run_context, RealMatrixView matrix, const Options& options,
                 std::span<const double> weights)
    : context(run_context),
      metric(options.metric),
      clusters(static_cast<std::size_t>(options.clusters)),
      placement(check_shapes(cluster(), matrix, options, weights)),
      scales(metric == Metric::cosine ? checked_unit_scales(context, matrix, "the data")
                                      : std::vector<double>()),
      points{.matrix = matrix, .scales = scales, .weights = weights},
      extent(checked_extent(context, points, "the data")),
      format(extent, checked_weight_extent(context, weights), placement.total),
      frame(points, largest_coordinate(context, extent, options)) {
  plan_memory(options.partition_centers);
  if (!partitioned) format.share_partitions();
}

void Problem::plan_memory(bool force_partition) {
  const std::size_t columns = points.columns();
  const std::size_t value_bytes =
      points.matrix.visit([](auto view) { return sizeof *view.data(); });
  const std::size_t code_bytes = is_narrow(columns, clusters) ? 0 : sizeof(std::int16_t);
  constexpr std::size_t labels_and_bounds_bytes = 40;
  const std::size_t for_points =
      points.size() * (columns * (value_bytes + code_bytes) + labels_and_bounds_bytes);
  // Two steps' centers, their codes in two layouts, and the sums with their changes.
  const std::size_t per_center = columns * 20 + 2 * format.cluster_length() * sizeof(double);
  const std::size_t per_travelling_center = 2 * columns * sizeof(double);

  const std::size_t budget = context.memory_bytes();
  const bool too_large = force_partition || for_points + clusters * per_center > budget;
  partitioned = cluster().size() > 1 && cluster().allreduce(too_large ? 1 : 0, Max{}) == 1;
  const std::size_t needed =
      for_points + held_by(0).size() * (per_center + (partitioned ? per_travelling_center : 0));
  cluster().together([&] {
    if (needed <= budget) return;
    throw Error(fmt::format(
        "this run needs {:.1f} MiB on each rank, and the memory budget is {:.1f} MiB: allow more "
        "memory, or divide the work among more hosts with mpirun",
        mebibytes(needed), mebibytes(budget)));
  });

  // With the codes, that keeps a large run within twice its data as float32.
  const std::size_t a_third_of_the_data = points.size() * columns * sizeof(float) / 3;
  bound_bytes = std::min(budget - needed, std::max(a_third_of_the_data, std::size_t{64} << 20));
}

std::unique_ptr<Search> Problem::make_search(const Points& searched) const {
  if (is_narrow(points.columns(), clusters))
    return make_narrow_search(threads(), searched, frame, clusters);
  return make_wide_search(threads(), searched, frame, bound_bytes);
}
}  // namespace whorl::kmeans
