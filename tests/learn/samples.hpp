#pragma once
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "whorl/learn/kmeans/kmeans.hpp"

namespace whorl::test {
enum class Shape : std::uint8_t {
  blobs,
  noise,
  lattice,      ///< Small integers: many equal rows and exact ties.
  far_offset,   ///< A spread of 1 at 10^12.
  outliers,     ///< A few rows 10^15 times as large as the rest.
  two_islands,  ///< Too far apart for float32 or 16 bits to see inside either.
  uneven,       ///< Columns of very different sizes.
  tiny,
  huge,
};
constexpr int shape_count = 9;

inline Matrix<double> make_points(Shape shape, std::size_t rows, std::size_t columns,
                                  std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal;
  Matrix<double> means(12, columns);
  for (double& value : means.values()) value = shape == Shape::noise ? 0 : 4 * normal(random);
  Matrix<double> points(rows, columns);
  for (std::size_t row = 0; row < rows; ++row) {
    const auto mean = means.row(random() % means.rows());
    for (std::size_t column = 0; column < columns; ++column) {
      double value = mean[column] + normal(random);
      if (shape == Shape::lattice) value = column < 4 ? static_cast<double>(random() % 4) : 1;
      if (shape == Shape::far_offset) value += 1e12;
      if (shape == Shape::outliers && row % 97 == 5) value *= 1e15;
      if (shape == Shape::two_islands) value += row % 2 == 0 ? 3e7 : -3e7;
      if (shape == Shape::uneven) value *= std::pow(10, 6 - static_cast<int>(column % 13));
      if (shape == Shape::tiny) value *= 1e-90;
      if (shape == Shape::huge) value *= 1e90;
      points.row(row)[column] = value;
    }
  }
  return points;
}

inline Matrix<double> matrix_of(const std::vector<std::vector<double>>& rows) {
  Matrix<double> matrix(rows.size(), rows.front().size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::ranges::copy(rows[row], matrix.row(row).begin());
  }
  return matrix;
}

template <class T>
std::vector<T> values_of(const Matrix<T>& matrix) {
  return {matrix.values().begin(), matrix.values().end()};
}

template <class T>
std::vector<T> values_of(const Buffer<T>& buffer) {
  return {buffer.begin(), buffer.end()};
}

/// Fits in this process alone, whether or not mpirun started it.
inline kmeans::Result fit_alone(RealMatrixView points, const kmeans::Options& options,
                                std::span<const double> weights = {},
                                const Resources& resources = {.threads = 1}) {
  Cluster alone;
  Context context(alone, resources);
  return kmeans::fit(context, points, options, weights);
}

/// Everything in a result, gathered from all ranks, for comparing bit by bit.
inline Bytes bytes_of(Cluster& cluster, const kmeans::Result& result) {
  const auto centers = values_of(result.centers);
  ByteWriter writer;
  writer.write(result.partitioned ? cluster.concatenate(centers) : centers);
  writer.write(cluster.concatenate(values_of(result.labels)));
  writer.write(cluster.concatenate(values_of(result.distances)));
  writer.write(result.inertia);
  writer.write(result.iterations);
  writer.write(result.movements);
  return writer.take();
}

inline Bytes bytes_of(const kmeans::Result& result) {
  Cluster alone;
  return bytes_of(alone, result);
}
}  // namespace whorl::test
