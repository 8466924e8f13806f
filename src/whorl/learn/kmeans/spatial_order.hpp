#pragma once
#include <cstdint>
#include <span>

#include "whorl/core/range.hpp"
#include "whorl/learn/kmeans/frame.hpp"

namespace whorl::kmeans {
/// Lists the points of `range`, counted from its start, in the order of a k-d tree's leaves, so
/// that neighbours in the list are mostly near each other. Only speed depends on it.
void find_spatial_order(const Points& points, Range range, const Frame& frame,
                        std::span<std::uint16_t> order);
}  // namespace whorl::kmeans
