#include "whorl/learn/kmeans/lloyd.hpp"

#include <algorithm>
#include <array>

#include "whorl/cluster/collectives.hpp"
#include "whorl/learn/kmeans/distance.hpp"

namespace whorl::kmeans {
namespace {
std::vector<Move> moves_between(std::span<const std::int32_t> before,
                                std::span<const std::int32_t> after, std::size_t first_point) {
  // Without branches, as nothing predicts which points move.
  constexpr std::size_t run_length = 256;
  std::array<std::uint8_t, run_length> moved{};
  std::vector<Move> moves;
  for (std::size_t first = 0; first < before.size(); first += run_length) {
    const std::size_t length = std::min(run_length, before.size() - first);
    std::size_t count = 0;
    for (std::size_t place = 0; place < length; ++place) {
      moved[count] = static_cast<std::uint8_t>(place);
      count += before[first + place] != after[first + place] ? 1 : 0;
    }
    for (const std::size_t place : std::span(moved).first(count)) {
      moves.push_back({first_point + first + place, before[first + place], after[first + place]});
    }
  }
  return moves;
}

Verdict judge(double movement, double threshold) {
  return movement <= threshold ? Verdict::stop : Verdict::go_on;
}

/// Every rank has all the centers. A step's result is how its block's sums differ between the
/// model's previous centers and its present ones. The labels under the former are a cache.
class SharedCenters {
 public:
  using Model = kmeans::Model;
  using Result = SumTable;

  SharedCenters(const Problem& problem, Search& search, double threshold)
      : problem_(problem), search_(search), threshold_(threshold) {}

  [[nodiscard]] const Blocks& blocks() const { return search_.blocks(); }

  void prepare(const Model& model) {
    if (!std::exchange(has_labels_, true)) {
      nearest_.labels = {problem_.points.size(), no_cluster, problem_.memory()};
      const auto& first_centers = model.has_moved() ? model.previous : model.centers;
      search_.set_centers(first_centers.view(), /*will_move=*/true);
      if (!model.has_moved()) return;
      assign_all();
    }
    search_.move_centers(model.centers.view(), model.drifts);
  }

  void map(const Model& /*model*/, const Block& block, SumTable& changes) {
    const auto labels = labels_of(block);
    const std::vector before(labels.begin(), labels.end());
    search_.assign(block, labels);
    add_moves(problem_.format, problem_.points, moves_between(before, labels, block.items.begin),
              changes);
  }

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
  std::span<std::int32_t> labels_of(const Block& block) {
    return std::span(nearest_.labels).subspan(block.items.begin, block.items.size());
  }

  void assign_all() {
    Context& context = problem_.context;
    context.for_ranges_or_stop(blocks().size(), 1, [&](Range one) {
      context.report(labelling.plus(one.begin, blocks().size()));
      search_.assign(blocks()[one.begin], labels_of(blocks()[one.begin]));
    });
  }

  Nearest& measure(const Model& model) {
    if (nearest_.squares.empty())
      nearest_.squares = Buffer<double>(problem_.points.size(), problem_.memory());
    for_blocks(problem_.context, blocks(), [&](const Block& block) {
      squared_distances(problem_.points, block.items, model.centers.view(), labels_of(block),
                        std::span(nearest_.squares).subspan(block.items.begin));
    });
    return nearest_;
  }

  const Problem& problem_;
  Search& search_;
  double threshold_;
  bool has_labels_ = false;
  Nearest nearest_;
};

Clustering run_with_shared_centers(const Problem& problem, Search& search, Model& model,
                                   const Schedule& schedule, double threshold) {
  SharedCenters job(problem, search, threshold);
  const Outcome outcome = iterate(problem.context, job, model, schedule);
  return {outcome, job.finish(model)};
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
  const GpuSearch* gpu = searcher.on_gpu();
  if (gpu == nullptr && !problem.partitioned) {
    return run_with_shared_centers(problem, searcher.on_cpu(), model, schedule, threshold);
  }
  const bool all_can_sum = problem.cluster().allreduce(gpu && gpu->can_sum() ? 1 : 0, Min{}) == 1;
  return all_can_sum ? run_on_gpu(problem, searcher, model, schedule, threshold)
                     : run_by_meetings(problem, searcher, model, schedule, threshold);
}
}  // namespace whorl::kmeans
