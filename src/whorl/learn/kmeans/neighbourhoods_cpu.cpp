#include "whorl/learn/kmeans/neighbourhoods.hpp"

#include <algorithm>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/learn/kmeans/neighbourhoods_cpu.cpp"
#include <hwy/foreach_target.h>

#include "whorl/learn/kmeans/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::kmeans::HWY_NAMESPACE {
double project(std::span<const double> center, std::span<const double> direction) {
  const Doubles tag;
  auto sum = hn::Zero(tag);
  for (std::size_t column = 0; column < center.size(); column += double_lanes) {
    sum = hn::MulAdd(load_some(tag, center.subspan(column)),
                     load_some(tag, direction.subspan(column)), sum);
  }
  return hn::GetLane(hn::SumOfLanes(tag, sum));
}

/// Two-means with fixed sizes: moves to the front the `front` members that lie lowest along the
/// line between the two parts' means.
void bisect(MatrixView<const double> centers, const Frame& frame, std::span<std::size_t> members,
            std::size_t front) {
  constexpr int rounds = 4;
  std::vector<double> direction(centers.columns());
  std::vector<std::pair<double, std::size_t>> positions(members.size());
  for (int round = 0; round < rounds; ++round) {
    std::ranges::fill(direction, 0);
    for (std::size_t place = 0; place < members.size(); ++place) {
      const double share = place < front ? -1.0 / static_cast<double>(front)
                                         : 1.0 / static_cast<double>(members.size() - front);
      const auto center = centers.row(members[place]);
      for (std::size_t column = 0; column < center.size(); ++column) {
        direction[column] += share * (center[column] - frame.origin[column]);
      }
    }
    for (std::size_t place = 0; place < members.size(); ++place) {
      positions[place] = {project(centers.row(members[place]), direction), members[place]};
    }
    std::ranges::nth_element(positions, positions.begin() + static_cast<std::ptrdiff_t>(front));
    std::ranges::transform(positions, members.begin(), [](auto pair) { return pair.second; });
  }
}
}  // namespace whorl::kmeans::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::kmeans {
HWY_EXPORT(bisect);

void sort_into_neighbourhoods(const Threads& threads, MatrixView<const double> centers,
                              const Frame& frame, std::size_t run_length,
                              std::span<std::size_t> order) {
  const auto front_of = [&](std::span<std::size_t> part) {
    return divide_up(part.size(), run_length) / 2 * run_length;
  };
  const auto is_one_run = [&](std::span<std::size_t> part) { return part.size() <= run_length; };
  for (std::vector parts{order}; std::erase_if(parts, is_one_run), !parts.empty();) {
    threads.for_each(parts.size(), [&](std::size_t index, std::size_t) {
      HWY_DYNAMIC_DISPATCH(bisect)(centers, frame, parts[index], front_of(parts[index]));
    });
    for (const auto part : std::exchange(parts, {})) {
      parts.push_back(part.first(front_of(part)));
      parts.push_back(part.subspan(front_of(part)));
    }
  }
}
}  // namespace whorl::kmeans
#endif
