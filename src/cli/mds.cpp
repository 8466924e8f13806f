#include <memory>

#include "cli/map_run.hpp"
#include "cli/on_workers.hpp"
#include "whorl/io/map_models.hpp"
#include "whorl/io/square_matrix.hpp"
#include "whorl/report/map_pages.hpp"

namespace whorl::cli {
namespace {
struct Arguments : MapArguments {
  bool are_distances = false;
  bool wants_names = false;
  std::string init;
  std::string weights;
  mds::Options mds;
};

io::NumericTable read_weights(MapRun& run, const Arguments& arguments) {
  run.protect(arguments.weights);
  io::NumericTable weights =
      io::read_table(run.context(), arguments.weights,
                     io::for_a_square_matrix({.header = arguments.table.header}));
  if (weights.named && run.data.named && weights.names != run.data.names)
    throw InputError(arguments.weights +
                     ": its columns must be those of the distances, in their order");
  return weights;
}

io::NumericTable read_start(MapRun& run, const Arguments& arguments) {
  io::NumericTable start = io::read_table(run.context(), arguments.init, {.may_label_rows = true});
  if (start.total_rows != run.data.total_rows || start.names.size() != arguments.mds.dims) {
    throw InputError(fmt::format(
        "{}: it has {} of {}, and needs {} of {}", arguments.init, counted(start.total_rows, "row"),
        counted(start.names.size(), "column"), run.data.total_rows, arguments.mds.dims));
  }
  run.require_same_order(arguments.init, start.ids);
  return start;
}

void run_mds(Cluster& cluster, Arguments arguments) {
  mds::Options& options = arguments.mds;
  options.seed = arguments.common.seed;
  options.starts_at_random = arguments.init == "random";
  options.shepard_pairs = arguments.common.report.empty() ? 0 : 2000;
  mds::check(options);
  if (arguments.are_distances && (arguments.table.drop_missing || !arguments.table.columns.empty()))
    throw UsageError("--distances takes all rows and columns, so no --drop-missing or --columns");
  if (arguments.wants_names && !arguments.common.output.empty())
    io::check_table_path(arguments.common.output, true);
  arguments.table.is_of_distances = arguments.are_distances;
  if (arguments.are_distances) arguments.table = io::for_a_square_matrix(arguments.table);
  MapRun run(cluster, arguments);
  const io::NumericTable& table = run.data;
  mds::Data data{table.view(), arguments.are_distances};
  if (arguments.are_distances) {
    if (table.named) data.names = table.names;
  } else if (io::looks_like_distances(cluster, table)) {
    run.context().observer().warning(
        "the table looks like a matrix of distances; if it is one, pass --distances");
  }
  io::NumericTable weights;
  if (!arguments.weights.empty()) data.weights = (weights = read_weights(run, arguments)).view();
  io::NumericTable init;
  if (!arguments.init.empty() && !options.starts_at_random)
    options.start = (init = read_start(run, arguments)).view();

  run.start_computing();
  mds::Result result = naming(arguments.data, [&] {
    return on_workers(run, "mds " + Run::title_of(arguments.data), elastic::MdsCall{data, options},
                      [&] { return mds::fit(run.context(), data, options); });
  });

  run.start_writing();
  if (run.wants_report()) {
    const report::MapView view = run.view(result.positions.view());
    run.write_report([&] {
      return report::mds_page(Run::title_of(arguments.data), table.total_rows, result, view);
    });
  }
  const std::size_t fitted = result.model.positions.rows();
  if (run.model() != nullptr) {
    io::MdsModel{table.features(), std::move(result.model), result.stress, result.normalized_stress,
                 static_cast<double>(result.iterations)}
        .write(cluster, *run.model());
  }
  std::vector columns{coordinates(result.positions.view())};
  if (arguments.wants_names) io::prepend_ids(columns, "name", run.labels());
  run.write_result(columns);
  run.finish(
      {{"stress", result.stress},
       {"normalized_stress", result.normalized_stress},
       {"iterations", whole(result.iterations)},
       {"converged", result.converged},
       {"rows", whole(table.total_rows)},
       {"fitted", whole(fitted)}},
      fmt::format("{}{} in {}, normalized stress {:.4g}{}; {} at iteration {}",
                  counted(table.total_rows, "row"),
                  fitted < table.total_rows ? fmt::format(" ({} fitted)", fitted) : "",
                  counted(options.dims, "dimension"), result.normalized_stress,
                  fitted < table.total_rows ? " among the fitted" : "",
                  result.converged ? "converged" : "stopped by --max-iter", result.iterations));
}
}  // namespace

Predictor mds_predictor(io::SavedModel saved, io::ReadOptions& reading) {
  const auto whole = std::make_shared<const io::MdsModel>(io::MdsModel::from(std::move(saved)));
  if (whole->model.takes_distances() && !reading.drop_missing)
    reading.keep_missing = reading.may_label_rows = true;
  return [whole, latest = std::make_shared<Matrix<double>>()](Context& context, RealMatrixView rows,
                                                              std::size_t) {
    *latest = rows.rows() == 0 ? Matrix<double>(0, whole->model.positions.columns())
                               : mds::place(context, whole->model, rows);
    return std::vector{coordinates(latest->view())};
  };
}

Command::Action declare_mds(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  mds::Options& mds = arguments->mds;
  options.data(arguments->data);
  options.flag("--distances", arguments->are_distances, "DATA is a square matrix of distances");
  options.flag("--names", arguments->wants_names, "Put that matrix's names into the result")
      .needs("--distances");
  options.count("--dims", mds.dims, 1, "The map's dimensions (default 2)");
  options.count("--sample", mds.sample, 2,
                "Fit so many random rows, and place the others among them");
  options.count("--neighbors", mds.neighbours, 1,
                "Place a row by so many of the nearest fitted (default all)");
  options.text("--init", "FILE", arguments->init,
               "Start from these positions, or from random ones: --init random");
  options.count("--max-iter", mds.max_iterations, 0, "The most iterations (default 300)");
  options.real("--tol", mds.tolerance, 0,
               "Stop when the stress falls by less than this share (default 1e-6)");
  options.text("--weights", "FILE", arguments->weights, "A matrix with a weight for each distance")
      .needs("--distances");
  options.flag("--sammon", mds.is_sammon, "Weigh each pair by 1 / its distance");
  options.flag("--anneal", mds.anneals, "Start with deterministic annealing, to avoid poor minima");
  arguments->declare(options);
  options.workers(arguments->common, /*iterates=*/true);
  options.example(
      "  whorl mds cells.csv --sample 10000 --id barcode -o map.csv --report map.html --color "
      "type\n"
      "  whorl mds distances.csv --distances --names -o map.csv");
  return [arguments](Cluster& cluster) { run_mds(cluster, *arguments); };
}
}  // namespace whorl::cli
