#include "whorl/learn/mds/landmarks.hpp"

#include "whorl/learn/dense.hpp"
#include "whorl/learn/eigenvectors.hpp"

namespace whorl::mds {
Matrix<double> start_by_paths(Context& context, Pairs& pairs, std::size_t dims) {
  constexpr std::size_t most_passes = 300;
  const std::size_t count = std::min(pairs.points, Paths().size());
  const auto landmark = [&](std::size_t index) { return index * (pairs.points - 1) / (count - 1); };
  Paths far;
  far.fill(HUGE_VALF);
  std::vector paths(pairs.points, far);
  for (std::size_t index = 0; index < count; ++index) paths[landmark(index)].at(index) = 0;
  std::size_t passes = 0;
  while (passes < most_passes && pairs.shorten(paths))
    context.report({"starting", "passes", static_cast<double>(++passes)});

  Matrix<double> squares(pairs.points, count);
  for (std::size_t point = 0; point < pairs.points; ++point)
    std::transform(paths[point].begin(), paths[point].begin() + count, squares.row(point).begin(),
                   [](double path) { return path * path; });
  if (!dense(squares.view()).allFinite()) {
    if (passes < most_passes && context.cluster().is_root())
      context.observer().warning(
          "some groups of rows have no distance between them, so where they lie to each other "
          "means nothing");
    return {};
  }
  Matrix<double> among(count, count);
  for (std::size_t index = 0; index < count; ++index)
    std::ranges::copy(squares.row(landmark(index)), among.row(index).begin());
  const Eigen::RowVectorXd means = dense(among.view()).colwise().mean();
  const Dense products =
      -0.5 * (((dense(among.view()).rowwise() - means).colwise() - means.transpose()).array() +
              means.mean());
  auto [values, axes] = leading_eigenvectors(
      count, dims, 1e-9,
      [&](MatrixView<const double> vectors) { return plain(dense(vectors) * products); });
  for (std::size_t dim = 0; dim < dims; ++dim) {
    for (double& part : axes.row(dim))
      part *= values[dim] > 1e-9 * std::abs(values[0]) ? -0.5 / std::sqrt(values[dim]) : 0;
  }
  return plain(dense(axes.view()) * (dense(squares.view()).rowwise() - means).transpose());
}
}  // namespace whorl::mds
