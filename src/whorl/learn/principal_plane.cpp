#include "whorl/learn/principal_plane.hpp"

#include <Eigen/Eigenvalues>
#include <cmath>

#include "whorl/core/random.hpp"

namespace whorl {
namespace {
using Rows = Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;
using Vector = Eigen::VectorXd;

Eigen::Map<const Vector> as_vector(std::span<const double> values) {
  return {values.data(), std::ssize(values)};
}

/// By Lanczos' method, which is exact up to `most_steps` columns. The rows' squares sum to at
/// most 1.
Vector leading_axis(const Rows& rows, std::uint64_t seed) {
  constexpr Eigen::Index most_steps = 64;
  Eigen::MatrixXd basis(rows.cols(), std::min({most_steps, rows.cols(), rows.rows() + 1}));
  Vector diagonal(basis.cols());
  Vector lengths(basis.cols());
  Vector next(rows.cols());
  for (std::size_t column = 0; double& part : next) part = Random(seed).uniform(0, column++) - 0.5;
  Eigen::Index steps = 0;
  for (; steps < basis.cols() && next.norm() > 1e-14; ++steps) {
    lengths[steps] = next.norm();
    basis.col(steps) = next / lengths[steps];
    next = rows.transpose() * (rows * basis.col(steps));
    diagonal[steps] = next.dot(basis.col(steps));
    const auto known = basis.leftCols(steps + 1);
    for (int pass = 0; pass < 2; ++pass) next -= known * (known.transpose() * next);
  }
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(diagonal.head(steps), lengths.segment(1, steps - 1));
  return basis.leftCols(steps) * solver.eigenvectors().col(steps - 1);
}
}  // namespace

PrincipalPlane::PrincipalPlane(MatrixView<double> sample) {
  Rows rows(sample.data(), static_cast<Eigen::Index>(sample.rows()),
            static_cast<Eigen::Index>(sample.columns()));
  const Vector mean = rows.colwise().mean();
  mean_.assign(mean.begin(), mean.end());
  rows.rowwise() -= mean.transpose();
  if (const double size = rows.norm(); size > 0) rows /= size;

  while (axes_.size() < 2) {
    const Vector axis = leading_axis(rows, axes_.size());
    const Vector along = rows * axis;
    // Where the rows have no extent, any axis is as good, and would only show the first one again.
    const double length = along.squaredNorm() > 1e-20 ? 1 : 0;
    for (auto& kept = axes_.emplace_back(); const double part : axis) kept.push_back(length * part);
    variance_shares_.push_back(along.squaredNorm());
    rows.noalias() -= along * axis.transpose();
  }
}

std::array<double, 2> PrincipalPlane::project(std::span<const double> point) const {
  const Vector centered = as_vector(point) - as_vector(mean_);
  return {centered.dot(as_vector(axes_[0])), centered.dot(as_vector(axes_[1]))};
}
}  // namespace whorl
