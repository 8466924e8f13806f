#pragma once
#include <cstddef>
#include <cstdint>
#include <span>

#include "whorl/core/buffer.hpp"
#include "whorl/core/range.hpp"
#include "whorl/learn/kmeans/frame.hpp"
#include "whorl/learn/kmeans/points.hpp"

namespace whorl::kmeans {
/// Vectors in a Frame, each rounded to 16-bit multiples of its own step. The multiples of a vector
/// have a length below 46,340, so the dot product of any two is exact in 32 bits.
struct Codes {
  /// The most codes that a kernel loads at once. It may read that far past a row's end.
  static constexpr std::size_t widest_load = 32;

  Codes() = default;
  /// Rows are padded with zeros to a multiple of `alignment`.
  Codes(std::size_t rows, std::size_t columns, std::size_t alignment, const Memory& memory = {})
      : stride(stride_for(columns, alignment)),
        steps(rows + widest_load, memory),
        squared_norms(steps.size(), memory),
        errors(steps.size(), memory),
        multiples(rows * stride + widest_load, memory) {}

  [[nodiscard]] static std::size_t stride_for(std::size_t columns, std::size_t alignment) {
    // Rows that are a multiple of 1 KiB apart compete for the same few cache sets.
    const std::size_t stride = round_up(columns, alignment);
    return stride % 512 == 0 ? stride + widest_load : stride;
  }

  [[nodiscard]] const std::int16_t* row(std::size_t index) const {
    return &multiples[index * stride];
  }

  std::size_t stride = 0;
  Buffer<float> steps;
  Buffer<float> squared_norms;  ///< Of the rounded vector.
  Buffer<float> errors;         ///< Bounds its distance from the true one, but for underflow.
  Buffer<std::int16_t> multiples;
};

/// Writes the codes of the points in `range` to the rows from `first_row` on.
void encode(const Points& points, Range range, const Frame& frame, Codes& codes,
            std::size_t first_row);
}  // namespace whorl::kmeans
