#include "whorl/learn/kmeans/spatial_order.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace whorl::kmeans {
namespace {
struct Cut {
  std::size_t column = 0;
  float value = 0;
};

/// At a sample's median, in the column where the sample is widest.
Cut choose_cut(const Matrix<float>& by_column, std::span<const std::uint16_t> part) {
  std::array<float, 9> sample{};
  const auto take_sample = [&](std::size_t column) {
    for (std::size_t place = 0; place < sample.size(); ++place) {
      sample[place] = by_column.row(column)[part[place * (part.size() / sample.size())]];
    }
  };
  std::pair<float, std::size_t> widest{-1, 0};
  for (std::size_t column = 0; column < by_column.rows(); ++column) {
    take_sample(column);
    const auto [least, most] = std::ranges::minmax(sample);
    widest = std::max(widest, {most - least, column});
  }
  take_sample(widest.second);
  std::ranges::sort(sample);
  return {widest.second, sample[sample.size() / 2]};
}

/// Returns how many points are now in front. It has no branch, as none could be predicted.
std::size_t move_lower_to_front(std::span<const float> values, float cut,
                                std::span<std::uint16_t> part) {
  std::size_t front = 0;
  for (std::uint16_t& item : part) {
    const bool is_lower = values[item] < cut;
    std::swap(item, part[front]);
    front += is_lower ? 1 : 0;
  }
  return front;
}
}  // namespace

void find_spatial_order(const Points& points, Range range, const Frame& frame,
                        std::span<std::uint16_t> order) {
  constexpr std::size_t leaf_points = 32;
  Matrix<float> by_column(points.columns(), range.size());
  points.visit([&](const auto& point_at) {
    for (std::size_t item = 0; item < range.size(); ++item) {
      const auto point = point_at(range.begin + item);
      for (std::size_t column = 0; column < by_column.rows(); ++column) {
        by_column.row(column)[item] =
            static_cast<float>((point[column] - frame.origin[column]) * frame.scale);
      }
    }
  });
  std::iota(order.begin(), order.end(), 0);
  for (std::vector parts{order}; !parts.empty();) {
    const auto part = parts.back();
    parts.pop_back();
    if (part.size() <= leaf_points) continue;
    const auto [column, value] = choose_cut(by_column, part);
    std::size_t front = move_lower_to_front(by_column.row(column), value, part);
    // Equal values can leave one side almost empty, which would take quadratic time.
    front = std::clamp(front, part.size() / 8, part.size() - part.size() / 8);
    parts.insert(parts.end(), {part.first(front), part.subspan(front)});
  }
}
}  // namespace whorl::kmeans
