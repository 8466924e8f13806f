// What is done with a saved factorization: whorl recommend, and its part of whorl predict.
#include <fmt/format.h>

#include <memory>

#include "cli/commands.hpp"
#include "cli/run.hpp"
#include "whorl/core/words.hpp"
#include "whorl/io/mf_model.hpp"
#include "whorl/io/rating_files.hpp"

namespace whorl::cli {
namespace {
/// The rows with an id that the model lacks.
struct Strangers {
  void add(std::string_view id) {
    if (rows++ == 0) first = id;
  }
  void add(const Strangers& later) {
    if (rows == 0) first = later.first;
    rows += later.rows;
  }
  /// Collective.
  void note(Context& context, std::size_t total) const {
    const std::size_t all = context.cluster().allreduce(rows, Sum{});
    if (all == 0) return;
    const auto firsts =
        context.cluster().concatenate(std::vector(std::min<std::size_t>(rows, 1), first));
    context.observer().note(
        fmt::format("{} of {} had an id that the model lacks, such as {}; those count as zeros",
                    all, counted(total, "row"), shown(firsts.front())));
  }

  std::size_t rows = 0;
  std::string first;
};

struct RecommendArguments {
  std::string model;
  std::string users;
  std::size_t top = 10;
  bool keeps_seen = false;
  io::ReadOptions table;
  CommonOptions common;
};

/// The rows of some users' recommendations.
struct Advice {
  [[nodiscard]] std::vector<io::Column> columns() const {
    return {{{"user"}, users}, {{"rank"}, ranks}, {{"item"}, items}, {{"score"}, scores}};
  }

  std::vector<std::string> users;
  std::vector<std::int64_t> ranks;
  std::vector<std::string> items;
  std::vector<double> scores;
};

/// This rank's run of those that the file names, or of all.
Texts users_to_advise(Context& context, const RecommendArguments& arguments,
                      const io::MfModel& saved) {
  Texts users;
  if (arguments.users.empty()) {
    const Range own =
        even_share(saved.users.size(), context.cluster().rank(), context.cluster().size());
    for (std::size_t user = own.begin; user < own.end; ++user)
      users.push_back(saved.users[user], context.memory());
    return users;
  }
  io::stream_labels(context, arguments.users, arguments.table, saved.columns, 1,
                    [&](MatrixView<const std::string> rows) {
                      return [&, rows] {
                        for (const std::string& id : rows.values())
                          users.push_back(trimmed(id), context.memory());
                      };
                    });
  return users;
}

void run_recommend(Cluster& cluster, const RecommendArguments& arguments) {
  Run run(cluster, arguments.common);
  Context& context = run.context();
  if (context.gpu() != nullptr)
    throw UsageError("recommend runs on the CPU; leave out --device cuda");
  OutputFile& output = run.open_table("recommendations", arguments.common.output, true);
  run.protect(arguments.model);
  run.protect(arguments.users);
  io::MfModel saved;
  cluster.together([&] {
    io::SavedModel file = io::read_model(arguments.model);
    saved = naming(arguments.model, [&] { return io::MfModel::from(std::move(file)); });
  });
  const Texts users = users_to_advise(context, arguments, saved);
  const io::IdIndex index(saved.users);

  run.start_computing();
  const mf::Recommender recommender(saved.model);
  io::TableWriter writer(context, output, Advice().columns());
  const std::size_t step =
      std::max<std::size_t>(64 * context.threads().count(),
                            (std::size_t{1} << 16) / std::max<std::size_t>(arguments.top, 16));
  Strangers strangers;
  cluster.together([&] {
    for (std::size_t first = 0; first < users.size() && !output.reader_left(); first += step) {
      context.report(
          {"recommending", "users", static_cast<double>(first), static_cast<double>(users.size())});
      std::vector<std::uint32_t> some;
      for (std::size_t row = first; row < std::min(users.size(), first + step); ++row)
        some.push_back(index.find(users[row]));
      const auto best = recommender.best(context, some, arguments.top, arguments.keeps_seen);
      Advice advice;
      for (std::size_t row = 0; row < some.size(); ++row) {
        if (some[row] == mf::unknown) strangers.add(users[first + row]);
        for (std::int64_t rank = 0; const auto& [item, score] : best.row(row)) {
          advice.users.emplace_back(users[first + row]);
          advice.ranks.push_back(++rank);
          advice.items.emplace_back(saved.items[item]);
          advice.scores.push_back(score);
        }
      }
      if (output.is_terminal()) run.clear_bar();
      writer.append(advice.columns());
    }
  });
  run.start_writing();
  writer.finish();
  const std::size_t total = cluster.place(users.size()).total;
  strangers.note(context, total);
  run.finish({{"users", whole(total)}}, "recommended items to " + counted(total, "user"));
}
}  // namespace

std::size_t predict_ratings(Run& run, io::SavedModel file, const PredictArguments& arguments,
                            OutputFile& output) {
  if (run.context().gpu() != nullptr)
    throw UsageError("a factorization is applied on the CPU; leave out --device cuda");
  const io::ReadOptions& table = arguments.reading.table;
  const io::MfModel saved =
      naming(arguments.model, [&] { return io::MfModel::from(std::move(file)); });
  const io::IdIndex users(saved.users);
  const io::IdIndex items(saved.items);
  List<double> all(run.context().memory());
  Texts ids;
  Strangers strangers;
  const std::size_t total =
      io::stream_labels(run.context(), arguments.data, table, saved.columns, 2,
                        [&](MatrixView<const std::string> rows) {
                          std::vector<double> predictions;
                          Strangers own;
                          for (std::size_t row = 0; row < rows.rows(); ++row) {
                            const std::uint32_t user = users.find(trimmed(rows.row(row)[0]));
                            const std::uint32_t item = items.find(trimmed(rows.row(row)[1]));
                            if (user == mf::unknown || item == mf::unknown)
                              own.add(rows.row(row)[user == mf::unknown ? 0 : 1]);
                            predictions.push_back(mf::predict(saved.model, user, item));
                          }
                          return [&, rows, predictions, own] {
                            strangers.add(own);
                            all.append(predictions);
                            for (std::size_t row = 0; !table.id.empty() && row < rows.rows(); ++row)
                              ids.push_back(rows.row(row).back(), run.context().memory());
                          };
                        });
  strangers.note(run.context(), total);
  std::vector<io::Column> result{{{"prediction"}, std::span<const double>(all)}};
  if (!table.id.empty()) io::prepend_ids(result, table.id, ids);
  io::write_table(run.context(), output, result);
  return total;
}

Command::Action declare_recommend(Options& options) {
  const auto arguments = std::make_shared<RecommendArguments>();
  options.text("MODEL", "FILE", arguments->model, "As saved by whorl mf").required();
  options.data(arguments->users, "USERS", "A table with a user in each row (default: all users)",
               /*is_optional=*/true);
  options.count("--top", arguments->top, 1, "The items for each user (default 10)");
  options.flag("--keep-seen", arguments->keeps_seen,
               "Also recommend items that the user has rated");
  options.group("Reading the table");
  options.list("--columns", "USER", arguments->table.columns, "Default: the first");
  options.layout(arguments->table);
  options.common(arguments->common);
  options.example("  whorl recommend films.whorl --top 20 -o advice.csv");
  return [arguments](Cluster& cluster) { run_recommend(cluster, *arguments); };
}
}  // namespace whorl::cli
