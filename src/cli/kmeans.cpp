#include "whorl/learn/kmeans/kmeans.hpp"

#include <fmt/format.h>

#include <memory>
#include <optional>

#include "cli/commands.hpp"
#include "cli/on_workers.hpp"
#include "whorl/core/error.hpp"
#include "whorl/core/words.hpp"
#include "whorl/io/kmeans_model.hpp"
#include "whorl/report/kmeans_page.hpp"

namespace whorl::cli {
namespace {
struct Arguments {
  std::string data;
  std::string init;
  std::string centers;
  std::string metric = "euclidean";
  kmeans::Options kmeans;
  io::ReadOptions table;
  CommonOptions common;
};

kmeans::Result fit(Run& run, const Arguments& arguments, const io::NumericTable& data,
                   const std::optional<io::NumericTable>& init) {
  kmeans::Options options = arguments.kmeans;
  options.seed = arguments.common.seed;
  options.metric = kmeans::metric_named(arguments.metric);
  options.trace_inertia = !arguments.common.report.empty();
  if (init) {
    if (std::cmp_not_equal(init->total_rows, options.clusters)) {
      throw InputError(fmt::format("{}: has {} rows, but -k {} needs one for each cluster",
                                   arguments.init, init->total_rows, options.clusters));
    }
    options.initial_centers = init->view();
  }
  try {
    return on_workers(run, "kmeans " + Run::title_of(arguments.data),
                      elastic::KMeansCall{data.view(), options, data.weights}, [&] {
                        return kmeans::fit(run.context(), data.view(), options, data.weights);
                      });
  } catch (const kmeans::InitialCentersError& error) {
    throw InputError(fmt::format("{}: {}", arguments.init, error.what()));
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        "{}{}: {}", arguments.data,
        data.has_dropped_rows ? ", counting only the rows that were kept" : "", error.what()));
  }
}

std::vector<io::Column> result_columns(std::span<const std::int32_t> labels,
                                       std::span<const double> distances) {
  return {{{"cluster"}, labels}, {{"distance"}, distances}};
}

void run_kmeans(Cluster& cluster, const Arguments& arguments) {
  const bool has_ids = !arguments.table.id.empty();
  Run run(cluster, arguments.common);
  Context& context = run.context();
  OutputFile* centers =
      arguments.centers.empty() ? nullptr : &run.open_table("centers", arguments.centers);
  OutputFile& output = run.open_table("result", arguments.common.output, has_ids);
  run.protect(arguments.data);

  const auto data = io::read_table(context, arguments.data, arguments.table);
  std::optional<io::NumericTable> init;
  if (!arguments.init.empty()) {
    init = io::read_table_like(context, arguments.init, data, arguments.table);
  }

  run.start_computing();
  const auto result = fit(run, arguments, data, init);

  run.start_writing();
  const auto metric = kmeans::metric_named(arguments.metric);
  const auto own_centers = result.share_of_centers(cluster);
  if (centers != nullptr) io::write_table(context, *centers, {{data.names, own_centers}});
  if (run.model() != nullptr) {
    io::KMeansModel{data.features(), metric, own_centers, result.inertia,
                    static_cast<double>(result.iterations)}
        .write(cluster, *run.model());
  }
  if (run.wants_report()) {
    const auto profile = kmeans::profile(context, data.view(), data.weights, metric, result);
    const std::string title = Run::title_of(arguments.data);
    run.write_report(
        [&] { return report::kmeans_page(title, data.names, metric, result, profile); });
  }
  auto columns = result_columns(result.labels, result.distances);
  if (has_ids) io::prepend_ids(columns, arguments.table.id, data.ids);
  io::write_table(context, output, columns);
  run.finish({{"inertia", result.inertia},
              {"iterations", result.iterations},
              {"converged", result.converged},
              {"rows", whole(data.total_rows)},
              {"columns", whole(data.names.size())},
              {"clusters", arguments.kmeans.clusters}},
             fmt::format("{} of {} in {}, inertia {:.6g}; {} at iteration {}",
                         counted(data.total_rows, "row"), counted(data.names.size(), "column"),
                         counted(static_cast<std::size_t>(arguments.kmeans.clusters), "cluster"),
                         result.inertia, result.converged ? "converged" : "stopped by --max-iter",
                         result.iterations));
}
}  // namespace

Predictor kmeans_predictor(const io::SavedModel& saved) {
  return [model = io::KMeansModel::from(saved), latest = std::make_shared<kmeans::Prediction>()](
             Context& context, RealMatrixView rows, std::size_t rows_before) {
    *latest = {};
    if (rows.rows() > 0)
      *latest = kmeans::predict(context, rows, model.centers, model.metric, rows_before);
    return result_columns(latest->labels, latest->distances);
  };
}

Command::Action declare_kmeans(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  auto& kmeans = arguments->kmeans;
  options.data(arguments->data);
  options.integer("-k,--clusters", kmeans.clusters, 1, "The number of clusters").required();
  options.text("--centers", "FILE", arguments->centers, "Write the final centers there");
  options.text("--init", "FILE", arguments->init, "Start from these centers, not by k-means++");
  options.integer("--restarts", kmeans.restarts, 1,
                  "Keep the best of this many starts (default 1)");
  options.integer("--max-iter", kmeans.max_iterations, 0, "The most iterations (default 300)");
  options.real("--tol", kmeans.tolerance, 0,
               "Stop at squared movement X times the mean variance (default 1e-4)");
  options.choice("--metric", arguments->metric, {"euclidean", "cosine"}, "Default euclidean");
  options.text("--weights", "COLUMN", arguments->table.weights, "The column that weights each row");
  options.flag("--partition-centers", kmeans.partition_centers,
               "Under MPI, divide the centers among ranks even if they fit each");
  options.table(arguments->table);
  options.common(arguments->common);
  options.model(arguments->common);
  options.report(arguments->common);
  options.checkpoint(arguments->common);
  options.workers(arguments->common, /*iterates=*/true);
  options.example(
      "  whorl kmeans cells.csv -k 12 --id barcode -o clusters.csv --centers centers.csv\n"
      "  mpirun -n 8 whorl kmeans embeddings.npy -k 4096 --metric cosine -o clusters.parquet");
  return [arguments](Cluster& cluster) { run_kmeans(cluster, *arguments); };
}
}  // namespace whorl::cli
