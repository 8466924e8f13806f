#pragma once
#include <array>
#include <cstdint>
#include <span>

#include "whorl/core/portable.hpp"

/// From the bases that a sample's reads have at a site to the costs of its genotypes, on either
/// device. A cost is −10 log10 of a likelihood. Sums are of whole numbers, so free of order.
namespace whorl::call {
constexpr double cost_unit = 1.0 / 256;
constexpr int damped_ranks = 16;

/// Errors at one site are not independent. This is the cost of one that follows `rank` others of
/// its kind on its strand.
[[nodiscard]] double damped(double cost, int rank);

/// A base, as a key that sorts its mate's beside it.
struct Sighting {
  enum Mate : std::uint8_t { none, first, second };

  WHORL_PORTABLE static Sighting of(std::uint64_t key) {
    return {static_cast<std::uint32_t>(key >> 11), static_cast<unsigned>(key >> 9 & 3),
            static_cast<unsigned>(key >> 7 & 3), static_cast<unsigned>(key >> 6 & 1),
            63 - static_cast<int>(key & 63)};
  }
  /// Without a name and a mate, the best of each base and strand come first.
  [[nodiscard]] WHORL_PORTABLE std::uint64_t key() const {
    return std::uint64_t{name} << 11 | mate << 9 | base << 7 | strand << 6 | (63 - quality);
  }

  std::uint32_t name;
  unsigned mate;
  unsigned base;
  unsigned strand;
  int quality;
};

/// By quality, in cost_units.
struct CostTables {
  using Row = std::array<std::int32_t, 64>;
  Row if_all;   ///< All of the genotype's alleles are the base.
  Row if_half;  ///< One of two is.
  std::array<Row, damped_ranks> if_none;
};
[[nodiscard]] const CostTables& cost_tables();

/// Of one sample at one site, by base.
struct Support {
  /// Of the genotype with these two bases, which for a haploid are the same.
  [[nodiscard]] double cost(int one, int other) const {
    const std::int64_t gain =
        one == other ? gain_if_all[one] : gain_if_half[one] + gain_if_half[other];
    return static_cast<double>(-gain) * cost_unit;
  }
  [[nodiscard]] std::uint32_t reads_of(int base) const { return reads[base][0] + reads[base][1]; }

  // Against a genotype of which all reads would be errors.
  std::array<std::int64_t, 4> gain_if_all;
  std::array<std::int64_t, 4> gain_if_half;
  std::array<std::array<std::uint32_t, 2>, 4> reads;  ///< By strand.
};

constexpr std::uint64_t no_sighting = UINT64_MAX;

/// Of sorted keys: makes one of the bases of two mates, and takes the names off.
WHORL_PORTABLE inline void join_mates(std::span<std::uint64_t> keys) {
  for (std::size_t at = 0; at < keys.size(); ++at) {
    Sighting own = Sighting::of(keys[at]);
    std::uint64_t& key = keys[at];
    if (own.mate == Sighting::first && at + 1 < keys.size()) {
      const Sighting other = Sighting::of(keys[at + 1]);
      if (other.name == own.name && other.mate == Sighting::second) {
        const int least = own.quality < other.quality ? own.quality : other.quality;
        const int doubt = own.base == other.base ? 0 : least;
        if (other.quality > own.quality) own = other;
        own.quality -= doubt;
        keys[++at] = no_sighting;
      }
    }
    key = Sighting{0, Sighting::none, own.base, own.strand, own.quality}.key();
  }
}

/// Of joined and sorted keys.
WHORL_PORTABLE inline Support support_of(std::span<const std::uint64_t> keys,
                                         const CostTables& tables) {
  Support support{};
  for (const std::uint64_t key : keys) {
    if (key == no_sighting) break;
    const Sighting seen = Sighting::of(key);
    const std::uint32_t rank = support.reads[seen.base][seen.strand]++;
    const int as_error =
        tables.if_none[rank < damped_ranks ? rank : damped_ranks - 1][seen.quality];
    support.gain_if_all[seen.base] += as_error - tables.if_all[seen.quality];
    support.gain_if_half[seen.base] += as_error - tables.if_half[seen.quality];
  }
  return support;
}
}  // namespace whorl::call
