#pragma once
#include "whorl/core/random.hpp"
#include "whorl/learn/gtm/gtm.hpp"
#include "whorl/learn/mds/mds.hpp"

namespace whorl::test {
/// This rank's share of some points around five centers, a few of which are twins.
inline Matrix<double> clumps(const Cluster& cluster, std::size_t rows, std::size_t columns,
                             std::uint64_t seed) {
  const Random random(seed);
  const Range own = even_share(rows, cluster.rank(), cluster.size());
  Matrix<double> points(own.size(), columns);
  for (std::size_t row = own.begin; row < own.end; ++row) {
    const std::size_t like = row % 40 == 9 ? row - 1 : row;
    for (std::size_t column = 0; column < columns; ++column)
      points.row(row - own.begin)[column] =
          4 * random.uniform(2 * column, like % 5) + random.uniform(2 * column + 1, like);
  }
  return points;
}

inline std::vector<double> listed(Cluster& cluster, const Matrix<double>& share) {
  return cluster.concatenate(std::vector(share.values().begin(), share.values().end()));
}
}  // namespace whorl::test
