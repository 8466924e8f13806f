#pragma once
#include "whorl/learn/pls/fit.hpp"

namespace whorl::pls {
/// All that is reported of a fit. For one model, the estimates always come in the same order.
class Assessment {
 public:
  explicit Assessment(const Model& model);

  [[nodiscard]] std::vector<Estimate> estimates(const Fit& fit);
  /// Their values alone. It allocates nothing after the first call, and they last until the next.
  [[nodiscard]] std::span<const double> values(const Fit& fit);

 private:
  void add(std::string_view kind, std::string_view lhs, std::string_view rhs, double value);
  void add_all(const Fit& fit);
  void add_loadings(const Fit& fit);
  void add_effects(const Fit& fit);
  void add_regressions(const Fit& fit);
  void add_reliabilities(const Fit& fit);
  void add_validity(const Fit& fit);
  void add_residuals(const Fit& fit);
  [[nodiscard]] double srmr(const Fit& fit, MatrixView<const double> between) const;
  [[nodiscard]] const std::string& name(std::size_t construct) const {
    return model_.constructs[construct].name;
  }

  const Model& model_;
  std::vector<std::string> chain_names_;
  std::vector<Indices> other_columns_;  // Those that each construct doesn't have.
  Matrix<std::uint8_t> longest_chain_;  // From a predictor, in paths, but at most 2.
  Matrix<double> square_;
  std::vector<double> loadings_;
  std::vector<double> within_;
  std::vector<double> values_;
  std::vector<Estimate>* estimates_ = nullptr;
};
}  // namespace whorl::pls
