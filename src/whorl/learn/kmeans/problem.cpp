#include "whorl/learn/kmeans/problem.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "whorl/core/error.hpp"
#include "whorl/learn/kmeans/checks.hpp"
#include "whorl/learn/kmeans/pool_search.hpp"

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
                                      : Buffer<double>()),
      points{.matrix = matrix, .scales = scales, .weights = weights},
      extent(checked_extent(context, points, "the data")),
      format(extent, checked_weight_extent(context, weights), placement.total),
      frame(points, largest_coordinate(context, extent, options), memory()) {
  plan_memory(options.partition_centers);
  if (!partitioned) format.share_partitions();
}

// Whatever grows with the points can spill, but the centers must fit.
void Problem::plan_memory(bool force_partition) {
  const std::size_t columns = points.columns();
  // Two steps' centers, their codes in two layouts, and the sums with their changes.
  const std::size_t per_center = columns * 20 + 2 * format.cluster_length() * sizeof(double);
  const std::size_t per_travelling_center = 2 * columns * sizeof(double);
  const std::size_t budget = memory().budget_bytes();
  const bool too_large =
      force_partition || clusters * per_center > std::max(memory().free_bytes(), budget / 2);
  partitioned = cluster().size() > 1 && cluster().allreduce(too_large ? 1 : 0, Max{}) == 1;

  const std::size_t for_centers =
      held_by(0).size() * (per_center + (partitioned ? per_travelling_center : 0));
  const bool has_codes = !is_narrow(columns, clusters) && context.gpu() == nullptr;
  const std::size_t code_bytes = has_codes ? columns * sizeof(std::int16_t) + 12 : 0;
  cluster().together([&] {
    if (for_centers > budget) {
      throw Error(
          fmt::format("the centers need {:.1f} MiB on each rank, and the memory budget is {:.1f} "
                      "MiB: allow more "
                      "memory, or divide them among more ranks with mpirun",
                      mebibytes(for_centers), mebibytes(budget)));
    }
    memory().make_room(for_centers + points.size() * (code_bytes + Searcher::bytes_per_point));
  });
  room_for_centers_ = memory().reserve(for_centers);
}

void Problem::save_centers(const Matrix<double>& centers, StateWriter& writer) const {
  if (partitioned || cluster().is_root()) writer.rows = std::as_bytes(centers.values());
}

Matrix<double> Problem::restore_centers(StateReader& reader) const {
  Matrix<double> centers(held().size(), points.columns());
  reader.fetch_rows(held().begin * points.columns() * sizeof(double),
                    std::as_writable_bytes(centers.values()));
  return centers;
}

Searcher Problem::make_searcher() const {
  if (context.pool() != nullptr)
    return {context, points, frame, clusters, std::make_shared<PoolSearch>(*this)};
  return {
      context, points, frame, clusters, context.gpu() != nullptr, partitioned ? nullptr : &format};
}
}  // namespace whorl::kmeans
