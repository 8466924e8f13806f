#pragma once
#include <vector>

#include "whorl/sequence/residues.hpp"

/// SEG, by Wootton and Federhen (1993), as BLAST+ has it.
namespace whorl::search::protein {
/// A window of at most `low` bits of entropy starts a stretch, and those of at most `high` go on
/// with it.
struct SegSettings {
  std::size_t window;
  double low;
  double high;
};
constexpr SegSettings query_seg{12, 2.2, 2.5};
constexpr SegSettings subject_seg{10, 1.8, 2.1};

/// The stretches of low complexity, in order and apart.
[[nodiscard]] std::vector<Range> find_seg(std::span<const std::uint8_t> letters,
                                          const SegSettings& settings);
/// A copy with X for them.
[[nodiscard]] std::vector<std::uint8_t> masked(std::span<const std::uint8_t> letters,
                                               const SegSettings& settings);
}  // namespace whorl::search::protein
