#include "whorl/learn/kmeans/sums.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "whorl/core/range.hpp"

namespace whorl::kmeans {
namespace {
constexpr int lowest_exponent = -1074;

/// Values are below 2^top, and multiples of 2^bottom.
struct Bits {
  int top = 0;
  int bottom = 0;
};

Bits bits_of(const Extent& extent, std::size_t column) {
  if (extent.largest[column] == 0) return {};
  return {std::ilogb(extent.largest[column]) + 1, std::ilogb(extent.finest[column])};
}
}  // namespace

SumFormat::SumFormat(const Extent& extent, const Extent& weight_extent, std::size_t total_points)
    : width(extent.largest.size() + 1) {
  // A weighted coordinate is two terms: the rounded product and its error.
  const int limb_bits = 52 - static_cast<int>(std::bit_width(2 * total_points));
  const Bits weight = bits_of(weight_extent, 0);
  std::vector<int> tops;
  for (std::size_t column = 0; column < width; ++column) {
    const Bits value = column + 1 < width ? bits_of(extent, column) : Bits{};
    tops.push_back(value.top + weight.top);
    const int span = tops.back() - std::max(lowest_exponent, value.bottom + weight.bottom);
    limbs = std::max(limbs, divide_up(span, limb_bits));
  }
  for (std::size_t limb = 1; limb <= limbs; ++limb) {
    for (const int top : tops) {
      const int unit = std::max(lowest_exponent, top - static_cast<int>(limb) * limb_bits);
      splitters.push_back(std::ldexp(1.5, unit + 52));
    }
  }
}

void SumFormat::share_partitions() {
  constexpr std::size_t partition_length = 1024;
  partition_shift = static_cast<int>(std::bit_width(partition_length / cluster_length() / 2));
}
}  // namespace whorl::kmeans
