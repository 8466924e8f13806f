#pragma once
#include <cstddef>
#include <span>

namespace whorl::detail {
constexpr std::size_t condensed_terms = 256;

/// Rewrites `terms` so that the first few have the exact sum that all had, and returns how many.
/// Ordinary data leaves two or three; very wide, huge or non-finite data leaves them all.
[[nodiscard]] std::size_t condense(std::span<double, condensed_terms> terms);
}  // namespace whorl::detail
