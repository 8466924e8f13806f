#pragma once
#include "whorl/core/matrix.hpp"

namespace whorl::maps {
inline constexpr std::size_t panel_width = 16;
/// Kernels are quickest with a multiple of this.
inline constexpr std::size_t rows_at_once = 8;

/// A panel has `panel_width` points: all their first values, then all their second, and so on. The
/// last is padded with zeros.
template <class Real>
[[nodiscard]] Matrix<Real> panels_of(MatrixView<const Real> points, const Memory& memory = {}) {
  Matrix<Real> panels(divide_up(points.rows(), panel_width), points.columns() * panel_width,
                      memory);
  for (std::size_t point = 0; point < points.rows(); ++point) {
    for (std::size_t column = 0; column < points.columns(); ++column)
      panels.row(point / panel_width)[column * panel_width + point % panel_width] =
          points.row(point)[column];
  }
  return panels;
}

/// From each of the `rows` to each point of the `panels`, into a row of `out`. They are sums of
/// squared differences, so nothing cancels.
void measure(MatrixView<const float> rows, MatrixView<const float> panels, MatrixView<float> out,
             bool is_squared = false);
void measure(MatrixView<const double> rows, MatrixView<const double> panels, MatrixView<double> out,
             bool is_squared = false);
}  // namespace whorl::maps
