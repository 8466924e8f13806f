#pragma once
#include "whorl/learn/mds/pairs.hpp"

namespace whorl::mds {
/// Collective. A start for distances with gaps: classical scaling of the shortest paths among a few
/// points, between which the others are placed by theirs (de Silva and Tenenbaum). It has no rows
/// if some point is out of reach.
[[nodiscard]] Matrix<double> start_by_paths(Context& context, Pairs& pairs, std::size_t dims);
}  // namespace whorl::mds
