#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "session.hpp"
#include "whorl/io/kmeans_model.hpp"

namespace whorl::python {
namespace {
using Centers = Input<double, 2>;

Matrix<double> all_centers(Cluster& cluster, const Matrix<double>& share) {
  const auto all = cluster.concatenate(std::vector(share.values().begin(), share.values().end()));
  return Matrix<double>(MatrixView(all.data(), all.size() / share.columns(), share.columns()));
}

nb::tuple fit(Session& session, const Rows& rows, const std::optional<Input<double, 1>>& weights,
              const std::optional<Rows>& start, const std::string& metric, std::int32_t clusters,
              int max_iterations, double tolerance, int restarts, std::uint64_t seed) {
  kmeans::Options options{clusters, max_iterations, tolerance,
                          restarts, seed,           kmeans::metric_named(metric)};
  if (start) options.initial_centers = view_of(*start);
  const RealMatrixView points = view_of(rows);
  kmeans::Result result;
  std::size_t resumed_from = 0;
  session.run([&](Context& context) {
    context.cluster().broadcast(options.seed);
    result = kmeans::fit(
        context, points, options,
        weights ? std::span(weights->data(), weights->size()) : std::span<const double>());
    if (result.partitioned) result.centers = all_centers(context.cluster(), result.centers);
    resumed_from = context.checkpoint().resumed_steps();
  });
  return nb::make_tuple(to_array(std::move(result.centers)), to_array(std::move(result.labels)),
                        result.inertia, result.iterations, resumed_from);
}

nb::tuple predict(Session& session, const Rows& rows, const Centers& centers,
                  const std::string& metric) {
  kmeans::Prediction found;
  session.run([&, points = view_of(rows)](Context& context) {
    found = kmeans::predict(context, points, view_of(centers), kmeans::metric_named(metric));
  });
  return nb::make_tuple(to_array(std::move(found.labels)), to_array(std::move(found.distances)));
}

nb::object distances(Session& session, const Rows& rows, const Centers& centers,
                     const std::string& metric) {
  Matrix<double> found;
  session.run([&, points = view_of(rows)](Context& context) {
    found =
        kmeans::distances_to_all(context, points, view_of(centers), kmeans::metric_named(metric));
  });
  return to_array(std::move(found));
}

void save(const nb::bytes& path, const io::Features& features, const std::string& metric,
          const Centers& centers, double inertia, double iterations) {
  save_alone(path, io::KMeansModel{features, kmeans::metric_named(metric), view_of(centers),
                                   inertia, iterations});
}

nb::tuple load(io::SavedModel& saved) {
  const auto model = io::KMeansModel::from(saved);
  return nb::make_tuple(model.features, name(model.metric),
                        to_array(std::move(saved.arrays.at("centers"))), model.inertia,
                        model.iterations);
}
}  // namespace

void bind_kmeans(nb::module_& module) {
  module.def("kmeans_fit", &fit);
  module.def("kmeans_predict", &predict);
  module.def("kmeans_distances", &distances);
  module.def("kmeans_save", &save);
  module.def("kmeans_load", &load);
}
}  // namespace whorl::python
