#include "whorl/learn/principal_plane.hpp"

#include <Eigen/Core>

#include "whorl/learn/eigenvectors.hpp"

namespace whorl {
namespace {
using Rows = Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;
using Vector = Eigen::VectorXd;

Eigen::Map<const Vector> as_vector(std::span<const double> values) {
  return {values.data(), std::ssize(values)};
}
}  // namespace

PrincipalPlane::PrincipalPlane(MatrixView<double> sample) {
  Rows rows(sample.data(), static_cast<Eigen::Index>(sample.rows()),
            static_cast<Eigen::Index>(sample.columns()));
  const Vector mean = rows.colwise().mean();
  mean_.assign(mean.begin(), mean.end());
  rows.rowwise() -= mean.transpose();
  if (const double size = rows.norm(); size > 0) rows /= size;

  const auto found =
      leading_eigenvectors(sample.columns(), 2, 1e-8, [&](MatrixView<const double> vectors) {
        Matrix<double> images(vectors.rows(), vectors.columns());
        for (std::size_t index = 0; index < vectors.rows(); ++index)
          Eigen::Map<Vector>(images.row(index).data(), rows.cols()) =
              rows.transpose() * (rows * as_vector(vectors.row(index)));
        return images;
      });
  for (const double share : found.values) {
    // Where the rows have no extent, any axis is as good, and would only show rounding.
    const double length = share > 1e-15 ? 1 : 0;
    const std::span axis = found.vectors.row(axes_.size());
    for (auto& kept = axes_.emplace_back(); const double part : axis) kept.push_back(length * part);
    variance_shares_.push_back(length * share);
  }
}

std::array<double, 2> PrincipalPlane::project(std::span<const double> point) const {
  const Vector centered = as_vector(point) - as_vector(mean_);
  return {centered.dot(as_vector(axes_[0])), centered.dot(as_vector(axes_[1]))};
}
}  // namespace whorl
