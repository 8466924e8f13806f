#pragma once
#include <algorithm>
#include <cstdint>
#include <span>
#include <tuple>

/// Fragments are copies of one molecule if their reads begin at the same places, clipped bases
/// counted, and on the same strands.
namespace whorl::align {
/// A mapped read among those that begin at one place.
struct Claim {
  static constexpr std::uint64_t no_mate = UINT64_MAX;

  std::uint64_t mate_place = no_mate;  ///< Unless the mate is mapped.
  std::uint64_t fragment = 0;          ///< Its number in the input.
  std::uint64_t merit = 0;             ///< Of both mates.
};

[[nodiscard]] inline std::uint64_t merit_of(std::span<const std::uint8_t> qualities) {
  std::uint32_t sum = 0;
  for (const std::uint8_t quality : qualities) sum += quality >= 15 ? quality : 0;
  return sum;
}

/// Calls mark(fragment) for all copies but the first of the highest merit. A read on its own yields
/// to any pair.
template <class Mark>
void find_duplicates(std::span<Claim> claims, const Mark& mark) {
  std::ranges::sort(claims, {}, [](const Claim& claim) {
    return std::tuple(claim.mate_place, ~claim.merit, claim.fragment);
  });
  for (const Claim* kept = claims.data(); const Claim& claim : claims) {
    if (claim.mate_place != kept->mate_place && claim.mate_place != Claim::no_mate) kept = &claim;
    if (claim.fragment != kept->fragment) mark(claim.fragment);
  }
}
}  // namespace whorl::align
