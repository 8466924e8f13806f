#include "whorl/learn/principal_plane.hpp"

#include <cmath>
#include <numeric>

#include "whorl/core/random.hpp"

namespace whorl {
namespace {
double dot(std::span<const double> one, std::span<const double> other) {
  return std::transform_reduce(one.begin(), one.end(), other.begin(), 0.0);
}

void add_multiple(std::span<double> sum, double factor, std::span<const double> term) {
  for (std::size_t index = 0; index < sum.size(); ++index) sum[index] += factor * term[index];
}

/// By power iteration. All zeros if the rows are.
std::vector<double> leading_axis(MatrixView<const double> rows) {
  constexpr int rounds = 50;
  std::vector<double> axis(rows.columns());
  for (std::size_t column = 0; column < axis.size(); ++column)
    axis[column] = Random(0).uniform(0, column) - 0.5;
  for (int round = 0; round < rounds; ++round) {
    std::vector<double> next(axis.size());
    for (std::size_t row = 0; row < rows.rows(); ++row)
      add_multiple(next, dot(rows.row(row), axis), rows.row(row));
    const double length = std::sqrt(dot(next, next));
    std::ranges::transform(next, axis.begin(),
                           [&](double part) { return length > 1e-20 ? part / length : 0; });
  }
  return axis;
}
}  // namespace

PrincipalPlane::PrincipalPlane(MatrixView<double> sample) : mean_(sample.columns()) {
  const std::size_t rows = sample.rows();
  for (std::size_t row = 0; row < rows; ++row)
    add_multiple(mean_, 1 / static_cast<double>(rows), sample.row(row));
  for (std::size_t row = 0; row < rows; ++row) add_multiple(sample.row(row), -1, mean_);
  const double size = std::sqrt(dot(sample.values(), sample.values()));
  for (double& value : sample.values()) value = size > 0 ? value / size : 0;

  while (axes_.size() < 2) {
    const auto& axis = axes_.emplace_back(leading_axis(sample));
    double& share = variance_shares_.emplace_back(0);
    for (std::size_t row = 0; row < rows; ++row) {
      const double along = dot(sample.row(row), axis);
      share += along * along;
      add_multiple(sample.row(row), -along, axis);
    }
  }
}

std::array<double, 2> PrincipalPlane::project(std::span<const double> point) const {
  std::vector<double> centered(point.begin(), point.end());
  add_multiple(centered, -1, mean_);
  return {dot(centered, axes_[0]), dot(centered, axes_[1])};
}
}  // namespace whorl
