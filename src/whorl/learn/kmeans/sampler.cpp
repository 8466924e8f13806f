#include "whorl/learn/kmeans/sampler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace whorl::kmeans {
namespace {
constexpr std::size_t run_length = 256;
constexpr std::size_t task_length = 32 * run_length;
}  // namespace

Sampler::Sampler(Context& context, const Points& points, std::span<const double> squares,
                 std::size_t total_points)
    : points_(points),
      squares_(squares),
      memory_(context.memory()),
      run_ends_(divide_up(squares.size(), run_length)) {
  std::vector<double> peaks(divide_up(squares.size(), task_length) + 1);
  context.threads().for_ranges(squares.size(), task_length, [&](Range range, std::size_t) {
    double peak = 0;
    for (std::size_t point = range.begin; point < range.end; ++point) {
      peak = std::max(peak, points.weight(point) * squares[point]);
    }
    peaks[range.begin / task_length] = peak;
  });
  const double peak = context.cluster().allreduce(std::ranges::max(peaks), Max{});
  if (peak < 0x1p-900) return;
  scale_ = std::ldexp(1.0, 61 - static_cast<int>(std::bit_width(total_points)) - std::ilogb(peak));

  context.threads().for_ranges(squares.size(), task_length, [&](Range range, std::size_t) {
    for (std::size_t start = range.begin; start < range.end; start += run_length) {
      std::int64_t sum = 0;
      for (std::size_t point = start; point < std::min(range.end, start + run_length); ++point) {
        sum += mass(point, squares[point]);
      }
      run_ends_[start / run_length] = static_cast<std::size_t>(sum);
    }
  });
  std::partial_sum(run_ends_.begin(), run_ends_.end(), run_ends_.begin());
  ranks_ = context.cluster().place(run_ends_.empty() ? 0 : run_ends_.back());
}

std::vector<Sampler::Draw> Sampler::draw(std::size_t count, const Random& random,
                                         std::uint64_t step) const {
  std::vector<Draw> draws;
  for (std::size_t number = 0; number < count; ++number) {
    const std::size_t target = random.below(ranks_.total, step, number);
    if (target < ranks_.first) continue;
    const auto run = std::ranges::upper_bound(run_ends_, target - ranks_.first);
    if (run == run_ends_.end()) continue;
    std::size_t point = static_cast<std::size_t>(run - run_ends_.begin()) * run_length;
    std::size_t passed = ranks_.first + (point == 0 ? 0 : *(run - 1));
    while ((passed += static_cast<std::size_t>(mass(point, squares_[point]))) <= target) ++point;
    draws.push_back({number, point});
    memory_.relax();
  }
  return draws;
}
}  // namespace whorl::kmeans
