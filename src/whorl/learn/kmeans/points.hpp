#pragma once
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "whorl/core/matrix.hpp"

namespace whorl::kmeans {
/// One point. Its coordinates are the doubles `values[column] * scale`.
template <class T>
struct Point {
  const T* values = nullptr;
  double scale = 1;

  [[nodiscard]] double operator[](std::size_t column) const { return values[column] * scale; }
};

/// A view of one rank's points.
struct Points {
  RealMatrixView matrix;
  std::span<const double> scales;   ///< By row of `matrix`. Empty: all are 1.
  std::span<const double> weights;  ///< By point. Empty: all are 1.
  /// The rows of `matrix` that are the points, if `is_subset`.
  std::span<const std::size_t> subset;
  bool is_subset = false;

  [[nodiscard]] std::size_t size() const { return is_subset ? subset.size() : matrix.rows(); }
  [[nodiscard]] std::size_t columns() const { return matrix.columns(); }
  [[nodiscard]] double weight(std::size_t index) const {
    return weights.empty() ? 1 : weights[index];
  }

  /// Calls `visitor` with a function from an index to a Point<float> or a Point<double>.
  template <class Visitor>
  decltype(auto) visit(const Visitor& visitor) const {  // NOLINT(modernize-use-nodiscard)
    return matrix.visit([&]<class T>(MatrixView<const T> rows) {
      return visitor([rows, scales = scales, subset = subset](std::size_t index) {
        const std::size_t row = subset.empty() ? index : subset[index];
        return Point<T>{rows.row(row).data(), scales.empty() ? 1 : scales[row]};
      });
    });
  }

  void copy(std::size_t index, std::span<double> coordinates) const {
    visit([&](const auto& point_at) {
      const auto point = point_at(index);
      for (std::size_t column = 0; column < columns(); ++column) {
        coordinates[column] = point[column];
      }
    });
  }
};
}  // namespace whorl::kmeans
