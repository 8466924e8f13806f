#pragma once
#include "whorl/core/gpu_buffer.hpp"
#include "whorl/learn/mds/pass.hpp"

namespace whorl::mds {
/// Tiles on a GPU, whose addresses are of its memory too.
template <class Real>
struct GpuTiles {
  GpuBuffer<Real> cells;
  GpuBuffer<Tile<Real>> tiles;
};

/// Adds `scale` times each tile's sums to the `sums`, which are on the GPU like the pass's values,
/// and have `points` in each row. Returns parts of the stress.
template <class Real>
[[nodiscard]] std::vector<Real> pass_over(Gpu& gpu, const Pass<Real>& pass,
                                          std::span<const Tile<Real>> tiles, std::int64_t* sums,
                                          std::size_t points, double scale);

/// Places framed `rows` by all the `fitted` ones, as Placer does. The pass has the host's
/// addresses. `places` gets each row's position, and `twins` a fitted row that equals it or else
/// −1.
void place_rows(Gpu& gpu, Pass<float> pass, MatrixView<const float> fitted, float tolerance,
                MatrixView<const float> rows, MatrixView<float> places,
                std::span<std::int32_t> twins);
}  // namespace whorl::mds
