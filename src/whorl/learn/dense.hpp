#pragma once
#include <Eigen/Core>

#include "whorl/core/matrix.hpp"

/// Between the engine's matrices and Eigen's.
namespace whorl {
using Dense = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline Eigen::Map<const Dense> dense(MatrixView<const double> values) {
  return {values.data(), static_cast<Eigen::Index>(values.rows()),
          static_cast<Eigen::Index>(values.columns())};
}

inline Matrix<double> plain(const Dense& values) {
  return Matrix<double>(MatrixView(values.data(), static_cast<std::size_t>(values.rows()),
                                   static_cast<std::size_t>(values.cols())));
}
}  // namespace whorl
