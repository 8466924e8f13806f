#include "whorl/learn/pls/inverse.hpp"

#include <cmath>

namespace whorl::pls {
bool Inverse::invert(MatrixView<const double> correlations, std::span<const std::size_t> picked) {
  size_ = picked.size();
  cells_.resize(size_ * size_);
  dependent_.clear();
  least_pivot_ = 1;
  const MatrixView cells(cells_.data(), size_, size_);
  for (std::size_t row = 0; row < size_; ++row) {
    for (std::size_t column = 0; column < size_; ++column) {
      cells.row(row)[column] = correlations.row(picked[row])[picked[column]];
    }
  }
  for (std::size_t pivot = 0; pivot < size_; ++pivot) {
    least_pivot_ = std::min(least_pivot_, cells.row(pivot)[pivot]);
    if (std::abs(cells.row(pivot)[pivot]) > 1e-10) {
      sweep(pivot);
      continue;
    }
    const bool is_first = dependent_.empty();
    for (std::size_t other = 0; other < size_; ++other) {
      // Left of the pivot stand its coefficients on the earlier variables.
      const bool is_involved =
          other == pivot || (other < pivot && std::abs(cells.row(pivot)[other]) > 1e-5);
      if (is_first && is_involved) dependent_.push_back(picked[other]);
      cells.row(pivot)[other] = cells.row(other)[pivot] = 0;
    }
  }
  return dependent_.empty();
}

void Inverse::sweep(std::size_t pivot) {
  double* const own = &cells_[pivot * size_];
  const double scale = 1 / own[pivot];
  for (std::size_t row = 0; row < size_; ++row) {
    if (row == pivot) continue;
    double* const other = &cells_[row * size_];
    const double factor = other[pivot] * scale;
    for (std::size_t column = 0; column < size_; ++column) other[column] -= factor * own[column];
    other[pivot] = factor;
  }
  for (std::size_t column = 0; column < size_; ++column) own[column] *= scale;
  own[pivot] = -scale;
}

void Inverse::solve(std::span<const double> correlations, std::span<double> coefficients) const {
  for (std::size_t row = 0; row < size_; ++row) {
    double sum = 0;
    for (std::size_t at = 0; at < size_; ++at) sum -= cells_[row * size_ + at] * correlations[at];
    coefficients[row] = sum;
  }
}
}  // namespace whorl::pls
