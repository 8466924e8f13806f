#pragma once
#include <optional>

#include "whorl/learn/pls/inverse.hpp"
#include "whorl/learn/pls/model.hpp"
#include "whorl/learn/pls/moments.hpp"
#include "whorl/learn/pls/pls.hpp"

namespace whorl::pls {
/// Why a sample can't be fitted.
struct Fault {
  /// Checkpoints store these numbers.
  enum class Kind : std::uint8_t {
    none,
    constant,  ///< Its subject is a variable. That of the others is a construct.
    collinear_block,
    collinear_predictors,
    no_score,
    unreliable,
    no_convergence,
  };
  Kind kind = Kind::none;
  std::size_t subject = 0;

  explicit operator bool() const { return kind != Kind::none; }
  auto operator<=>(const Fault&) const = default;
  /// Such as "'x1' is constant".
  [[nodiscard]] std::string in_short(const Model& model) const;
};

/// The estimation of one sample after another. After the first, it allocates nothing.
class Fit {
 public:
  Fit(const Model& model, const Options& options, const Layout& layout);

  /// The caller fills them.
  [[nodiscard]] Moments& moments() { return moments_; }
  [[nodiscard]] const Moments& moments() const { return moments_; }

  /// The stages before the products of scores are needed.
  [[nodiscard]] Fault estimate_scores();
  /// Sets the weights that give, from a spread-out row, each factor of each product.
  void write_forms(Lane<double> forms) const;
  /// All stages, and the paths.
  [[nodiscard]] Fault estimate();
  /// The last fault in full.
  [[nodiscard]] std::string explain(Fault fault) const;

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] int iterations() const { return iterations_; }
  [[nodiscard]] double last_change() const { return change_; }
  [[nodiscard]] double deviation(std::size_t variable) const { return deviations_[variable]; }
  [[nodiscard]] MatrixView<const double> variable_correlations() const {
    return correlations_.view();
  }

  [[nodiscard]] std::span<const double> weights(std::size_t construct) const;
  /// Calls visit(column, weight), for standardized columns. A column may come twice.
  template <class Visit>
  void for_columns(std::size_t construct, const Visit& visit, double scale = 1) const {
    const Construct& own = model_.constructs[construct];
    for (std::size_t at = 0; at < own.items.size(); ++at) {
      const double weight = scale * weights(construct)[at];
      own.kind == Construct::Kind::higher_order ? for_columns(own.parts[at], visit, weight)
                                                : visit(own.items[at], weight);
    }
  }
  /// The correlation of a construct's score with a variable.
  [[nodiscard]] double cross_loading(std::size_t construct, std::size_t variable) const {
    return with_variables_.row(construct)[variable];
  }
  /// These and all below are corrected under Options::consistent.
  [[nodiscard]] double loading(std::size_t construct, std::size_t item) const;
  [[nodiscard]] double rho_a(std::size_t construct) const { return rho_a_[construct]; }
  /// What the correction divides by: √rho_a, or 1.
  [[nodiscard]] double attenuation(std::size_t construct) const;
  [[nodiscard]] MatrixView<const double> construct_correlations() const { return inner_.view(); }
  /// Standardized, with a row for each outcome.
  [[nodiscard]] MatrixView<const double> paths() const { return paths_.view(); }
  [[nodiscard]] double r2(std::size_t outcome) const;
  [[nodiscard]] double vif(std::size_t outcome, std::size_t predictor) const {
    return vifs_.row(outcome)[predictor];
  }
  [[nodiscard]] double indicator_vif(std::size_t construct, std::size_t item) const {
    return blocks_[construct].diagonal(item);
  }

 private:
  [[nodiscard]] std::span<double> own_weights(std::size_t construct);
  Fault standardize(Range variables);
  void adopt_scores(const Construct& whole);
  Fault iterate(const Stage& stage);
  Fault update(const Stage& stage, std::size_t construct);
  Fault normalize(std::size_t construct);
  void project(std::size_t construct);
  void correlate(std::size_t construct, std::size_t other);
  Fault regress(std::size_t outcome, const Indices& predictors);
  Fault estimate_paths();

  const Model& model_;
  const Options& options_;
  std::size_t width_;
  Moments moments_;
  std::vector<std::optional<std::size_t>> dominant_;  // A variable for each construct.
  std::vector<double> deviations_;
  Matrix<double> correlations_;
  std::vector<double> weights_;
  Matrix<double> with_variables_;
  Matrix<double> inner_;
  Matrix<double> paths_;
  Matrix<double> vifs_;
  std::vector<double> rho_a_;
  std::vector<Inverse> blocks_;
  Inverse predictors_;
  std::vector<double> given_;
  std::vector<double> solved_;
  std::vector<double> before_;
  int iterations_ = 0;
  double change_ = 0;
};
}  // namespace whorl::pls
