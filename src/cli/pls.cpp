#include "whorl/learn/pls/pls.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "cli/commands.hpp"
#include "cli/run.hpp"
#include "whorl/core/words.hpp"
#include "whorl/io/pls_files.hpp"
#include "whorl/io/square_matrix.hpp"
#include "whorl/io/table_scan.hpp"
#include "whorl/report/pls_page.hpp"

namespace whorl::cli {
namespace {
struct Arguments {
  std::string data;
  std::string spec;
  std::string scores;
  std::string group;
  std::string scheme = "path";
  std::string procedure = "lohmoller";
  std::string missing;
  std::string interval = "percentile";
  std::vector<std::string> missing_codes;
  bool is_covariance = false;
  std::size_t rows = 0;
  pls::Options pls;
  io::ReadOptions table;
  CommonOptions common;
};

pls::Options options_of(const Arguments& arguments) {
  const bool drops = arguments.table.drop_missing;
  if (drops && arguments.missing == "mean")
    throw UsageError("--drop-missing contradicts --missing mean");
  if (arguments.is_covariance) {
    if (drops || !arguments.missing.empty() || !arguments.missing_codes.empty() ||
        !arguments.scores.empty()) {
      throw UsageError(
          "--scores and the options for missing values need the rows, not "
          "--covariance");
    }
  } else if (!arguments.table.id.empty() && arguments.scores.empty()) {
    throw UsageError("--id is carried into the scores, so it needs --scores");
  }
  pls::Options options = arguments.pls;
  options.choose(arguments.scheme, arguments.procedure,
                 drops                       ? "drop"
                 : arguments.missing.empty() ? "mean"
                                             : arguments.missing,
                 arguments.interval);
  options.by_group = !arguments.group.empty();
  options.seed = arguments.common.seed;
  return options;
}

pls::Result fit_covariances(Run& run, const Arguments& arguments, const pls::Spec& spec,
                            const pls::Options& options) {
  const auto matrix = io::read_symmetric_matrix(run.context(), arguments.data, arguments.table);
  run.start_computing();
  try {
    const Matrix<double> picked = io::pick_covariances(spec, matrix.names, matrix.values.view());
    return pls::fit_covariances(run.context(), picked.view(), arguments.rows, spec, options);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", arguments.data, error.what()));
  }
}

void write_scores(Run& run, RowScan& table, const pls::Scoring& scoring, const std::string& id,
                  OutputFile& file) {
  struct Scored {
    std::vector<double> scores;
    Texts ids;
  };
  const auto columns_of = [&](const Scored& rows) {
    std::vector<io::Column> columns{{scoring.constructs, std::span(rows.scores)}};
    if (!id.empty()) io::prepend_ids(columns, id, rows.ids);
    return columns;
  };
  io::TableWriter writer(run.context(), file, columns_of({}));
  std::map<std::size_t, Scored> wave;
  std::mutex mutex;
  const auto score = [&](const RowRun& rows) {
    const Matrix<double> scores = scoring.apply(rows.values);
    Scored kept;
    kept.scores.reserve(scores.values().size());
    for (std::size_t row = 0; row < scores.rows(); ++row) {
      if (std::isnan(scores.row(row).front())) continue;
      kept.scores.insert(kept.scores.end(), scores.row(row).begin(), scores.row(row).end());
      if (!id.empty()) kept.ids.push_back(rows.labels[row], {});
    }
    const std::scoped_lock lock(mutex);
    wave[rows.first] = std::move(kept);
  };
  table.scan(run.context(), score, [&](double done) {
    if (!file.is_terminal()) run.context().report({"scoring", "", done, 1});
    for (const auto& entry : std::exchange(wave, {})) writer.append(columns_of(entry.second));
  });
  writer.finish();
}

void write_estimates(Context& context, OutputFile& file, const pls::Spec& spec,
                     const pls::Options& options, const pls::Result& result) {
  Cluster& cluster = context.cluster();
  if (file.is_terminal())
    return cluster.together([&] { file.write(report::pls_summary(spec, options, result)); });
  const io::PlsTable table(
      std::span(result.estimates).first(cluster.is_root() ? result.estimates.size() : 0), options);
  io::write_table(context, file, table.columns());
}

void finish(Run& run, const pls::Spec& spec, const pls::Options& options,
            const pls::Result& result) {
  const pls::Sample& all = result.samples.front();
  Figures figures{{"iterations", all.iterations},
                  {"rows", whole(all.rows)},
                  {"columns", whole(spec.columns().size())},
                  {"missing_cells", whole(all.missing_cells)},
                  {"dropped_rows", whole(all.dropped_rows)},
                  {"warnings", whole(result.warnings.size())}};
  if (options.bootstrap > 0) {
    figures.insert(figures.end(), {{"resamples", options.bootstrap},
                                   {"dropped_resamples", whole(all.dropped_resamples)},
                                   {"flipped_resamples", whole(all.flipped_resamples)}});
  }
  if (options.by_group) figures.emplace_back("groups", whole(result.samples.size() - 1));
  run.finish(figures, fmt::format("fitted {} {} in {}", counted(spec.columns().size(), "indicator"),
                                  all.rows == 0 ? "from their covariances"
                                                : "of " + counted(all.rows, "row"),
                                  counted(static_cast<std::size_t>(all.iterations), "iteration")));
}

void run_pls(Cluster& cluster, const Arguments& arguments) {
  pls::Options options = options_of(arguments);
  const std::string& id = arguments.table.id;
  Run run(cluster, arguments.common);
  Context& context = run.context();
  OutputFile* scores =
      arguments.scores.empty() ? nullptr : &run.open_table("scores", arguments.scores, !id.empty());
  OutputFile& output = run.open_table("result", arguments.common.output, /*has_text_column=*/true);
  run.protect(arguments.data);
  run.protect(arguments.spec);
  const pls::Spec spec = io::read_pls_spec(cluster, arguments.spec);

  pls::Result result;
  std::optional<io::TableScan> table;
  if (arguments.is_covariance) {
    result = fit_covariances(run, arguments, spec, options);
  } else {
    const io::PlsInput input(spec, arguments.missing_codes, arguments.table, options);
    table.emplace(context, arguments.data, input.reading());
    if (!id.empty()) std::ignore = table->head(context, 1);  // A wrong name should cost no work.
    table->label_by(arguments.group);
    run.start_computing();
    result = pls::fit(context, *table, spec, options);
    input.review(context.observer(), result);
  }

  run.start_writing();
  if (scores != nullptr && table) {
    table->label_by(id);
    write_scores(run, *table, result.scoring, id, *scores);
  }
  if (run.wants_report())
    run.write_report(
        [&] { return report::pls_page(Run::title_of(arguments.data), spec, options, result); });
  run.clear_bar();
  write_estimates(context, output, spec, options, result);
  finish(run, spec, options, result);
}
}  // namespace

Command::Action declare_pls(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  auto& pls = arguments->pls;
  options.data(arguments->data);
  options
      .text("--spec", "FILE", arguments->spec,
            "The model: A =~ x1 + x2 (Mode A), B <~ x3 + x4 (Mode B), B ~ A")
      .required();
  options.text("--scores", "FILE", arguments->scores, "Write each row's construct scores there");
  options.flag("--covariance", arguments->is_covariance,
               "DATA is a covariance or correlation matrix");
  options.count("--rows", arguments->rows, 3, "How many rows that matrix came from")
      .needs("--covariance");
  options.group("Estimation");
  options.choice("--scheme", arguments->scheme, {"path", "centroid", "factorial"},
                 "The inner weights (default path)");
  options.choice("--procedure", arguments->procedure, {"lohmoller", "wold"},
                 "Update all blocks at once (default), or in turn");
  options.flag("--consistent", pls.consistent, "PLSc: treat Mode A constructs as common factors");
  options.list("--dominant", "A,B", pls.dominant,
               "Turn these indicators' constructs so that they load positively");
  options.real("--tol", pls.tolerance, 0,
               "Stop when the weights' changes add up to less (default 1e-7)");
  options.integer("--max-iter", pls.max_iterations, 1,
                  "Fail after so many iterations (default 3000)");
  options.list("--missing-value", "CODE", arguments->missing_codes,
               "Such as -99; empty cells, NA and NaN are missing anyway",
               /*splits_at_commas=*/false);
  options.choice("--missing", arguments->missing, {"mean", "drop"},
                 "Take the column's mean (default), or leave the row out");
  options.group("Inference");
  options.integer("--bootstrap", pls.bootstrap, 0,
                  "Add errors, tests and intervals from so many resamples");
  options
      .choice("--interval", arguments->interval, {"percentile", "bias-corrected"},
              "Default percentile")
      .needs("--bootstrap");
  options.real("--confidence", pls.confidence, 0, "Of intervals (default 0.95)");
  options.text("--group", "COLUMN", arguments->group,
               "Also fit each group, and compare them in pairs");
  options.list("--groups", "A,B", pls.groups, "Only these groups, in this order");
  options.integer("--permutations", pls.permutations, 0, "For each comparison (default 1000)")
      .needs("--group");
  options.integer("--predict-folds", pls.predict_folds, 2,
                  "PLSpredict: cross-validate in so many folds");
  options.table(arguments->table, /*picks_columns=*/true);
  options.common(arguments->common);
  options.report(arguments->common);
  options.checkpoint(arguments->common);
  options.example(
      "  whorl pls survey.csv --spec model.txt --missing-value -99 --bootstrap 10000 --report "
      "pls.html\n"
      "  mpirun -n 8 whorl pls logs.parquet --spec model.txt -o estimates.csv --scores "
      "scores.parquet");
  return [arguments](Cluster& cluster) { run_pls(cluster, *arguments); };
}
}  // namespace whorl::cli
