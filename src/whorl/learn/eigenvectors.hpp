#pragma once
#include <functional>
#include <vector>

#include "whorl/core/matrix.hpp"

namespace whorl {
struct Eigenvectors {
  std::vector<double> values;  ///< Falling.
  Matrix<double> vectors;      ///< A row for each, of length 1, whose largest entry is positive.
};

/// Gives a symmetric matrix times each row of its argument.
using Multiply = std::function<Matrix<double>(MatrixView<const double>)>;

/// The `count` highest of a symmetric matrix of `size` rows, by the block Lanczos method. It stops
/// when the residuals are `tolerance` times the largest value, or after 40 products. Those beyond
/// `size` are zeros.
[[nodiscard]] Eigenvectors leading_eigenvectors(std::size_t size, std::size_t count,
                                                double tolerance, const Multiply& multiply);
}  // namespace whorl
