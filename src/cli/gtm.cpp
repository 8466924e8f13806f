#include <memory>

#include "cli/map_run.hpp"
#include "whorl/io/map_models.hpp"
#include "whorl/report/map_pages.hpp"

namespace whorl::cli {
namespace {
struct Arguments : MapArguments {
  std::string grid = "20x20";
  std::string bases = "4x4";
  bool wants_modes = false;
  gtm::Options gtm;
};

std::vector<io::Column> result_columns(const gtm::Projection& rows, bool wants_modes) {
  std::vector columns{coordinates(rows.means.view())};
  if (wants_modes) columns.push_back(coordinates(rows.modes.view(), "mode"));
  return columns;
}

void run_gtm(Cluster& cluster, const Arguments& arguments) {
  gtm::Options options = arguments.gtm;
  options.nodes = gtm::Grid::from(arguments.grid, "--grid");
  options.bases = gtm::Grid::from(arguments.bases, "--bases");
  options.seed = arguments.common.seed;
  gtm::check(options);
  MapRun run(cluster, arguments);
  const io::NumericTable& table = run.data;

  run.start_computing();
  gtm::Result result =
      naming(arguments.data, [&] { return gtm::fit(run.context(), table.view(), options); });

  run.start_writing();
  if (run.wants_report()) {
    const report::MapView view = run.view(result.rows.means.view());
    run.write_report([&] {
      return report::gtm_page(Run::title_of(arguments.data), table.total_rows, result, view);
    });
  }
  if (run.model() != nullptr) {
    io::GtmModel{table.features(), std::move(result.model), arguments.wants_modes,
                 result.log_likelihood, static_cast<double>(result.iterations)}
        .write(cluster, *run.model());
  }
  run.write_result(result_columns(result.rows, arguments.wants_modes));
  run.finish(
      {{"log_likelihood", result.log_likelihood},
       {"iterations", whole(result.iterations)},
       {"converged", result.converged},
       {"rows", whole(table.total_rows)}},
      fmt::format("{} of {} on {}, log-likelihood {:.5g} a row; {} at iteration {}",
                  counted(table.total_rows, "row"), counted(table.names.size(), "column"),
                  counted(options.nodes.size(), "node"), result.log_likelihood,
                  result.converged ? "converged" : "stopped by --max-iter", result.iterations));
}
}  // namespace

Predictor gtm_predictor(io::SavedModel saved) {
  return [whole = std::make_shared<const io::GtmModel>(io::GtmModel::from(std::move(saved))),
          latest = std::make_shared<gtm::Projection>()](Context& context, RealMatrixView rows,
                                                        std::size_t) {
    *latest = rows.rows() == 0 ? gtm::Projection{{0, 2}, {0, 2}}
                               : gtm::project(context, whole->model, rows);
    return result_columns(*latest, whole->gives_modes);
  };
}

Command::Action declare_gtm(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  gtm::Options& gtm = arguments->gtm;
  options.data(arguments->data);
  options.text("--grid", "NxM", arguments->grid, "The nodes (default 20x20)");
  options.text("--bases", "NxM", arguments->bases,
               "The basis functions; more let the map bend more (default 4x4)");
  options.real("--width", gtm.width, 0,
               "Their variance, in squares of their spacing (default 0.3)");
  options.real("--lambda", gtm.lambda, 0, "The penalty on their weights (default 0.1)");
  options.count("--sample", gtm.sample, 2, "Fit so many random rows, and then place all");
  options.count("--max-iter", gtm.max_iterations, 0, "The most iterations (default 200)");
  options.real("--tol", gtm.tolerance, 0,
               "Stop when the objective gains less for each row (default 1e-6)");
  options.flag("--modes", arguments->wants_modes,
               "Add each row's likeliest node, as mode0 and mode1");
  arguments->declare(options);
  options.example(
      "  whorl gtm compounds.csv --id name -o map.csv --report map.html --color activity");
  return [arguments](Cluster& cluster) { run_gtm(cluster, *arguments); };
}
}  // namespace whorl::cli
