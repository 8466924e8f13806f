#include <algorithm>
#include <map>

#include "whorl/learn/kmeans/nearest.hpp"
#include "whorl/learn/kmeans/sampler.hpp"
#include "whorl/learn/kmeans/start.hpp"
#include "whorl/runtime/pool.hpp"

namespace whorl::kmeans {
namespace {
constexpr std::size_t rounds = 6;

/// Candidates stay on the rank whose points they are. Their labels count through the rounds, and
/// within a round in the order of the data.
class Candidates {
 public:
  Candidates(const Problem& problem, Searcher& searcher, const Random& random)
      : problem_(problem), searcher_(searcher), random_(random) {
    nearest_.squares = {problem.points.size(), 1, problem.memory()};
    const auto first = draw(1);
    nearest_ = {};
    nearest_ = {problem.points.size(), problem.memory()};
    add(first);
  }

  /// Returns false if every point with weight is at a candidate already.
  bool add_round() {
    const std::size_t before = total_;
    add(draw(divide_up(problem_.clusters, 2)));
    return total_ > before;
  }

  /// By label: the weight of the points nearest to each candidate, over all ranks.
  [[nodiscard]] std::vector<std::int64_t> weigh() const {
    const Buffer<double> ones(problem_.points.size(), 1, problem_.memory());
    const Sampler by_weight(problem_.context, problem_.points, ones, problem_.placement.total);
    std::vector<std::int64_t> masses(total_);
    problem_.memory().for_runs(ones.size(), [&](Range run) {
      for (std::size_t point = run.begin; point < run.end; ++point) {
        const auto label = static_cast<std::size_t>(nearest_.labels[point]);
        masses[label] += problem_.points.weight(point) > 0 ? by_weight.mass(point, 1) + 1 : 0;
      }
    });
    problem_.cluster().allreduce_each(std::span(masses), Sum{});
    return masses;
  }

  [[nodiscard]] const std::map<std::size_t, std::size_t>& labels_by_point() const {
    return labels_by_point_;
  }

 private:
  std::vector<std::size_t> draw(std::size_t count) {
    const Sampler sampler(problem_.context, problem_.points, nearest_.squares,
                          problem_.placement.total);
    std::vector<std::size_t> drawn;
    if (sampler.exhausted()) return drawn;
    for (const auto& draw : sampler.draw(count, random_, step_++)) drawn.push_back(draw.point);
    std::ranges::sort(drawn);
    // NOLINTNEXTLINE(modernize-use-ranges): clang 14, which builds the fuzzers, has no subrange.
    drawn.erase(std::unique(drawn.begin(), drawn.end()), drawn.end());
    return drawn;
  }

  void add(const std::vector<std::size_t>& drawn) {
    Cluster& cluster = problem_.cluster();
    const std::size_t columns = problem_.points.columns();
    const auto placement = cluster.place(drawn.size());
    Matrix<double> share(drawn.size(), columns);
    for (std::size_t row = 0; row < drawn.size(); ++row) {
      problem_.points.copy(drawn[row], share.row(row));
      problem_.memory().relax();
      labels_by_point_.emplace(drawn[row], total_ + placement.first + row);
    }
    const Meetings meetings{problem_.context,
                            problem_.points,
                            searcher_,
                            {"drawing candidates", "rounds", static_cast<double>(step_ - 1),
                             static_cast<double>(std::max(rounds + 1, step_))}};
    if (problem_.partitioned) {
      meetings.in_rotation(share, total_ + placement.first, nearest_);
    } else {
      const auto all =
          cluster.concatenate(std::vector(share.values().begin(), share.values().end()));
      meetings.with({all.data(), placement.total, columns}, total_, nearest_);
    }
    total_ += placement.total;
  }

  const Problem& problem_;
  Searcher& searcher_;
  Random random_;
  Nearest nearest_;
  std::map<std::size_t, std::size_t> labels_by_point_;
  std::size_t total_ = 0;
  std::uint64_t step_ = 0;
};
}  // namespace

Matrix<double> start_by_oversampling(const Problem& problem, Searcher& searcher,
                                     const Random& random) {
  Candidates candidates(problem, searcher, random.fork(0));
  std::size_t round = 0;
  while (round < rounds && candidates.add_round()) ++round;
  // Where a few far points, or many equal ones, took most draws, more rounds are needed.
  auto masses = candidates.weigh();
  const auto distinct = [&] {
    return masses.size() - static_cast<std::size_t>(std::ranges::count(masses, 0));
  };
  while (distinct() < 2 * problem.clusters && candidates.add_round()) masses = candidates.weigh();

  std::vector<std::size_t> rows;
  std::vector<double> weights;
  for (const auto& [point, label] : candidates.labels_by_point()) {
    rows.push_back(point);
    weights.push_back(static_cast<double>(masses[label]));
  }
  Points subset{problem.points.matrix, problem.points.scales, weights, rows, true};
  // Rows that are scattered over a file would be fetched again for each center.
  Matrix<double> gathered(problem.memory().has_spilled() ? rows.size() : 0, subset.columns(),
                          problem.memory());
  problem.threads().for_each(
      gathered.rows(), [&](std::size_t row, std::size_t) { subset.copy(row, gathered.row(row)); });
  if (gathered.rows() > 0) subset = {.matrix = gathered.view(), .weights = weights};
  return once(problem.context, "choosing centers", [&] {
    Searcher among_candidates(problem.context, subset, problem.frame, problem.clusters,
                              /*uses_gpu=*/false);
    return start_greedily(problem, subset, among_candidates, random.fork(1));
  });
}
}  // namespace whorl::kmeans
