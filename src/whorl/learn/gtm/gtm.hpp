#pragma once
#include <array>
#include <string_view>

#include "whorl/learn/maps/frame.hpp"
#include "whorl/runtime/context.hpp"

/// Generative topographic mapping. See docs/gtm.md.
namespace whorl::gtm {
/// How many points stand along each axis of the square from −1 to 1.
struct Grid {
  /// From "20x20" or "20". Throws UsageError, which names the `setting`.
  [[nodiscard]] static Grid from(std::string_view text, std::string_view setting);
  [[nodiscard]] std::size_t size() const { return across * up; }
  [[nodiscard]] std::array<double, 2> point(std::size_t index) const;

  std::size_t across = 0;
  std::size_t up = 0;
};
inline constexpr std::size_t max_nodes = 65'536;
inline constexpr std::size_t max_bases = 1024;

struct Options {
  Grid nodes{20, 20};
  Grid bases{4, 4};
  double width = 0.3;  ///< A basis function's variance, in squares of their spacing.
  double lambda = 0.1;
  std::size_t max_iterations = 200;
  double tolerance = 1e-6;  ///< For the objective's gain.
  std::size_t sample = 0;   ///< Fits so many rows. 0: all.
  std::uint64_t seed = 0;
};
/// Throws UsageError.
void check(const Options& options);

/// An even mixture of round Gaussians, one for each node.
struct Model {
  /// Throws InputError unless the parts fit each other, and rows of so many `columns`.
  void check(std::size_t columns) const;

  Grid nodes;
  maps::Frame frame;
  Matrix<double> centers;  ///< Framed, like the variance.
  double variance = 0;
  Matrix<double> weights;  ///< A row for each basis function. Each center is a mix of these.
};

struct Projection {
  Matrix<double> means;  ///< Of each row's posterior over the nodes.
  Matrix<double> modes;
  Buffer<double> log_likelihoods;  ///< In the data's units.
};

struct Result {
  Model model;
  Projection rows;            ///< This rank's.
  double log_likelihood = 0;  ///< The mean over all rows.
  std::size_t iterations = 0;
  bool converged = false;
  /// After each iteration: the fitted rows' mean log-likelihood, less their share of the penalty.
  std::vector<double> trace;
};

/// Collective. Each rank passes a run of the rows. Throws InputError for unfit ones.
[[nodiscard]] Result fit(Context& context, RealMatrixView rows, const Options& options);

/// Each row's part depends on no other. Not collective.
[[nodiscard]] Projection project(const Context& context, const Model& model, RealMatrixView rows);
}  // namespace whorl::gtm
