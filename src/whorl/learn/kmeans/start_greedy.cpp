#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "whorl/learn/kmeans/distance.hpp"
#include "whorl/learn/kmeans/nearest.hpp"
#include "whorl/learn/kmeans/sampler.hpp"
#include "whorl/learn/kmeans/start.hpp"

namespace whorl::kmeans {
namespace {
class GreedyStart {
 public:
  GreedyStart(const Problem& problem, const Points& points, Searcher& searcher,
              const Random& random)
      : problem_(problem),
        points_(points),
        searcher_(searcher),
        search_(searcher.on_cpu()),
        random_(random),
        squares_(points.size(), 1, problem.memory()),
        nearer_(points.size(), problem.memory()),
        chosen_(points.columns()),
        centers_(problem.held().size(), points.columns()) {}

  Matrix<double> run() {
    Context& context = problem_.context;
    const auto kept = context.checkpoint().keep("choosing centers", *this);
    if (count_ > 0) catch_up();
    const Range held = problem_.held();
    while (count_ < problem_.clusters) {
      context.stop_if_asked();
      context.report({"choosing centers", "centers", static_cast<double>(count_),
                      static_cast<double>(problem_.clusters)});
      const auto center = count_ == 0 ? first_center() : next_center(count_);
      if (held.contains(count_))
        std::ranges::copy(center, centers_.row(count_ - held.begin).begin());
      ++count_;
      context.checkpoint().count_work();
    }
    return std::move(centers_);
  }

  void save(StateWriter& writer) const {
    writer.write(count_);
    writer.write(chosen_);
    problem_.save_centers(centers_, writer);
  }

  void restore(StateReader& reader) {
    count_ = reader.read<std::size_t>();
    chosen_ = reader.read<std::vector<double>>();
    centers_ = problem_.restore_centers(reader);
  }

 private:
  /// Finds the distances to the centers that a checkpoint had.
  void catch_up() {
    const Range held = problem_.held();
    const auto mine =
        centers_.view().slice(0, std::clamp(count_, held.begin, held.end) - held.begin);
    Nearest nearest(points_.size(), problem_.memory());
    const Meetings meetings{
        problem_.context, points_, searcher_, {.phase = "resuming", .total = 1}};
    if (problem_.partitioned) {
      Matrix<double> share(mine);
      meetings.in_rotation(share, held.begin, nearest);
    } else {
      meetings.with(mine, 0, nearest);
    }
    squares_ = std::move(nearest.squares);
  }

  /// Drawn by weight alone.
  std::span<const double> first_center() {
    const auto trial = draw_trials(make_sampler(), 1, 0);
    std::ranges::copy(trial.row(0), chosen_.begin());
    for_blocks([&](const Block& block) {
      squared_distances(points_, block.items, trial.view(), {},
                        std::span(squares_).subspan(block.items.begin));
    });
    return chosen_;
  }

  std::span<const double> next_center(std::size_t label) {
    const Sampler sampler = make_sampler();
    if (sampler.exhausted()) return chosen_;
    const auto count = 2 + static_cast<std::size_t>(std::log(problem_.clusters));
    const auto trials = draw_trials(sampler, std::min(count, Search::shortlist_width), label);
    const std::size_t best = best_trial(sampler, trials.view());
    std::ranges::copy(trials.row(best), chosen_.begin());
    for_blocks([&](const Block& block) {
      for (std::size_t point = block.items.begin; point < block.items.end; ++point) {
        if ((nearer_[point] >> best & 1) == 0) continue;
        squares_[point] = squared_distance(points_, point, chosen_);
      }
    });
    return chosen_;
  }

  using Gains = std::array<std::int64_t, Search::shortlist_width>;

  void for_blocks(const std::function<void(const Block&)>& work) const {
    problem_.threads().for_each(search_.blocks().size(), [&](std::size_t index, std::size_t) {
      work(search_.blocks()[index]);
    });
  }

  [[nodiscard]] Sampler make_sampler() const {
    return {problem_.context, points_, squares_, problem_.placement.total};
  }

  [[nodiscard]] Matrix<double> draw_trials(const Sampler& sampler, std::size_t count,
                                           std::size_t step) const {
    Matrix<double> trials(count, points_.columns());
    for (const auto& [number, point] : sampler.draw(count, random_, step)) {
      points_.copy(point, trials.row(number));
      problem_.memory().relax();
    }
    // The other ranks add zeros. That turns −0 into 0, so a lone rank must do the same.
    for (double& value : trials.values()) value += 0.0;
    problem_.cluster().allreduce_each(trials.values(), GridSum{});
    return trials;
  }

  /// The trial that takes most mass away. Leaves in nearer_ which trials each point would go to.
  std::size_t best_trial(const Sampler& sampler, MatrixView<const double> trials) {
    search_.set_centers(trials, /*will_move=*/false);
    std::vector<Gains> block_gains(search_.blocks().size());
    for_blocks([&](const Block& block) {
      const auto [first, end] = block.items;
      search_.shortlist(block, std::span(squares_).subspan(first, end - first),
                        std::span(nearer_).subspan(first, end - first));
      Gains gains{};
      for (std::size_t point = first; point < end; ++point) {
        for (unsigned left = std::exchange(nearer_[point], 0); left != 0; left &= left - 1) {
          const auto trial = static_cast<std::size_t>(std::countr_zero(left));
          const double square = squared_distance(points_, point, trials.row(trial));
          if (square >= squares_[point]) continue;
          nearer_[point] |= 1U << trial;
          gains[trial] += sampler.mass(point, squares_[point]) - sampler.mass(point, square);
        }
      }
      block_gains[block.index] = gains;
    });
    std::vector<std::int64_t> gains(trials.rows());
    for (const Gains& part : block_gains) {
      std::ranges::transform(gains, part, gains.begin(), std::plus{});
    }
    problem_.cluster().allreduce_each(std::span(gains), Sum{});
    return static_cast<std::size_t>(std::ranges::max_element(gains) - gains.begin());
  }

  const Problem& problem_;
  const Points& points_;
  Searcher& searcher_;
  Search& search_;
  Random random_;
  Buffer<double> squares_;  // To the nearest center so far.
  Buffer<std::uint16_t> nearer_;
  std::vector<double> chosen_;
  Matrix<double> centers_;
  std::size_t count_ = 0;
};
}  // namespace

Matrix<double> start_greedily(const Problem& problem, const Points& points, Searcher& searcher,
                              const Random& random) {
  return GreedyStart(problem, points, searcher, random).run();
}
}  // namespace whorl::kmeans
