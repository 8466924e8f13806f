#pragma once
#include <span>

#include "whorl/core/matrix.hpp"
#include "whorl/learn/pls/draw.hpp"

/// Every sum here runs over the rows in order, in one lane, so a vector's width doesn't matter.
namespace whorl::pls {
/// So many rows stay in the first-level cache.
constexpr std::size_t piece_rows = 128;

/// By column.
struct Centering {
  std::span<const double> shift;
  std::span<const double> missing_values;
  double* sums = nullptr;   ///< Of the shifted values.
  double* least = nullptr;  ///< Of the values as they were.
  double* most = nullptr;
};

/// Writes the first columns of `rows`, less the shift and with 0 in gaps. Returns whether it met
/// one.
bool center(MatrixView<const double> rows, const Centering& centering, MatrixView<double> centered);

/// What the rows of `centered` and `square` are padded to.
[[nodiscard]] constexpr std::size_t padded(std::size_t columns) { return round_up(columns, 8); }
/// Adds XᵀX to the lower triangle of `square`.
void add_cross_products(MatrixView<const double> centered, MatrixView<double> square);

/// Spread-out rows, each with tile_samples weights.
struct WeightedRows {
  MatrixView<const double> values;
  const std::uint8_t* weights = nullptr;
};

/// Draw::weight of a tile's samples for the rows of these `numbers`.
void draw_weights(const Draw& draw, std::size_t tile, std::span<const std::uint64_t> numbers,
                  std::uint8_t* weights);

/// Cells are summed in groups of so many, so the last may be followed by others.
constexpr std::size_t cell_group = 4;
/// Sets tile_samples `sums` for each cell.
void sum_cells(const WeightedRows& rows, std::span<double> sums);

/// Sets tile_samples `sums` for each number of Moments::take_products. `forms` has as many for each
/// of Fit::write_forms, and `factors` says how many forms each product has.
void sum_products(const WeightedRows& rows, std::span<const std::size_t> factors,
                  const double* forms, std::span<double> sums);
}  // namespace whorl::pls
