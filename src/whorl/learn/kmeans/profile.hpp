#pragma once
#include <array>
#include <vector>

#include "whorl/learn/kmeans/kmeans.hpp"

namespace whorl::kmeans {
/// What a person wants to know about a clustering, in a size that doesn't grow with the rows.
struct Profile {
  /// A column in which a center stands out.
  struct Mark {
    std::size_t column = 0;
    double center = 0;
    double mean = 0;        ///< Of all points.
    double deviations = 0;  ///< From the mean to the center, in standard deviations of all points.
  };
  using Position = std::array<double, 2>;
  struct Portrait {
    std::int32_t label = 0;
    Position position{};
    std::vector<Mark> marks;  ///< The most marked first.
  };
  struct Dot {
    std::int32_t label = 0;
    Position position{};
  };

  std::vector<std::size_t> sizes;  ///< By cluster.
  std::vector<Portrait> largest;   ///< Of up to 60 clusters, the largest first.
  std::vector<Dot> sample;         ///< Up to 4,000 points.
  /// The share of a sample's variance along each axis. With one or two columns there is none: the
  /// axes are the columns, and the second may be the distance to the center.
  std::vector<double> variance_shares;
};

/// Collective, with what fit() was given and returned. For cosine it describes the unit vectors.
[[nodiscard]] Profile profile(Context& context, RealMatrixView rows,
                              std::span<const double> weights, Metric metric, const Result& result);
}  // namespace whorl::kmeans
