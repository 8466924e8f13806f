#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/run.hpp"
#include "whorl/core/words.hpp"
#include "whorl/io/kmeans_model.hpp"
#include "whorl/io/lda_model.hpp"
#include "whorl/io/map_models.hpp"
#include "whorl/io/mf_model.hpp"

namespace whorl::cli {
namespace {
std::size_t predict_rows(Run& run, io::SavedModel saved, const PredictArguments& arguments,
                         OutputFile& output) {
  const std::string& id = arguments.reading.table.id;
  io::ReadOptions options = arguments.reading.table;
  options.like = saved.header.features;
  const Predictor predict = naming(arguments.model, [&] {
    if (saved.header.kind == io::KMeansModel::kind) return kmeans_predictor(saved);
    if (saved.header.kind == io::MdsModel::kind) return mds_predictor(std::move(saved), options);
    if (saved.header.kind == io::GtmModel::kind) return gtm_predictor(std::move(saved));
    throw InputError("only a newer version of Whorl knows this kind of model: upgrade Whorl");
  });
  Context alone = run.context().alone();
  const auto results_for = [&](const io::NumericTable& rows, std::size_t rows_before) {
    std::vector<io::Column> columns;
    run.compute([&] { columns = predict(alone, rows.view(), rows_before); });
    if (!id.empty()) io::prepend_ids(columns, id, rows.ids);
    return columns;
  };

  io::TableWriter writer(run.context(), output, results_for({}, 0));
  const std::size_t total = io::stream_table(run.context(), arguments.data, options,
                                             [&](const io::NumericTable& rows, std::size_t before) {
                                               const auto results = results_for(rows, before);
                                               if (output.is_terminal()) run.clear_bar();
                                               writer.append(results);
                                               return !output.reader_left();
                                             });
  writer.finish();
  return total;
}

void run_predict(Cluster& cluster, const PredictArguments& arguments) {
  const io::CorpusOptions& reading = arguments.reading;
  Run run(cluster, arguments.common);
  OutputFile& output = run.open_table("result", arguments.common.output, !reading.table.id.empty());
  run.protect(arguments.model);
  run.protect(arguments.data);

  io::SavedModel saved;
  cluster.together([&] { saved = io::read_model(arguments.model); });
  const std::string kind = saved.header.kind;
  const bool has_topics = kind == io::LdaModel::kind;
  if (!has_topics &&
      (reading.is_pretokenized || !reading.text_column.empty() || !reading.vocabulary.empty()))
    throw UsageError("--text, --pretokenized and --vocabulary are for a topic model");
  const std::size_t total = has_topics ? predict_topics(run, std::move(saved), arguments, output)
                            : kind == io::MfModel::kind
                                ? predict_ratings(run, std::move(saved), arguments, output)
                                : predict_rows(run, std::move(saved), arguments, output);
  run.start_computing();
  run.start_writing();
  run.finish({{"rows", whole(total)}},
             fmt::format("applied the {} model to {}", kind,
                         counted(total, has_topics ? "document" : "row")));
}
}  // namespace

Command::Action declare_predict(Options& options) {
  const auto arguments = std::make_shared<PredictArguments>();
  options.text("MODEL", "FILE", arguments->model, "As saved by --model").required();
  options.data(arguments->data, "DATA",
               "A table with the model's columns, or documents; - is standard input");
  options.table(arguments->reading.table);
  options.corpus(arguments->reading);
  options.common(arguments->common);
  options.example("  whorl predict cells.whorl new-cells.csv --id barcode -o clusters.csv");
  return [arguments](Cluster& cluster) { run_predict(cluster, *arguments); };
}
}  // namespace whorl::cli
