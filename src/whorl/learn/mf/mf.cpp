#include "whorl/learn/mf/mf.hpp"

#include <fmt/format.h>

#include <cmath>

#include "whorl/core/words.hpp"
#include "whorl/learn/mf/trainer.hpp"
#include "whorl/runtime/fingerprint.hpp"
#include "whorl/runtime/group_rows.hpp"
#include "whorl/runtime/iterate.hpp"

namespace whorl::mf {
namespace {
/// A matrix of which each rank has its even share, in a checkpoint.
struct KeptShare {
  void save(StateWriter& writer) const { writer.rows = std::as_bytes(rows.values()); }
  void restore(StateReader& reader) const {
    reader.fetch_rows(first_row * rows.columns() * sizeof(float),
                      std::as_writable_bytes(rows.values()));
  }

  Matrix<float>& rows;
  std::size_t first_row;
};

Range share_of(const Cluster& cluster, std::size_t count) {
  return even_share(count, cluster.rank(), cluster.size());
}

SparseRows<Link> by_user(Context& context, const Ratings& ratings) {
  return group_rows<Link>(context, share_of(context.cluster(), ratings.users), ratings.own.size(),
                          [&](std::size_t index, const auto& emit) {
                            emit(ratings.own[index].user,
                                 Link{ratings.own[index].item, ratings.own[index].value + 0.F});
                          });
}

SparseRows<std::uint32_t> items_in(const SparseRows<Link>& links, const Memory& memory) {
  SparseRows<std::uint32_t> seen(memory);
  std::vector<std::uint32_t> items;
  for (std::size_t user = 0; user < links.rows(); ++user, items.clear()) {
    for (const Link link : links.row(user)) {
      if (items.empty() || items.back() != link.partner) items.push_back(link.partner);
    }
    seen.add_row(items);
  }
  return seen;
}

/// As when the rows' numbers were taken for users, or the table is a matrix.
void warn_of_lone_ratings(Context& context, const SparseRows<Link>& links) {
  std::size_t most = 0;
  for (std::size_t user = 0; user < links.rows(); ++user)
    most = std::max(most, links.row(user).size());
  if (context.cluster().allreduce(most, Max{}) == 1 && context.cluster().is_root())
    context.observer().warning(
        "no user has two ratings; check that each row has a user, an item and a value, in this "
        "order");
}

void identify(const Problem& problem, const SparseRows<Link>& links, std::size_t iterations) {
  const Options& options = problem.options;
  problem.context.checkpoint().identify(
      {{"the analysis", "mf"},
       {"the data",
        fmt::format("{} items in {}", problem.ratings.items, fingerprint(problem.context, links))},
       {"rank", fmt::to_string(options.rank)},
       {"method", options.method == Method::als ? "als" : "sgd"},
       {"implicit", fmt::to_string(options.is_implicit)},
       {"confidence", fmt::to_string(options.confidence)},
       {"iterations", fmt::to_string(iterations)},
       {"lambda", fmt::to_string(options.lambda)},
       {"learning-rate", fmt::to_string(options.learning_rate)},
       {"solver",
        std::array{"auto", "cholesky", "cg"}.at(static_cast<std::size_t>(options.solver))},
       {"validation", fmt::to_string(options.validation)},
       {"patience", fmt::to_string(options.patience)},
       {"seed", fmt::to_string(options.seed)}});
}

/// With validation, `result` keeps the best iteration so far.
Verdict advance(Trainer& trainer, const Options& options, const Progress& progress,
                Result& result) {
  trainer.iterate(progress);
  result.training_errors.push_back(options.traces_training ? trainer.train_rmse() : NAN);
  if (options.validation == 0) return Verdict::go_on;
  std::vector<double>& errors = result.validation_errors;
  errors.push_back(trainer.validation_error());
  if (result.best_iteration == 0 || errors.back() < errors[result.best_iteration - 1]) {
    result.best_iteration = errors.size();
    result.train_rmse = trainer.train_rmse();
    trainer.copy_to(result.model);
  }
  return errors.size() - result.best_iteration >= options.patience ? Verdict::stop : Verdict::go_on;
}

void train(const Problem& problem, std::size_t iterations, Result& result) {
  Context& context = problem.context;
  const Options& options = problem.options;
  const auto trainer = options.method == Method::als ? make_als(problem) : make_sgd(problem);
  const bool validates = options.validation > 0;
  const auto best_share = [&](Matrix<float>& rows, std::size_t count) {
    const Range own = share_of(context.cluster(), validates ? count : 0);
    rows = {own.size(), options.rank + 1, context.memory()};
    return KeptShare{rows, own.begin};
  };
  KeptShare users = best_share(result.model.users, problem.ratings.users);
  KeptShare items = best_share(result.model.items, problem.ratings.items);
  const auto kept_users =
      context.checkpoint().keep("the best users", result.best_iteration, result.train_rmse,
                                result.training_errors, result.validation_errors, users);
  const auto kept_items = context.checkpoint().keep("the best items", items);
  result.iterations =
      repeat(context, *trainer, {iterations, "training"}, [&](Trainer& current, Progress progress) {
        progress.may_end_sooner = validates;
        return advance(current, options, progress, result);
      }).iterations;
  if (validates) return;
  result.best_iteration = result.iterations;
  result.train_rmse = trainer->train_rmse();
  trainer->copy_to(result.model);
}
}  // namespace

Method method_named(std::string_view text) {
  return static_cast<Method>(place_among({"als", "sgd"}, text, "method"));
}

Solver solver_named(std::string_view text) {
  return static_cast<Solver>(place_among({"auto", "cholesky", "cg"}, text, "solver"));
}

void check(const Options& options) {
  const auto require = [](bool holds, const std::string& rule) {
    if (!holds) throw UsageError(rule);
  };
  const Options usual;
  const bool is_als = options.method == Method::als;
  require(options.rank >= 1 && options.rank <= max_rank,
          "the rank must be from 1 to " + grouped(max_rank));
  require(options.iterations != 0 && options.patience > 0,
          "the iterations and the patience must be 1 or more");
  require(options.lambda >= 0 && options.lambda <= max_value, "lambda must be from 0 to 1e12");
  require(options.learning_rate > 0 && options.confidence > 0,
          "the learning rate and the confidence must be above 0");
  require(options.validation >= 0 && options.validation < 1,
          "the validation share must be from 0 to below 1");
  require(is_als || !options.is_implicit, "implicit feedback needs the method als");
  require(is_als || options.solver == usual.solver, "only the method als has a solver");
  require(!is_als || options.learning_rate == usual.learning_rate,
          "only the method sgd has a learning rate");
  require(options.is_implicit || options.confidence == usual.confidence,
          "only implicit feedback has a confidence");
}

Result fit(Context& context, const Ratings& ratings, const Options& options) {
  check(options);
  const bool is_als = options.method == Method::als;
  if (!is_als && context.gpu() != nullptr) throw UsageError("only the method als runs on a GPU");
  const Problem problem(context, ratings, options);
  const std::size_t iterations = options.iterations.value_or(is_als ? 15 : 40);
  Result result{.model = {options.is_implicit, problem.mean}};
  {
    const SparseRows<Link> links = by_user(context, ratings);
    if (context.checkpoint().is_on()) identify(problem, links, iterations);
    warn_of_lone_ratings(context, links);
    result.model.seen = items_in(links, context.memory());
  }
  train(problem, iterations, result);
  const auto is_finite = [](float value) { return std::isfinite(value); };
  context.cluster().together([&] {
    // The mean alone is off by one deviation.
    const bool is_far_off = !is_als && result.train_rmse > 2 * problem.deviation;
    if (is_far_off || !std::isfinite(result.train_rmse) ||
        !std::ranges::all_of(result.model.users.values(), is_finite) ||
        !std::ranges::all_of(result.model.items.values(), is_finite)) {
      fail_diverged(options);
    }
  });
  return result;
}

Model gather(Context& context, Model share) {
  Cluster& cluster = context.cluster();
  if (cluster.size() == 1) return share;
  for (Matrix<float>* rows : {&share.users, &share.items}) {
    const auto [first, total] = cluster.place(rows->rows());
    Matrix<float> whole(total, rows->columns(), context.memory());
    std::ranges::copy(rows->values(), whole.view().slice(first, rows->rows()).data());
    allgather_rows(cluster, whole.view(), {first, first + rows->rows()});
    *rows = std::move(whole);
  }
  std::vector<std::vector<std::uint32_t>> seen;
  for (std::size_t user = 0; user < share.seen.rows(); ++user)
    seen.emplace_back(share.seen.row(user).begin(), share.seen.row(user).end());
  share.seen = SparseRows<std::uint32_t>(context.memory());
  for (const auto& items : cluster.concatenate(seen)) share.seen.add_row(items);
  return share;
}
}  // namespace whorl::mf
