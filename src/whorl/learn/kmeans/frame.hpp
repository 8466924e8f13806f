#pragma once
#include <vector>

#include "whorl/learn/kmeans/points.hpp"

namespace whorl::kmeans {
/// The coordinates in which searches work, `(value - origin) * scale`, chosen so that float32 does
/// well on data with a large offset or an extreme size. No result depends on the choice.
struct Frame {
  /// No coordinate of a point or a center may be larger in magnitude than `largest`.
  Frame(const Points& points, double largest, const Memory& memory);

  /// A distance in this frame that covers whatever underflows in float32.
  static constexpr float underflow = 0x1p-48F;

  /// At least as far, in this frame, as `distance` in the data's units.
  [[nodiscard]] float at_least(double distance) const {
    return static_cast<float>(distance * scale * (1 + 0x1p-20));
  }

  std::vector<double> origin;
  double scale = 1;  ///< A power of two.
};
}  // namespace whorl::kmeans
