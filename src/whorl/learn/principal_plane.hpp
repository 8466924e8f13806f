#pragma once
#include <array>
#include <vector>

#include "whorl/core/matrix.hpp"

namespace whorl {
/// The plane of a sample's two leading principal components.
class PrincipalPlane {
 public:
  /// Overwrites `sample`, which needs a row.
  explicit PrincipalPlane(MatrixView<double> sample);

  [[nodiscard]] std::array<double, 2> project(std::span<const double> point) const;
  /// Of the sample's variance, along each axis.
  [[nodiscard]] const std::vector<double>& variance_shares() const { return variance_shares_; }

 private:
  std::vector<double> mean_;
  std::vector<std::vector<double>> axes_;
  std::vector<double> variance_shares_;
};
}  // namespace whorl
