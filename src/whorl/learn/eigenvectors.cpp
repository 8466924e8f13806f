#include "whorl/learn/eigenvectors.hpp"

#include <Eigen/Eigenvalues>

#include "whorl/core/random.hpp"

namespace whorl {
namespace {
using Eigen::Index;

/// Makes a column of `basis` a unit vector at right angles to those before it. Where nothing is
/// left of it, a random one takes its place.
void straighten(Eigen::MatrixXd& basis, Index column, RandomStream& random) {
  const auto before = basis.leftCols(column);
  for (Eigen::VectorXd next = basis.col(column);;) {
    const double length = next.norm();
    for (int pass = 0; pass < 2; ++pass) next -= before * (before.transpose() * next);
    if (next.norm() > 1e-10 * length) {
      basis.col(column) = next.normalized();
      return;
    }
    for (double& part : next) part = random.uniform() - 0.5;
  }
}
}  // namespace

Eigenvectors leading_eigenvectors(std::size_t size, std::size_t count, double tolerance,
                                  const Multiply& multiply) {
  constexpr Index most_products = 40;
  const auto rows = static_cast<Index>(size);
  const Index width = std::min(rows, static_cast<Index>(count));
  Eigen::MatrixXd basis(rows, std::min(rows, most_products * width));
  Eigen::MatrixXd images(rows, basis.cols());
  Eigen::MatrixXd projected = Eigen::MatrixXd::Zero(basis.cols(), basis.cols());
  basis.leftCols(width).setZero();
  RandomStream random(0);
  Eigen::VectorXd values;
  Eigen::MatrixXd vectors;
  for (Index known = 0; known < basis.cols();) {
    const Index more = std::min(width, basis.cols() - known);
    if (known > 0) basis.middleCols(known, more) = images.middleCols(known - width, more);
    for (Index column = known; column < known + more; ++column) straighten(basis, column, random);
    const Matrix<double> product =
        multiply({basis.col(known).data(), static_cast<std::size_t>(more), size});
    std::ranges::copy(product.values(), images.col(known).data());
    projected.block(known, 0, more, known + more) =
        images.middleCols(known, more).transpose() * basis.leftCols(known + more);
    known += more;

    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
        projected.topLeftCorner(known, known));
    values = solver.eigenvalues().tail(width).reverse();
    const Eigen::MatrixXd parts = solver.eigenvectors().rightCols(width).rowwise().reverse();
    vectors = basis.leftCols(known) * parts;
    const double residual = (images.leftCols(known) * parts - vectors * values.asDiagonal()).norm();
    if (residual <= tolerance * solver.eigenvalues().cwiseAbs().maxCoeff()) break;
  }
  Eigenvectors found{std::vector<double>(count), {count, size}};
  for (Index index = 0; index < width; ++index) {
    const auto vector = vectors.col(index);
    const double sign = vector.maxCoeff() < -vector.minCoeff() ? -1 : 1;
    found.values[index] = values[index];
    Eigen::Map<Eigen::VectorXd>(found.vectors.row(index).data(), rows) = sign * vector;
  }
  return found;
}
}  // namespace whorl
