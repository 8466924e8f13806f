#pragma once
#include <span>
#include <vector>

#include "whorl/learn/kmeans/points.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl::kmeans {
/// Which bits each column's values use, over all ranks.
struct Extent {
  std::vector<double> largest;  ///< Magnitude. Infinite if a value isn't finite.
  std::vector<double> finest;   ///< The lowest bit set in any value. Infinite if all are 0.
};

/// Collective.
[[nodiscard]] Extent measure_extent(Context& context, const Points& points);
}  // namespace whorl::kmeans
