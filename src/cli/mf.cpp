#include <fmt/format.h>

#include <memory>

#include "cli/commands.hpp"
#include "cli/run.hpp"
#include "whorl/core/words.hpp"
#include "whorl/io/mf_model.hpp"
#include "whorl/io/rating_files.hpp"
#include "whorl/report/mf_page.hpp"

namespace whorl::cli {
namespace {
struct Arguments {
  std::string ratings;
  std::string method = "als";
  std::string solver = "auto";
  std::size_t iterations = 0;
  mf::Options mf;
  io::ReadOptions table;
  CommonOptions common;
};

void run_mf(Cluster& cluster, const Arguments& arguments) {
  if (!arguments.common.output.empty())
    throw UsageError(
        "mf writes no table; whorl predict and whorl recommend make one from its --model");
  if (arguments.common.model.empty()) throw UsageError("--model is required");
  mf::Options options = arguments.mf;
  options.method = mf::method_named(arguments.method);
  options.solver = mf::solver_named(arguments.solver);
  if (arguments.iterations > 0) options.iterations = arguments.iterations;
  options.traces_training = !arguments.common.report.empty();
  options.seed = arguments.common.seed;
  mf::check(options);
  Run run(cluster, arguments.common);
  run.protect(arguments.ratings);
  io::RatingTable table =
      io::read_ratings(run.context(), arguments.ratings, arguments.table, options.is_implicit);

  run.start_computing();
  mf::Result result =
      naming(arguments.ratings, [&] { return mf::fit(run.context(), table.view(), options); });

  run.start_writing();
  if (run.wants_report()) {
    const auto story =
        report::tell_factors(cluster, Run::title_of(arguments.ratings), table.view(), result);
    run.write_report([&] { return report::mf_page(story, options, result); });
  }
  io::MfModel{std::move(result.model), std::move(table.users),
              std::move(table.items),  table.columns,
              result.train_rmse,       static_cast<double>(result.best_iteration)}
      .write(cluster, *run.model());
  Figures figures{{"train_rmse", result.train_rmse},       {"iterations", whole(result.iterations)},
                  {"ratings", whole(table.total_ratings)}, {"users", whole(table.total_users)},
                  {"items", whole(table.total_items)},     {"rank", whole(options.rank)}};
  std::string outcome = fmt::format(
      "{} by {} of {}; training RMSE {:.4g}", counted(table.total_ratings, "rating"),
      counted(table.total_users, "user"), counted(table.total_items, "item"), result.train_rmse);
  if (options.validation > 0) {
    const double error = result.validation_errors[result.best_iteration - 1];
    const double figure = options.is_implicit ? 1 - error : error;
    figures.emplace_back(options.is_implicit ? "validation_auc" : "validation_rmse", figure);
    figures.emplace_back("best_iteration", whole(result.best_iteration));
    outcome += fmt::format(", held-out {} {:.4g} at iteration {}",
                           options.is_implicit ? "AUC" : "RMSE", figure, result.best_iteration);
  }
  run.finish(figures, outcome);
}

}  // namespace

Command::Action declare_mf(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  mf::Options& mf = arguments->mf;
  options.data(arguments->ratings, "RATINGS",
               "A table of user, item and value; - is standard input");
  options.count("--rank", mf.rank, 1, "The number of factors").required();
  options.choice("--method", arguments->method, {"als", "sgd"}, "Default als");
  options.flag("--implicit", mf.is_implicit,
               "The values are counts, such as of plays, and not ratings");
  options
      .real("--confidence", mf.confidence, 0,
            "A listed pair weighs 1 + X times its value (default 1)")
      .needs("--implicit");
  options.count("--iterations", arguments->iterations, 1, "Default 15, or 40 with sgd");
  options.real("--lambda", mf.lambda, 0, "The penalty (default 0.1)");
  options.real("--learning-rate", mf.learning_rate, 0, "For sgd, at the start (default 0.5)");
  options.choice("--solver", arguments->solver, {"auto", "cholesky", "cg"},
                 "For als (default auto)");
  options.real("--validation", mf.validation, 0,
               "Hold out this share of the pairs, and keep the best iteration");
  options.count("--patience", mf.patience, 1, "Stop after so many that are worse (default 3)")
      .needs("--validation");
  options.group("Reading the table");
  options.list("--columns", "USER,ITEM,VALUE", arguments->table.columns,
               "Default: the first three");
  options.flag("--drop-missing", arguments->table.drop_missing, "Leave out rows without a value");
  options.layout(arguments->table);
  options.common(arguments->common);
  options.model(arguments->common);
  options.report(arguments->common);
  options.checkpoint(arguments->common);
  options.example(
      "  whorl mf ratings.csv --rank 32 --validation 0.1 --model films.whorl\n"
      "  mpirun -n 8 whorl mf plays.parquet --rank 128 --implicit --model songs.whorl");
  return [arguments](Cluster& cluster) { run_mf(cluster, *arguments); };
}

}  // namespace whorl::cli
