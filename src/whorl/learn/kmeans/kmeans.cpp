#include "whorl/learn/kmeans/kmeans.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "whorl/cluster/collectives.hpp"
#include "whorl/learn/kmeans/distance.hpp"
#include "whorl/learn/kmeans/lloyd.hpp"
#include "whorl/learn/kmeans/start.hpp"
#include "whorl/precision/exact_sum.hpp"
#include "whorl/runtime/fingerprint.hpp"
#include "whorl/runtime/pool.hpp"

namespace whorl::kmeans {
namespace {
/// The exact sum, over all ranks, of the terms that fill(range, terms) gives for each point.
double sum_over_points(const Problem& problem,
                       const std::function<void(Range, std::span<double>)>& fill) {
  using Total = ArrayTable<ExactSum>;
  auto total =
      map_blocks<Total>(problem.context, problem.blocks(), [&](const Block& block, Total& part) {
        std::vector<double> terms(block.items.size());
        fill(block.items, terms);
        part.array(0, 1).front() += terms;
      });
  return problem.cluster().allreduce(total.array(0, 1).front(), Sum{}).value();
}

/// Of the columns. As in scikit-learn, weights play no part.
double mean_variance(const Problem& problem) {
  const Points points{.matrix = problem.points.matrix, .scales = problem.points.scales};
  const SumFormat format(problem.extent, {{1}, {1}}, problem.placement.total);
  auto sums = map_blocks<SumTable>(problem.context, problem.blocks(),
                                   [&](const Block& block, SumTable& part) {
                                     std::vector<Move> moves(block.items.size());
                                     for (std::size_t item = 0; item < moves.size(); ++item) {
                                       moves[item] = {block.items.begin + item, no_cluster, 0};
                                     }
                                     add_moves(format, points, moves, part);
                                   });
  allreduce(problem.cluster(), sums);
  Matrix<double> mean(1, points.columns());
  find_mean(format, sums, 0, mean.row(0));
  const double squares = sum_over_points(problem, [&](Range range, std::span<double> terms) {
    squared_distances(points, range, mean.view(), {}, terms);
  });
  return squares / static_cast<double>(problem.placement.total) /
         static_cast<double>(points.columns());
}

Matrix<double> choose_start(const Problem& problem, Searcher& searcher, const Options& options,
                            int restart) {
  if (options.initial_centers) return start_from(problem, *options.initial_centers);
  const Random random = Random(options.seed).fork(static_cast<std::uint64_t>(restart));
  // The greedy start reads all points once for each center. Oversampling pays only when that is
  // slow, and its candidates are much fewer than the points.
  const std::size_t rows = problem.placement.total;
  const double greedy_work = static_cast<double>(rows) * static_cast<double>(problem.clusters) *
                             static_cast<double>(problem.points.columns() + 64);
  const bool oversample = problem.clusters > 24 && rows > 8 * problem.clusters && greedy_work > 2e9;
  if (oversample) return start_by_oversampling(problem, searcher, random);
  return once(problem.context, "choosing centers",
              [&] { return start_greedily(problem, problem.points, searcher, random); });
}

/// One start's outcome.
struct Attempt {
  Model model;
  Outcome outcome;
  double inertia = 0;
  std::optional<Nearest> nearest;  ///< Not if it came from a checkpoint.
};

double inertia_of(const Problem& problem, const Buffer<double>& squares) {
  const double factor = problem.metric == Metric::cosine ? 0.5 : 1;
  return sum_over_points(problem, [&](Range range, std::span<double> terms) {
    for (std::size_t point = range.begin; point < range.end; ++point) {
      terms[point - range.begin] = problem.points.weight(point) * (squares[point] * factor);
    }
  });
}

std::vector<double> trace_inertia(const Problem& problem, const Attempt& attempt) {
  const auto& reference = attempt.model.history.reference;
  const double total = sum_over_points(problem, [&](Range range, std::span<double> terms) {
    squared_distances(problem.points, range, {reference.data(), 1, reference.size()}, {}, terms);
    for (std::size_t item = 0; item < terms.size(); ++item)
      terms[item] *= problem.points.weight(range.begin + item);
  });
  std::vector<double> inertias;
  if (total * 1e-10 > attempt.inertia) return inertias;
  for (const double gain : attempt.model.history.gains) {
    inertias.push_back((total - gain) * (problem.metric == Metric::cosine ? 0.5 : 1));
  }
  return inertias;
}

void warn_of_unused_clusters(const Problem& problem, const Result& result) {
  std::vector<std::int32_t> used(problem.clusters);
  problem.memory().for_runs(result.labels.size(), [&](Range run) {
    for (const std::int32_t label : std::span(&result.labels[run.begin], run.size()))
      used[static_cast<std::size_t>(label)] = 1;
  });
  problem.cluster().allreduce_each(std::span(used), Max{});
  const auto count = static_cast<std::size_t>(std::ranges::count(used, 1));
  if (count == problem.clusters) return;
  const bool is_weighted = problem.cluster().allreduce(problem.points.weights.size(), Max{}) > 0;
  problem.context.observer().warning(fmt::format(
      "only {} of the {} clusters have rows{}", count, problem.clusters,
      result.inertia == 0 && !is_weighted ? ", as the data has no more distinct rows than that"
                                          : ""));
}

Result summarise(const Problem& problem, Searcher& searcher, Attempt& best,
                 const Options& options) {
  Nearest nearest = best.nearest ? std::move(*best.nearest)
                                 : nearest_among(problem, searcher, best.model.centers, labelling);
  for_blocks(problem.context, problem.blocks(), [&](const Block& block) {
    for (double& value : std::span(&nearest.squares[block.items.begin], block.items.size())) {
      value = reported_distance(value, problem.metric);
    }
  });
  return {.centers = std::move(best.model.centers),
          .partitioned = problem.partitioned,
          .labels = std::move(nearest.labels),
          .distances = std::move(nearest.squares),
          .inertia = best.inertia,
          .iterations = static_cast<int>(best.outcome.iterations),
          .converged = best.outcome.converged,
          .movements = best.model.history.movements,
          .inertias = options.trace_inertia ? trace_inertia(problem, best) : std::vector<double>()};
}

void identify(const Problem& problem, const Options& options) {
  Context& context = problem.context;
  const auto weights = problem.points.weights;
  Checkpoint::Facts facts{{"the analysis", "kmeans"},
                          {"the data", fingerprint(context, problem.points.matrix)},
                          {"k", fmt::to_string(options.clusters)},
                          {"max-iter", fmt::to_string(options.max_iterations)},
                          {"tol", fmt::to_string(options.tolerance)},
                          {"restarts", fmt::to_string(options.restarts)},
                          {"seed", fmt::to_string(options.seed)},
                          {"metric", std::string(name(options.metric))}};
  if (problem.cluster().allreduce(weights.size(), Max{}) > 0) {
    facts["weights"] = fingerprint(context, MatrixView(weights.data(), weights.size(), 1));
  }
  if (const auto given = options.initial_centers) {
    const bool is_share = problem.cluster().place(given->rows()).total == problem.clusters;
    Context alone = context.alone();
    facts["init"] = fingerprint(is_share ? context : alone, *given);
  }
  context.checkpoint().identify(facts, /*same_on_any_simd=*/true);
}
}  // namespace

Metric metric_named(std::string_view text) {
  for (const Metric metric : {Metric::euclidean, Metric::cosine}) {
    if (text == name(metric)) return metric;
  }
  throw UsageError(fmt::format("the metric must be euclidean or cosine, not '{}'", text));
}

Result fit(Context& context, RealMatrixView points, const Options& options,
           std::span<const double> weights) {
  const Problem problem(context, points, options, weights);
  Checkpoint& checkpoint = context.checkpoint();
  if (checkpoint.is_on()) identify(problem, options);
  Searcher searcher = problem.make_searcher();
  const double threshold = options.tolerance > 0 ? options.tolerance * mean_variance(problem) : 0;

  int restart = 0;
  Attempt best{Model(problem)};
  const auto kept = checkpoint.keep("the best start", restart, best.outcome.iterations,
                                    best.outcome.converged, best.inertia, best.model);
  for (; restart < options.restarts; ++restart) {
    const std::string phase = options.restarts == 1
                                  ? "iterating"
                                  : fmt::format("start {} of {}", restart + 1, options.restarts);
    Model model = checkpoint.has(phase)
                      ? Model(problem)
                      : Model(problem, choose_start(problem, searcher, options, restart));
    auto [outcome, nearest] =
        run_lloyd(problem, searcher, model,
                  {static_cast<std::size_t>(options.max_iterations), phase}, threshold);
    checkpoint.forget(phase);
    const double inertia = inertia_of(problem, nearest.squares);
    if (restart > 0 && inertia >= best.inertia) continue;
    model.previous = {};
    model.sums = {};
    best = {std::move(model), outcome, inertia, std::move(nearest)};
  }
  Result result = summarise(problem, searcher, best, options);
  warn_of_unused_clusters(problem, result);
  return result;
}
}  // namespace whorl::kmeans
