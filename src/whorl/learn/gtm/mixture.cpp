#include <Eigen/QR>
#include <numbers>

#include "whorl/learn/dense.hpp"
#include "whorl/learn/gtm/posterior.hpp"
#include "whorl/learn/maps/panels.hpp"

namespace whorl::gtm {
Mixture::Mixture(const Context& context, const Model& model)
    : nodes(model.nodes.size()),
      sharpness(static_cast<float>(-0.5 / model.variance)),
      places(2, round_up(nodes, maps::panel_width)),
      constant(static_cast<double>(model.centers.columns()) / 2 *
                   std::log(-sharpness / std::numbers::pi) -
               std::log(nodes)) {
  for (std::size_t node = 0; node < nodes; ++node) {
    places.row(0)[node] = static_cast<float>(model.nodes.point(node)[0]);
    places.row(1)[node] = static_cast<float>(model.nodes.point(node)[1]);
  }
  const auto as_panels = [](const auto& points) {
    return maps::panels_of<float>(Matrix<float>(plain(points).view()).view());
  };
  const auto weights = dense(model.weights.view());
  if (context.gpu() != nullptr || 2 * weights.cols() < 3 * weights.rows()) {
    panels = as_panels(dense(model.centers.view()));
    return;
  }
  const Eigen::HouseholderQR<Eigen::MatrixXd> factors(weights.transpose());
  const Eigen::MatrixXd directions =
      factors.householderQ() * Eigen::MatrixXd::Identity(weights.cols(), weights.rows());
  panels = as_panels(dense(model.centers.view()) * directions);
  axis_panels = as_panels(directions.transpose());
  axes = {model.weights.rows(), round_up(model.weights.columns(), maps::panel_width)};
  for (Eigen::Index axis = 0; axis < directions.cols(); ++axis)
    std::ranges::copy(directions.col(axis), axes.row(axis).begin());
}
}  // namespace whorl::gtm
