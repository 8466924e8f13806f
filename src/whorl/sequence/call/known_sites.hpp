#pragma once
#include <algorithm>
#include <string_view>

#include "whorl/core/list.hpp"

namespace whorl::call {
/// Alleles that a population is known to have. A `place` counts the bases of all contigs.
class KnownSites {
 public:
  explicit KnownSites(const Memory& memory = {}) : keys(memory) {}

  /// The alleles are in upper case. An indel must be left-aligned.
  [[nodiscard]] static std::uint64_t key_of(std::size_t place, std::string_view reference,
                                            std::string_view other) {
    while (std::min(reference.size(), other.size()) > 1 && reference.back() == other.back()) {
      reference.remove_suffix(1);
      other.remove_suffix(1);
    }
    std::uint64_t mixed = reference.size();
    for (const char letter : other) mixed = (mixed + letter) * 0x9e3779b97f4a7c15;
    return place << allele_bits | mixed >> (64 - allele_bits);
  }

  [[nodiscard]] bool has(std::size_t place, std::string_view reference,
                         std::string_view other) const {
    return std::ranges::binary_search(keys, key_of(place, reference, other));
  }
  [[nodiscard]] bool has_any_at(std::size_t place) const {
    const auto* const found = std::ranges::lower_bound(keys, place << allele_bits);
    return found != keys.end() && *found >> allele_bits == place;
  }

  List<std::uint64_t> keys;  ///< Ascending.

 private:
  static constexpr int allele_bits = 26;
};
}  // namespace whorl::call
