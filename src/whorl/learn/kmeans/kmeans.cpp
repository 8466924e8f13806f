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

namespace whorl::kmeans {
namespace {
/// The exact sum, over all ranks, of the terms that fill(range, terms) gives for each point.
double sum_over_points(const Problem& problem,
                       const std::function<void(Range, std::span<double>)>& fill) {
  using Total = ArrayTable<ExactSum>;
  const Blocks blocks({0, problem.points.size()}, 1024);
  auto total = map_blocks<Total>(problem.context, blocks, [&](const Block& block, Total& part) {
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
  auto sums = map_blocks<SumTable>(problem.context, Blocks({0, points.size()}, 1024),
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

Matrix<double> choose_start(const Problem& problem, Search& search, const Options& options,
                            int restart) {
  if (options.initial_centers) return start_from(problem, *options.initial_centers);
  const Random random = Random(options.seed).fork(static_cast<std::uint64_t>(restart));
  // The greedy start reads all points once for each center. Oversampling pays only when that is
  // slow, and its candidates are much fewer than the points.
  const std::size_t rows = problem.placement.total;
  const double greedy_work = static_cast<double>(rows) * static_cast<double>(problem.clusters) *
                             static_cast<double>(problem.points.columns() + 64);
  const bool oversample = problem.clusters > 24 && rows > 8 * problem.clusters && greedy_work > 2e9;
  return oversample ? start_by_oversampling(problem, search, random)
                    : start_greedily(problem, problem.points, search, random);
}

Result summarise(const Problem& problem, Matrix<double> centers, Clustering clustering) {
  // Between unit vectors, the squared distance is 2 (1 − cos).
  const bool cosine = problem.metric == Metric::cosine;
  std::vector<double>& values = clustering.nearest.squares;
  const double inertia = sum_over_points(problem, [&](Range range, std::span<double> terms) {
    for (std::size_t point = range.begin; point < range.end; ++point) {
      const double cost = cosine ? values[point] / 2 : values[point];
      terms[point - range.begin] = problem.points.weight(point) * cost;
      values[point] = cosine ? cost : std::sqrt(cost);
    }
  });
  return {.centers = std::move(centers),
          .partitioned = problem.partitioned,
          .labels = std::move(clustering.nearest.labels),
          .distances = std::move(values),
          .inertia = inertia,
          .iterations = static_cast<int>(clustering.outcome.iterations),
          .converged = clustering.outcome.converged};
}

void warn_of_unused_clusters(const Problem& problem, const Result& result) {
  std::vector<std::int32_t> used(problem.clusters);
  for (const std::int32_t label : result.labels) used[static_cast<std::size_t>(label)] = 1;
  problem.cluster().allreduce_each(std::span(used), Max{});
  const auto count = static_cast<std::size_t>(std::ranges::count(used, 1));
  if (count == problem.clusters) return;
  problem.context.observer().warning(
      fmt::format("only {} of the {} clusters have rows{}", count, problem.clusters,
                  result.inertia == 0 ? ", as the data has no more distinct rows than that" : ""));
}
}  // namespace

Result fit(Context& context, RealMatrixView points, const Options& options,
           std::span<const double> weights) {
  const Problem problem(context, points, options, weights);
  const auto search = problem.make_search(problem.points);
  const double threshold = options.tolerance > 0 ? options.tolerance * mean_variance(problem) : 0;

  Result best;
  for (int restart = 0; restart < options.restarts; ++restart) {
    const std::string phase = options.restarts == 1
                                  ? "iterating"
                                  : fmt::format("start {} of {}", restart + 1, options.restarts);
    const Schedule schedule{static_cast<std::size_t>(options.max_iterations), phase};
    Model model(choose_start(problem, *search, options, restart));
    Clustering clustering = run_lloyd(problem, *search, model, schedule, threshold);
    Result result = summarise(problem, std::move(model.centers), std::move(clustering));
    if (restart == 0 || result.inertia < best.inertia) best = std::move(result);
  }
  warn_of_unused_clusters(problem, best);
  return best;
}
}  // namespace whorl::kmeans
