#pragma once
#include <cstddef>
#include <cstdint>
#include <span>

#include "whorl/core/portable.hpp"

namespace whorl::pls {
/// Samples are summed so many at a time, one in each lane of a few vectors.
constexpr std::size_t tile_samples = 24;

/// Gives each row of each of many samples a weight, so that no row is ever copied.
struct Draw {
  enum class Kind : std::uint8_t {
    whole,
    bootstrap,
    permutation,  ///< Samples 2i and 2i + 1 are the two groups of permutation i.
    folds,        ///< Sample 2i + 1 is fold i, and sample 2i is the rest.
  };
  Kind kind = Kind::whole;
  std::uint64_t key = 0;
  std::uint64_t rows = 1;
  std::uint64_t count = 0;  ///< The rows of the first group, or the folds.

  /// SplitMix64's finalizer. Philox would take longer than the sums that a weight goes into.
  [[nodiscard]] WHORL_PORTABLE static std::uint64_t mix(std::uint64_t stream, std::uint64_t index) {
    std::uint64_t bits = stream + (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  /// Four resamples share one, and take 16 bits each of its numbers.
  [[nodiscard]] WHORL_PORTABLE std::uint64_t stream(std::uint64_t sample) const {
    return mix(key, kind == Kind::bootstrap     ? sample / 4
                    : kind == Kind::permutation ? sample / 2
                                                : 0);
  }

  static constexpr int most_count = 8;
  /// Of 2^16 draws from a Poisson distribution with mean 1, so many are at most `count`.
  [[nodiscard]] WHORL_PORTABLE static constexpr std::uint16_t poisson_limit(int count) {
    constexpr std::uint16_t limits[most_count] = {24109, 48219, 60273, 64292,
                                                  65296, 65497, 65531, 65535};
    return limits[count];
  }

  /// Each row by itself, which streams. A sample's size is then only about right.
  [[nodiscard]] WHORL_PORTABLE std::uint8_t weight(std::uint64_t sample, std::uint64_t own_stream,
                                                   std::uint64_t row) const {
    const std::uint64_t all_bits = mix(own_stream, row);
    const std::uint64_t bits = all_bits >> 32;
    if (kind == Kind::bootstrap) {
      std::uint8_t times = 0;
      WHORL_UNROLL
      for (int fewer = 0; fewer < most_count; ++fewer) {
        times += (all_bits >> sample % 4 * 16 & 0xffff) >= poisson_limit(fewer) ? 1 : 0;
      }
      return times;
    }
    if (kind == Kind::whole) return 1;
    const bool is_in_second = kind == Kind::folds
                                  ? bits * count >> 32 == sample / 2
                                  : static_cast<double>(bits) * static_cast<double>(rows) >=
                                        static_cast<double>(count) * 0x1p32;
    return is_in_second == (sample % 2 == 1) ? 1 : 0;
  }

  /// For all rows at once, with exactly the right sizes: tile_samples `weights` for each row.
  void fill_exactly(std::size_t tile, std::span<std::uint8_t> weights) const;
};
}  // namespace whorl::pls
