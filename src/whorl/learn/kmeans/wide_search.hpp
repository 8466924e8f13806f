#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "whorl/learn/kmeans/codebook.hpp"
#include "whorl/runtime/blocks.hpp"

namespace whorl::kmeans {
/// What the wide search holds, for its kernels. A group is a run of panels.
struct WideState {
  Points points;
  Frame frame;
  Codes codes;
  Codebook codebook;

  std::size_t groups = 1;
  std::size_t panels_per_group = 1;
  std::vector<float> drifts;        ///< By center. Empty until the centers move.
  std::vector<float> group_drifts;  ///< The largest in each group.
};

/// The bounds of one block's points, in rows of whole vectors. Row 0 bounds the distance to a
/// point's own center from above; row 1 + g that to any other center of group g, from below.
using BlockBounds = MatrixView<float>;

void assign_wide(const WideState& state, const Block& block, BlockBounds bounds,
                 std::span<std::int32_t> labels);

void shortlist_wide(const WideState& state, const Block& block,
                    std::span<const double> squared_limits, std::span<std::uint16_t> masks);
}  // namespace whorl::kmeans
