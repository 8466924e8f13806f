#include "whorl/learn/kmeans/frame.hpp"

#include <algorithm>
#include <cmath>

#include "whorl/core/random.hpp"

namespace whorl::kmeans {
Frame::Frame(const Points& points, double largest, const Memory& memory)
    : origin(points.columns()) {
  // Coordinates stay below 2^42, so that sums of their squares stay finite.
  if (largest > 0) scale = std::ldexp(1.0, 40 - std::ilogb(largest));
  if (points.size() == 0) return;

  // The mean of the middle half of a sample: near the bulk of the data, whatever its outliers.
  const std::size_t sample_size = points.columns() > 16384 ? 8 : 64;
  const Random random(0);
  Matrix<double> sample(sample_size, points.columns());
  for (std::size_t row = 0; row < sample_size; ++row) {
    points.copy(random.below(points.size(), 0, row), sample.row(row));
    memory.relax();
  }
  std::vector<double> values(sample_size);
  for (std::size_t column = 0; column < points.columns(); ++column) {
    for (std::size_t row = 0; row < sample_size; ++row) values[row] = sample.row(row)[column];
    std::ranges::sort(values);
    for (const double value : std::span(values).subspan(sample_size / 4, sample_size / 2)) {
      origin[column] += value * (2 / static_cast<double>(sample_size));
    }
  }
}
}  // namespace whorl::kmeans
