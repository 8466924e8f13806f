#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "whorl/core/range.hpp"

namespace whorl::search {
/// The stretches of low complexity, in order and apart, by symmetric DUST (Morgulis and others,
/// 2006) with BLAST's level of 20 and window of 64. Ambiguous letters end a stretch.
[[nodiscard]] std::vector<Range> find_dust(std::span<const std::uint8_t> letters);
}  // namespace whorl::search
