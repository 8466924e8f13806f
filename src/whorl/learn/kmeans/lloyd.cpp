#include "whorl/learn/kmeans/lloyd.hpp"

#include "whorl/cluster/collectives.hpp"
#include "whorl/learn/kmeans/assignment.hpp"
#include "whorl/learn/kmeans/pool_search.hpp"

namespace whorl::kmeans {
namespace {
Verdict judge(double movement, double threshold) {
  return movement <= threshold ? Verdict::stop : Verdict::go_on;
}

/// Every rank has all the centers.
class SharedCenters : public Assignment {
 public:
  using Model = kmeans::Model;
  using Result = SumTable;

  SharedCenters(const Problem& problem, Search& search, double threshold)
      : Assignment(problem, problem.points, search), threshold_(threshold) {}

  Verdict collect(SumTable changes, Model& model) {
    allreduce(problem_.cluster(), changes);
    const auto nearest = [&]() -> const Nearest& { return measure(model); };
    return judge(move_centers(problem_, model, std::move(changes), nearest), threshold_);
  }

  Nearest finish(const Model& model) {
    prepare(model);
    assign_all();
    return std::move(measure(model));
  }

 private:
  double threshold_;
};

Clustering run_with_shared_centers(const Problem& problem, Search& search, Model& model,
                                   const Schedule& schedule, double threshold) {
  SharedCenters job(problem, search, threshold);
  const Outcome outcome = iterate(problem.context, job, model, schedule);
  return {outcome, job.finish(model)};
}

/// As with shared centers, but the labels stay with the workers.
Clustering run_in_pool(const Problem& problem, PoolSearch& search, Model& model,
                       const Schedule& schedule, double threshold) {
  const auto advance = [&](Model& current, const Progress& progress) {
    Nearest nearest;
    const auto find_nearest = [&]() -> const Nearest& {
      return nearest = search.measure(current, progress);
    };
    return judge(move_centers(problem, current, search.reassign(current, progress), find_nearest),
                 threshold);
  };
  const Outcome outcome = repeat(problem.context, model, schedule, advance);
  return {outcome, search.measure(model, labelling)};
}

/// As with shared centers, but the labels stay on the GPU, and only the changes come back.
Clustering run_on_gpu(const Problem& problem, Searcher& searcher, Model& model,
                      const Schedule& schedule, double threshold) {
  Context& context = problem.context;
  bool is_first = true;
  const auto reassign = [&](const Matrix<double>& centers, const Progress& progress) {
    const auto pace = [&](std::size_t done, std::size_t total) {
      context.report(progress.plus(done, total));
      return !context.is_asked_to_stop();
    };
    SumTable changes;
    problem.cluster().together([&] {
      changes = searcher.on_gpu()->reassign(centers.view(), std::exchange(is_first, false), pace);
    });
    context.stop_if_asked();
    return changes;
  };
  const auto advance = [&](Model& current, const Progress& progress) {
    SumTable changes = reassign(current.centers, progress);
    allreduce(problem.cluster(), changes);
    Nearest nearest;
    const auto find_nearest = [&]() -> const Nearest& {
      return nearest = nearest_among(problem, searcher, current.centers, progress);
    };
    return judge(move_centers(problem, current, std::move(changes), find_nearest), threshold);
  };
  if (model.has_moved()) reassign(model.previous, labelling);
  const Outcome outcome = repeat(context, model, schedule, advance);
  return {outcome, nearest_among(problem, searcher, model.centers, labelling)};
}

/// For centers that are divided among the ranks, or too many for the GPU to hold with their sums.
Clustering run_by_meetings(const Problem& problem, Searcher& searcher, Model& model,
                           const Schedule& schedule, double threshold) {
  Nearest nearest;
  const auto advance = [&](Model& current, const Progress& progress) {
    if (nearest.labels.empty() && !current.has_moved())
      nearest = {problem.points.size(), problem.memory()};
    nearest.squares = {};
    const Nearest before =
        std::exchange(nearest, nearest_among(problem, searcher, current.centers, progress));
    SumTable changes = sum_moves(problem, problem.blocks(), [&](Range range) {
      return moves_between({&before.labels[range.begin], range.size()},
                           {&nearest.labels[range.begin], range.size()}, range.begin);
    });
    const auto known = [&]() -> const Nearest& { return nearest; };
    return judge(move_centers(problem, current, std::move(changes), known), threshold);
  };
  if (model.has_moved()) nearest = nearest_among(problem, searcher, model.previous, labelling);
  const Outcome outcome = repeat(problem.context, model, schedule, advance);
  nearest = {};
  return {outcome, nearest_among(problem, searcher, model.centers, labelling)};
}
}  // namespace

Nearest nearest_among(const Problem& problem, Searcher& searcher, Matrix<double>& centers,
                      const Progress& progress) {
  Nearest nearest(problem.points.size(), problem.memory());
  const Meetings meetings{problem.context, problem.points, searcher, progress};
  if (problem.partitioned) {
    meetings.in_rotation(centers, problem.held().begin, nearest);
  } else {
    meetings.with(centers.view(), 0, nearest);
  }
  return nearest;
}

Clustering run_lloyd(const Problem& problem, Searcher& searcher, Model& model,
                     const Schedule& schedule, double threshold) {
  if (PoolSearch* const search = searcher.in_pool())
    return run_in_pool(problem, *search, model, schedule, threshold);
  const GpuSearch* gpu = searcher.on_gpu();
  if (gpu == nullptr && !problem.partitioned) {
    return run_with_shared_centers(problem, searcher.on_cpu(), model, schedule, threshold);
  }
  const bool all_can_sum = problem.cluster().allreduce(gpu && gpu->can_sum() ? 1 : 0, Min{}) == 1;
  return all_can_sum ? run_on_gpu(problem, searcher, model, schedule, threshold)
                     : run_by_meetings(problem, searcher, model, schedule, threshold);
}
}  // namespace whorl::kmeans
