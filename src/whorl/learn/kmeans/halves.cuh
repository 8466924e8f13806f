#pragma once
#include <cuda_fp16.h>

#include <cmath>
#include <cstddef>

#include "whorl/learn/kmeans/frame.hpp"
#include "whorl/learn/kmeans/team.cuh"

/// Points and centers in half precision, laid out as the tensor cores read them.
namespace whorl::kmeans::on_gpu {
/// Points or centers in the GPU's memory. As in Points, null stands for scales or weights of 1.
template <class T>
struct Rows {
  [[nodiscard]] WHORL_PORTABLE double scale(std::size_t row) const {
    return scales == nullptr ? 1 : scales[row];
  }
  [[nodiscard]] WHORL_PORTABLE double weight(std::size_t row) const {
    return weights == nullptr ? 1 : weights[row];
  }

  const T* values = nullptr;
  std::size_t count = 0;
  std::size_t columns = 0;
  const double* scales = nullptr;
  const double* weights = nullptr;
};

/// What goes with a row's halves. All is in the Frame.
struct alignas(16) Gauge {
  float step = 0;    ///< A power of two. The row is about its halves times this.
  float length = 0;  ///< At least that of the row, and that of its halves times the step.
  /// Two rows' products are off by less than half of: each one's slack times the other's length.
  float slack = 0;
  float square = 0;  ///< Of the row's length. Infinite for a row that only fills a panel.
};

/// Fragments are stored by panel of 128 rows, then by strip of 16 columns, tile of 16 rows and
/// lane. So what a block reads at one time is in one piece, and needs no reordering on its way.
struct Halves {
  static constexpr std::size_t panel_rows = 128;
  static constexpr unsigned strip_fragments = panel_rows / 16 * simt::warp_lanes;

  /// An even number.
  [[nodiscard]] static constexpr std::size_t strips_for(std::size_t columns) {
    return 2 * divide_up(columns, 32);
  }
  [[nodiscard]] static constexpr std::size_t row_bytes(std::size_t columns) {
    return strips_for(columns) * 16 * sizeof(__half);
  }
  [[nodiscard]] WHORL_PORTABLE simt::Fragment* panel(std::size_t index) const {
    return fragments + index * strips * strip_fragments;
  }

  simt::Fragment* fragments = nullptr;
  Gauge* gauges = nullptr;
  std::size_t strips = 0;
};

/// A team takes one row, and each lane two of every 32 columns.
template <class T>
struct Halve {
  static constexpr unsigned threads = Team::block_threads;

  /// `padded_count` takes in the rows that only fill the last panel.
  void launch(Gpu& gpu, std::size_t padded_count) const {
    simt::launch(gpu, Team::blocks_for(padded_count), *this);
  }

  WHORL_DEVICE void operator()(simt::Place place) const {
    const Team team(place);
    const std::size_t row = team.row;
    const bool is_real = row < rows.count;
    const std::size_t columns = is_real ? rows.columns : 0;
    const double row_scale = is_real ? rows.scale(row) : 1;
    const auto coordinate = [&](std::size_t column) {
      if (column >= columns) return 0.0;
      return (rows.values[row * columns + column] * row_scale - origin[column]) * scale;
    };
    double largest = 0;
    for (std::size_t column = team.lane; column < columns; column += Team::lanes) {
      largest = std::fmax(largest, std::fabs(coordinate(column)));
    }
    largest = -Team::least(-largest);
    // The largest half is then near the top of their range, so few of the others underflow.
    const double step = largest < Frame::underflow ? 0 : std::ldexp(1.0, std::ilogb(largest) - 14);
    const double inverse = step == 0 ? 0 : 1 / step;

    double square = 0;
    double error_square = 0;
    const auto halve = [&](std::size_t column) -> std::uint32_t {
      const double value = coordinate(column);
      const __half code = __float2half_rn(static_cast<float>(value * inverse));
      const double error = value - __half2float(code) * step;
      square += value * value;
      error_square += error * error;
      return static_cast<__half_raw>(code).x;
    };
    simt::Fragment* const own = halves.panel(row / Halves::panel_rows) +
                                row % Halves::panel_rows / 16 * simt::warp_lanes + row % 8 * 4;
    for (std::size_t column = std::size_t{2} * team.lane; column < 16 * halves.strips;
         column += 32) {
      const std::uint32_t low = halve(column);
      own[column / 16 * Halves::strip_fragments + column % 8 / 2]
          .words[row % 16 / 8 + column % 16 / 8 * 2] = low | halve(column + 1) << 16;
    }
    square = Team::sum(square);
    error_square = Team::sum(error_square);
    if (team.lane != 0) return;
    halves.gauges[row] = is_real ? gauge(step, square, error_square) : Gauge{.square = INFINITY};
  }

  [[nodiscard]] WHORL_PORTABLE Gauge gauge(double step, double square, double error_square) const {
    constexpr double up = 1 + 0x1p-20;
    // Tensor cores cut sums off instead of rounding them, so each term may cost a whole last bit.
    const double sum_error = 1.25 * 0x1p-23 * static_cast<double>(16 * halves.strips);
    const double error = std::sqrt(error_square) * up + Frame::underflow;
    const double length = std::sqrt(square) * up + error;
    return {static_cast<float>(step), static_cast<float>(length * up),
            static_cast<float>((2 * error + (sum_error + 0x1p-20) * length) * up),
            static_cast<float>(square)};
  }

  Rows<T> rows;
  const double* origin;
  double scale;
  Halves halves;
};
}  // namespace whorl::kmeans::on_gpu
