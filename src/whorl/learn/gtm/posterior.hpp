#pragma once
#include "whorl/learn/gtm/gtm.hpp"

namespace whorl::gtm {
/// Sums round within so many rows, whose edges depend on the data alone.
inline constexpr std::size_t block_rows = 256;
/// A node whose log-probability is so far below a row's best gets none of it, as a float
/// would lose its share anyway.
inline constexpr float negligible = -17;

/// A model as kernels see it. Nodes are padded to whole panels.
struct Mixture {
  Mixture(const Context& context, const Model& model);
  [[nodiscard]] std::size_t padded_nodes() const { return places.columns(); }

  std::size_t nodes;
  float sharpness;  ///< −1 / (2 × the variance)
  /// The centers span only as many dimensions as there are basis functions. Where rows have many
  /// more, the CPU measures along these axes, and adds each row's distance to them once.
  Matrix<float> axes;  ///< Padded to whole panels.
  Matrix<float> axis_panels;
  Matrix<float> panels;  ///< Of the centers, along the axes if there are any.
  Matrix<float> places;  ///< The nodes' first coordinates, and their second.
  double constant;       ///< The part of a framed row's log-likelihood that all have.
};

struct Posterior {
  [[nodiscard]] double log_likelihood(const Mixture& mixture) const {
    return mixture.constant + static_cast<double>(mixture.sharpness) * least_square + log_sum;
  }

  float least_square = 0;  ///< To the nearest center, which is the `mode`.
  std::uint32_t mode = 0;
  float log_sum = 0;      ///< Of the densities, as shares of the mode's.
  float mean_square = 0;  ///< To the centers, by their responsibilities.
  float mean[2] = {};
};

/// For framed `rows`. Unless `sums` is empty it gets, for each panel of nodes and as in a panel,
/// the sums of responsibility × each column, and then of the responsibility alone.
void find_posteriors(const Mixture& mixture, MatrixView<const float> rows,
                     std::span<Posterior> posteriors, std::span<float> sums);

/// The same on a GPU for any number of blocks. It adds `scale` times each block's sums to `sums`.
void find_posteriors(Gpu& gpu, const Mixture& mixture, MatrixView<const float> rows,
                     std::span<Posterior> posteriors, std::span<std::int64_t> sums, double scale);
}  // namespace whorl::gtm
