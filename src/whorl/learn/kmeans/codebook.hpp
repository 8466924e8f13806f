#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "whorl/core/threads.hpp"
#include "whorl/learn/kmeans/codes.hpp"

namespace whorl::kmeans {
/// The centers' codes, laid out for the wide search. Each center has a slot, and every 16 slots are
/// a panel. The slots that fill up the last panel are infinitely far from everything.
struct Codebook {
  static constexpr std::size_t panel_width = 16;

  /// Gives each center a slot. If `by_neighbourhood`, centers in nearby slots are near each other.
  void reset(const Threads& threads, MatrixView<const double> new_centers, const Frame& frame,
             bool by_neighbourhood);

  /// Follows the centers that have drifted, or all if `drifts` is empty. Slots stay as they are.
  void update(const Threads& threads, MatrixView<const double> new_centers, const Frame& frame,
              std::span<const double> drifts);

  [[nodiscard]] std::size_t panels() const { return divide_up(centers.rows(), panel_width); }
  /// For each pair of columns, the two multiples of each of the panel's centers.
  [[nodiscard]] const std::int16_t* panel(std::size_t index) const {
    return &interleaved[index * panel_width * column_pairs * 2];
  }

  MatrixView<const double> centers;
  std::vector<std::size_t> center_in_slot;
  std::vector<std::int32_t> slot_of_center;
  Codes codes;  ///< By slot.
  std::size_t column_pairs = 0;
  Buffer<std::int16_t> interleaved;
  float largest_norm = 0;
  float relative_error = 0;  ///< Bounds each center's error over its norm.
};
}  // namespace whorl::kmeans
