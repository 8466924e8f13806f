#include <fmt/format.h>

#include "whorl/learn/kmeans/checks.hpp"
#include "whorl/learn/kmeans/distance.hpp"
#include "whorl/learn/kmeans/nearest.hpp"

namespace whorl::kmeans {
namespace {
/// Points and centers that are fit to be compared.
struct Query {
  Query(Context& context, RealMatrixView rows, MatrixView<const double> centers, Metric metric,
        std::size_t rows_before) {
    context.cluster().together([&] {
      if (centers.values().empty()) throw InputError("the model has no centers");
      if (rows.columns() == centers.columns()) return;
      throw InputError(fmt::format("the data has {} columns, and the model has {}", rows.columns(),
                                   centers.columns()));
    });
    if (metric == Metric::cosine)
      scales = checked_unit_scales(context, rows, "the data", rows_before);
    points = {.matrix = rows, .scales = scales};
    largest = std::max(
        {std::ranges::max(checked_extent(context, points, "the data", rows_before).largest),
         std::ranges::max(
             checked_extent(context, {.matrix = centers}, "the model's centers").largest),
         1e-100});
  }

  Buffer<double> scales;
  Points points;
  double largest = 0;
};
}  // namespace

Prediction predict(Context& context, RealMatrixView points, MatrixView<const double> centers,
                   Metric metric, std::size_t rows_before) {
  const Query query(context, points, centers, metric, rows_before);
  const Frame frame(query.points, query.largest, context.memory());
  Searcher searcher(context, query.points, frame, centers.rows(), context.gpu() != nullptr);
  Nearest nearest(points.rows(), context.memory());
  Meetings{context, query.points, searcher, {.phase = "labelling", .total = 1}}.with(centers, 0,
                                                                                     nearest);
  context.threads().for_ranges(points.rows(), 1 << 16, [&](Range range, std::size_t) {
    for (double& value : std::span(&nearest.squares[range.begin], range.size()))
      value = reported_distance(value, metric);
  });
  return {std::move(nearest.labels), std::move(nearest.squares)};
}

Matrix<double> distances_to_all(Context& context, RealMatrixView points,
                                MatrixView<const double> centers, Metric metric) {
  const Query query(context, points, centers, metric, 0);
  Matrix<double> distances(points.rows(), centers.rows());
  // These rows stay in the cache while the centers pass.
  const std::size_t tile_rows = std::clamp<std::size_t>(8192 / points.columns(), 8, 256);
  context.for_ranges_or_stop(points.rows(), tile_rows, [&](Range range) {
    std::vector<double> squares(range.size());
    for (std::size_t center = 0; center < centers.rows(); ++center) {
      squared_distances(query.points, range, centers.slice(center, 1), {}, squares);
      for (std::size_t item = 0; item < range.size(); ++item) {
        distances.row(range.begin + item)[center] = reported_distance(squares[item], metric);
      }
    }
  });
  return distances;
}
}  // namespace whorl::kmeans
