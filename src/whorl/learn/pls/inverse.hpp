#pragma once
#include <span>
#include <vector>

#include "whorl/core/matrix.hpp"

namespace whorl::pls {
/// The inverse of some variables' correlation matrix, by Gauss-Jordan sweeps. The matrix needn't be
/// positive definite. It allocates only when it grows.
class Inverse {
 public:
  /// Returns false if one of the `picked` variables is a sum of those before it. Such variables
  /// are left out, so regressions still predict right.
  bool invert(MatrixView<const double> correlations, std::span<const std::size_t> picked);

  /// Regression coefficients from the correlations with an outcome, both in the order of `picked`.
  void solve(std::span<const double> correlations, std::span<double> coefficients) const;
  [[nodiscard]] double diagonal(std::size_t place) const { return -cells_[place * (size_ + 1)]; }
  /// Whether the matrix was positive semidefinite.
  [[nodiscard]] bool is_possible() const { return least_pivot_ > -1e-10; }
  /// After a failure: the first variables that were found to depend on each other.
  [[nodiscard]] const std::vector<std::size_t>& dependent() const { return dependent_; }

 private:
  void sweep(std::size_t pivot);

  std::size_t size_ = 0;
  double least_pivot_ = 1;
  std::vector<double> cells_;  // Negated.
  std::vector<std::size_t> dependent_;
};
}  // namespace whorl::pls
