#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "session.hpp"
#include "whorl/io/pls_files.hpp"
#include "whorl/io/square_matrix.hpp"
#include "whorl/io/table_scan.hpp"
#include "whorl/report/pls_page.hpp"

namespace whorl::python {
namespace {
using Numbers = std::vector<double>;
using Names = std::vector<std::string>;

/// A call's spec and options, with what its report calls the data and the call.
struct Job {
  pls::Spec spec;
  pls::Options options;
  std::string title;
  std::string call;
  std::optional<io::PlsInput> input;

  nb::tuple run(Session& session, const std::function<pls::Result(Context&)>& fit) {
    pls::Result result;
    std::size_t resumed_from = 0;
    session.run([&](Context& context) {
      context.cluster().broadcast(options.seed);
      result = fit(context);
      if (input) input->review(context.observer(), result);
      resumed_from = context.checkpoint().resumed_steps();
    });
    nb::dict columns;
    const io::PlsTable table(result.estimates, options);
    for (const io::Column& column : table.columns()) {
      const auto* texts = std::get_if<std::span<const std::string>>(&column.values);
      const auto* numbers = std::get_if<std::span<const double>>(&column.values);
      columns[column.names.front().c_str()] =
          texts != nullptr ? nb::cast(Names(texts->begin(), texts->end()))
                           : nb::cast(Numbers(numbers->begin(), numbers->end()));
    }
    pls::Scoring& scoring = result.scoring;
    return nb::make_tuple(
        columns, result.samples.front(), resumed_from, report::pls_summary(spec, options, result),
        report::pls_page(title, spec, options, result).finish(call), scoring.constructs,
        nb::make_tuple(scoring.shift, scoring.mean, to_array(std::move(scoring.weights)),
                       scoring.missing_values, scoring.missing == pls::Missing::drop));
  }
};

nb::tuple fit_file(Job& job, Session& session, const nb::bytes& path,
                   const io::ReadOptions& reading) {
  return job.run(session, [&, name = std::string(path.c_str())](Context& context) {
    io::TableScan table(context, name, reading);
    return pls::fit(context, table, job.spec, job.options);
  });
}

nb::tuple fit_rows(Job& job, Session& session, const Rows& rows,
                   const std::vector<std::size_t>& picked, const Names& labels) {
  return job.run(session, [&, view = view_of(rows)](Context& context) {
    MatrixScan table(view, picked, labels);
    return pls::fit(context, table, job.spec, job.options);
  });
}

nb::tuple fit_covariances(Job& job, Session& session, const Input<double, 2>& values,
                          const Names& names, std::size_t rows) {
  return job.run(session, [&](Context& context) {
    const auto matrix = io::as_symmetric_matrix(names, Matrix<double>(view_of(values)));
    const Matrix<double> picked = io::pick_covariances(job.spec, names, matrix.values.view());
    return pls::fit_covariances(context, picked.view(), rows, job.spec, job.options);
  });
}

nb::object scores(Session& session, const Rows& rows, const std::vector<std::size_t>& picked,
                  const Numbers& shift, const Numbers& mean, const Input<double, 2>& weights,
                  const Numbers& missing_values, bool drops) {
  const pls::Scoring scoring{{},
                             shift,
                             mean,
                             Matrix<double>(view_of(weights)),
                             missing_values,
                             drops ? pls::Missing::drop : pls::Missing::mean};
  Matrix<double> all(rows.shape(0), weights.shape(0));
  session.run([&, view = view_of(rows)](Context& context) {
    const auto score = [&](const RowRun& run) {
      std::ranges::copy(scoring.apply(run.values).values(), all.row(run.first).data());
    };
    MatrixScan(view, picked).scan(context, score, [](double) {});
  });
  return to_array(std::move(all));
}
}  // namespace

void bind_pls(nb::module_& module) {
  using pls::Options;
  nb::class_<Options>(module, "PlsOptions")
      .def(nb::init<>())
      .def("choose", &Options::choose)
      .def_rw("consistent", &Options::consistent)
      .def_rw("tolerance", &Options::tolerance)
      .def_rw("max_iterations", &Options::max_iterations)
      .def_rw("dominant", &Options::dominant)
      .def_rw("bootstrap", &Options::bootstrap)
      .def_rw("confidence", &Options::confidence)
      .def_rw("predict_folds", &Options::predict_folds)
      .def_rw("by_group", &Options::by_group)
      .def_rw("groups", &Options::groups)
      .def_rw("permutations", &Options::permutations)
      .def_rw("seed", &Options::seed);
  nb::class_<pls::Sample>(module, "PlsSample")
      .def_ro("rows", &pls::Sample::rows)
      .def_ro("iterations", &pls::Sample::iterations);
  nb::class_<Job>(module, "PlsJob")
      .def("__init__",
           [](Job* job, const std::string& spec, const std::string& source, const Options& options,
              const std::string& title, const std::string& call) {
             new (job) Job{pls::Spec(spec, source), options, title, call};
           })

      .def_prop_ro("names", [](const Job& job) { return job.input ? job.input->names() : Names(); })
      .def("find_columns",
           [](const Job& job, const Names& names) {
             return job.input ? job.input->find_columns(names) : job.spec.find_columns(names);
           })
      .def("prepare_reading",
           [](Job& job, const Names& missing_codes) {
             return job.input.emplace(job.spec, missing_codes, io::ReadOptions(), job.options)
                 .reading();
           })
      .def("fit_file", &fit_file)
      .def("fit_rows", &fit_rows)
      .def("fit_covariances", &fit_covariances);
  module.def("pls_scores", &scores);
}
}  // namespace whorl::python
