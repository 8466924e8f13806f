#pragma once
#include "whorl/learn/maps/sample.hpp"
#include "whorl/learn/mds/pass.hpp"

namespace whorl::mds {
/// Tiles are numbered column by column, and dealt out to the ranks in turn.
class Tiling {
 public:
  static constexpr std::size_t side = Tile<float>::side;

  Tiling(const Cluster& cluster, std::size_t point_count);

  [[nodiscard]] Range block(std::size_t index) const {
    return {index * side, std::min(points, (index + 1) * side)};
  }
  [[nodiscard]] std::size_t blocks() const { return divide_up(points, side); }
  /// Of the tile that has these two blocks' pairs.
  [[nodiscard]] std::size_t owner_of(std::size_t one, std::size_t other) const {
    return number_of(one, other) % ranks_;
  }
  [[nodiscard]] std::size_t index_of(std::size_t one, std::size_t other) const {
    return number_of(one, other) / ranks_;
  }

  std::size_t points;
  std::vector<std::array<std::uint32_t, 2>> own;  ///< The blocks of each tile's rows and columns.

 private:
  static std::size_t number_of(std::size_t one, std::size_t other) {
    const auto [row, column] = std::minmax(one, other);
    return column * (column + 1) / 2 + row;
  }

  std::size_t ranks_;
};

/// This rank's tiles of a symmetric matrix, divided by its greatest value. Missing cells are −1.
template <class Real>
struct TiledMatrix {
  Matrix<Real> tiles;
  double scale = 1;
  bool is_one_sided = false;  ///< Some cell stood on only one side of the diagonal.
};

/// Collective. Those of the rows and columns in the `sample`. Throws InputError, with the cell, for
/// what can't be `what`: "distance" or "weight".
template <class Real>
[[nodiscard]] TiledMatrix<Real> tile_matrix(Context& context, RealMatrixView rows,
                                            const maps::Sample& sample,
                                            std::span<const std::string> names,
                                            std::string_view what);

/// The distances among the fitted points. Those of features that don't fit the memory are measured
/// again each time.
template <class Real>
class Triangle {
 public:
  /// Collective. Fills in the `model` but for its positions.
  Triangle(Context& context, const Data& data, const maps::Sample& sample, Model& model);

  /// The first tiles of a run, as many as fit the memory.
  struct Measured {
    Range run;
    Matrix<Real> distances;  ///< A row for each.
  };
  /// Collective. In a Pool none are measured before; with given distances, none need be.
  [[nodiscard]] Measured measure(Context& context, Range run) const;
  /// It lasts until the thread's next call.
  [[nodiscard]] Tile<Real> tile(std::size_t index, std::size_t thread,
                                const Measured* measured = nullptr);

  Tiling tiling;
  double longest = 1;       ///< No distance is longer.
  double weight_scale = 1;  ///< What given weights were divided by.

 private:
  void from_features(Context& context, const Data& data, const maps::Sample& sample, Model& model);
  void from_matrix(Context& context, const Data& data, const maps::Sample& sample, Model& model);
  void measure_tile(std::size_t index, std::span<Real> cells) const;

  Measured own_;
  Matrix<Real> weights_;
  Matrix<Real> features_;
  Matrix<Real> panels_;
  Matrix<Real> scratch_;
};
}  // namespace whorl::mds
