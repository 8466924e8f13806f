#include "whorl/learn/kmeans/distance.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/learn/kmeans/distance_cpu.cpp"
#include <hwy/foreach_target.h>

#include "whorl/learn/kmeans/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::kmeans::HWY_NAMESPACE {
// Column c goes to running sum c mod 16, whatever the width of a vector, and nothing is fused.
constexpr std::size_t logical_lanes = 16;

template <class T>
HWY_INLINE double whole_vectors(Point<T> point, const double* center, std::size_t columns) {
  const Doubles tag;
  constexpr std::size_t vectors = logical_lanes / double_lanes;
  hn::Vec<Doubles> sums[vectors];
  for (auto& sum : sums) sum = hn::Zero(tag);
  for (std::size_t start = 0; start < columns; start += logical_lanes) {
    for (std::size_t part = 0; part < vectors; ++part) {
      const std::size_t column = start + part * double_lanes;
      const auto gap = hn::Sub(load(tag, point, column), hn::LoadU(tag, center + column));
      sums[part] = hn::Add(sums[part], hn::Mul(gap, gap));
    }
  }
  for (std::size_t half = vectors / 2; half > 0; half /= 2) {
    for (std::size_t part = 0; part < half; ++part) {
      sums[part] = hn::Add(sums[part], sums[part + half]);
    }
  }
  std::array<double, double_lanes> lanes{};
  hn::StoreU(sums[0], tag, lanes.data());
  for (std::size_t half = double_lanes / 2; half > 0; half /= 2) {
    for (std::size_t lane = 0; lane < half; ++lane) lanes[lane] += lanes[lane + half];
  }
  return lanes[0];
}

template <class T>
HWY_INLINE double between(Point<T> point, std::span<const double> center) {
  std::size_t column = center.size() / logical_lanes * logical_lanes;
  double sum = column == 0 ? 0 : whole_vectors(point, center.data(), column);
  for (; column < center.size(); ++column) {
    const double gap = point[column] - center[column];
    sum += gap * gap;
  }
  return sum;
}

double squared_distance(const Points& points, std::size_t index, std::span<const double> center) {
  return points.visit([&](const auto& point_at)
                          HWY_ATTR { return between(point_at(index), center); });
}

void squared_distances(const Points& points, Range range, MatrixView<const double> centers,
                       std::span<const std::int32_t> labels, std::span<double> squares) {
  points.visit([&](const auto& point_at) HWY_ATTR {
    for (std::size_t item = 0; item < range.size(); ++item) {
      const auto label = static_cast<std::size_t>(labels.empty() ? 0 : labels[item]);
      squares[item] = between(point_at(range.begin + item), centers.row(label));
    }
  });
}
}  // namespace whorl::kmeans::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::kmeans {
HWY_EXPORT(squared_distance);
double squared_distance(const Points& points, std::size_t index, std::span<const double> center) {
  return HWY_DYNAMIC_DISPATCH(squared_distance)(points, index, center);
}

HWY_EXPORT(squared_distances);
void squared_distances(const Points& points, Range range, MatrixView<const double> centers,
                       std::span<const std::int32_t> labels, std::span<double> squares) {
  HWY_DYNAMIC_DISPATCH(squared_distances)(points, range, centers, labels, squares);
}
}  // namespace whorl::kmeans
#endif
