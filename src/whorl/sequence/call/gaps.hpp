#pragma once
#include "whorl/sequence/call/pile.hpp"

/// The indels that a window's reads suggest.
namespace whorl::call {
constexpr int max_indel_bases = 200;
constexpr std::size_t max_haplotypes = 12;
/// Gaps that are no further apart are judged together.
constexpr std::int64_t near_bases = 16;

/// An insertion or a deletion, as far left as it goes, or both in one place.
struct Gap {
  [[nodiscard]] int shift() const { return static_cast<int>(inserted.size()) - deleted; }
  /// The cost of such a gap as an error of a read. It falls with the length of the repeat.
  [[nodiscard]] double error_cost() const;
  /// How much likelier a true indel is here than outside repeats.
  [[nodiscard]] double fragility() const;
  auto operator<=>(const Gap&) const = default;

  std::int64_t position = 0;  ///< Of the first deleted base, or the one after the inserted ones.
  int deleted = 0;
  std::vector<std::uint8_t> inserted;
  std::int64_t reach = 0;  ///< The end of the repeat in which it could slide.
  int unit = 1;            ///< Of that repeat.
};

struct Locus {
  using Haplotype = std::vector<Gap>;

  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::vector<Haplotype> haplotypes;  ///< The gaps that reads have together. The first has none.
};

/// From left to right.
[[nodiscard]] std::vector<Locus> find_loci(const Pile& pile);
}  // namespace whorl::call
