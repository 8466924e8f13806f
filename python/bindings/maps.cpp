#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "session.hpp"
#include "whorl/io/map_models.hpp"
#include "whorl/io/square_matrix.hpp"

namespace whorl::python {
namespace {
/// What both kinds of saved map have.
template <class Whole>
nb::class_<Whole> bind_map(nb::module_& module, const char* name) {
  return nb::class_<Whole>(module, name)
      .def_ro("features", &Whole::features)
      .def_ro("iterations", &Whole::iterations)
      .def("save", [](const Whole& self, const nb::bytes& path) { save_alone(path, self); })
      .def_static("load", [](io::SavedModel& saved) { return Whole::from(std::move(saved)); });
}

void bind_mds(nb::module_& module) {
  nb::class_<mds::Options>(module, "MdsOptions")
      .def(nb::init<std::size_t, std::size_t, double, std::size_t, std::size_t, bool, bool, bool,
                    std::uint64_t>());
  bind_map<io::MdsModel>(module, "MdsModel")
      .def_ro("stress", &io::MdsModel::stress)
      .def_ro("normalized_stress", &io::MdsModel::normalized_stress)
      .def_prop_ro("dims", [](const io::MdsModel& self) { return self.model.positions.columns(); })
      .def_prop_ro("takes_distances",
                   [](const io::MdsModel& self) { return self.model.takes_distances(); })
      .def("place", [](const io::MdsModel& self, Session& session, const Rows& rows) {
        Matrix<double> positions;
        session.run([&, view = view_of(rows)](Context& context) {
          positions = mds::place(context, self.model, view);
        });
        return to_array(std::move(positions));
      });
  module.def("for_a_square_matrix", [](bool are_distances) {
    return io::for_a_square_matrix({.is_of_distances = are_distances});
  });
  module.def("mds_fit", [](Session& session, const Rows& rows, const io::Features& features,
                           bool are_distances, const std::optional<Rows>& weights,
                           const std::optional<Rows>& start, mds::Options options) {
    mds::Data data{view_of(rows), are_distances};
    if (weights) data.weights = view_of(*weights);
    if (start) options.start = view_of(*start);
    if (are_distances && features.named) data.names = features.names;
    mds::Result result;
    std::size_t resumed_from = 0;
    session.run([&](Context& context) {
      context.cluster().broadcast(options.seed);
      result = mds::fit(context, data, options);
      resumed_from = context.checkpoint().resumed_steps();
    });
    return nb::make_tuple(
        io::MdsModel{features, std::move(result.model), result.stress, result.normalized_stress,
                     static_cast<double>(result.iterations)},
        to_array(std::move(result.positions)), result.trace, resumed_from);
  });
}

void bind_gtm(nb::module_& module) {
  bind_map<io::GtmModel>(module, "GtmModel")
      .def_ro("log_likelihood", &io::GtmModel::log_likelihood)
      .def("parts",
           [](const io::GtmModel& self) {
             const gtm::Model& model = self.model;
             return nb::make_tuple(model.nodes.across, model.nodes.up,
                                   to_array(Matrix<double>(model.centers.view())), model.variance,
                                   model.frame.mean, model.frame.scale);
           })
      .def("project", [](const io::GtmModel& self, Session& session, const Rows& rows) {
        gtm::Projection found;
        session.run([&, view = view_of(rows)](Context& context) {
          found = gtm::project(context, self.model, view);
        });
        return nb::make_tuple(to_array(std::move(found.means)), to_array(std::move(found.modes)),
                              to_array(std::move(found.log_likelihoods)));
      });
  module.def("gtm_fit",
             [](Session& session, const Rows& rows, const io::Features& features,
                const std::string& grid, const std::string& bases, double width, double lambda,
                std::size_t iterations, double tolerance, std::size_t sample, std::uint64_t seed) {
               gtm::Options options{gtm::Grid::from(grid, "grid"),
                                    gtm::Grid::from(bases, "bases"),
                                    width,
                                    lambda,
                                    iterations,
                                    tolerance,
                                    sample,
                                    seed};
               gtm::Result result;
               std::size_t resumed_from = 0;
               session.run([&, view = view_of(rows)](Context& context) {
                 context.cluster().broadcast(options.seed);
                 result = gtm::fit(context, view, options);
                 resumed_from = context.checkpoint().resumed_steps();
               });
               return nb::make_tuple(
                   io::GtmModel{features, std::move(result.model), false, result.log_likelihood,
                                static_cast<double>(result.iterations)},
                   to_array(std::move(result.rows.means)), result.trace, resumed_from);
             });
}
}  // namespace

void bind_maps(nb::module_& module) {
  bind_mds(module);
  bind_gtm(module);
}
}  // namespace whorl::python
