#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/run.hpp"
#include "whorl/core/words.hpp"
#include "whorl/io/kmeans_model.hpp"

namespace whorl::cli {
namespace {
struct Arguments {
  std::string model;
  std::string data;
  io::ReadOptions table;
  CommonOptions common;
};

Predictor predictor_for(const io::SavedModel& saved, const std::string& path) {
  try {
    if (saved.header.kind == io::KMeansModel::kind) return kmeans_predictor(saved);
    throw InputError("only a newer version of Whorl knows this kind of model: upgrade Whorl");
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }
}

void run_predict(Cluster& cluster, const Arguments& arguments) {
  const std::string& id = arguments.table.id;
  Run run(cluster, arguments.common);
  OutputFile& output = run.open_table("result", arguments.common.output, !id.empty());
  run.protect(arguments.model);
  run.protect(arguments.data);

  io::SavedModel saved;
  Predictor predict;
  cluster.together([&] {
    saved = io::read_model(arguments.model);
    predict = predictor_for(saved, arguments.model);
  });
  Context alone = run.context().alone();
  const auto results_for = [&](const io::NumericTable& rows, std::size_t rows_before) {
    std::vector<io::Column> columns;
    run.compute([&] { columns = predict(alone, rows.view(), rows_before); });
    if (!id.empty()) io::prepend_ids(columns, id, rows.ids);
    return columns;
  };

  io::TableWriter writer(run.context(), output, results_for({}, 0));
  io::ReadOptions options = arguments.table;
  options.like = saved.header.features;
  const std::size_t total = io::stream_table(run.context(), arguments.data, options,
                                             [&](const io::NumericTable& rows, std::size_t before) {
                                               const auto results = results_for(rows, before);
                                               if (output.is_terminal()) run.clear_bar();
                                               writer.append(results);
                                               return !output.reader_left();
                                             });
  run.start_computing();
  run.start_writing();
  writer.finish();
  run.finish({{"rows", static_cast<std::int64_t>(total)}},
             fmt::format("applied the {} model to {}", saved.header.kind, counted(total, "row")));
}
}  // namespace

Command::Action declare_predict(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  options.text("MODEL", "FILE", arguments->model, "As saved by --model").required();
  options
      .text("DATA", "FILE", arguments->data,
            "A table with the model's columns; - is standard input")
      .required();
  options.table(arguments->table);
  options.common(arguments->common);
  options.example("  whorl predict cells.whorl new-cells.csv --id barcode -o clusters.csv");
  return [arguments](Cluster& cluster) { run_predict(cluster, *arguments); };
}
}  // namespace whorl::cli
