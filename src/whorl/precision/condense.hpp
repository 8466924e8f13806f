#pragma once
#include <cstddef>
#include <cstdint>
#include <span>

/// Vector code that turns a block of doubles into a few whole numbers with the same sum.
namespace whorl::detail {
/// A block's length is a multiple of the first, and at most the second.
constexpr std::size_t block_step = 32;
constexpr std::size_t longest_block = 2048;

/// Between the units of the two slices, and from the upper one to the largest term that surely
/// fits.
constexpr int slice_bits = 43;

struct Slices {
  bool fit = false;  ///< If not, some term was too large, and nothing here has a meaning.
  bool leave_nothing = false;
  std::int64_t upper = 0;  ///< In units of 2^exponent.
  std::int64_t lower = 0;  ///< In units of 2^(exponent - slice_bits).
};

/// Sums two slices of the terms' bits, and writes what is left of each to `rests`, unless null.
[[nodiscard]] Slices sum_slices(std::span<const double> terms, int exponent, double* rests);

/// Of the magnitudes. It may overlook a NaN.
[[nodiscard]] double largest_of(std::span<const double> terms);

/// Writes each product's nearest double and its error. Returns false if some can't be written so.
[[nodiscard]] bool split_products(std::span<const double> x, const double* y, double* nearest,
                                  double* errors);
}  // namespace whorl::detail
