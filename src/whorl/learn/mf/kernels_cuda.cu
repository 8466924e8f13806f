#include "whorl/core/gpu_buffer.hpp"
#include "whorl/core/simt.cuh"
#include "whorl/learn/mf/kernels.hpp"

namespace whorl::mf {
namespace on_gpu {
/// A warp for each row, whose lanes take its columns in turn. It solves by conjugate gradients, and
/// for an exact solution goes on until the residual is as small as floats allow.
struct SolveRows {
  static constexpr unsigned threads = simt::warp_lanes;
  static constexpr std::size_t vectors = 3;

  WHORL_DEVICE float dot(unsigned lane, const float* one, const float* other) const {
    float sum = 0;
    for (std::size_t at = lane; at < half.width; at += threads) sum = fmaf(one[at], other[at], sum);
    for (unsigned distance = 1; distance < threads; distance *= 2)
      sum += simt::shuffle_xor<threads>(sum, distance);
    return sum;
  }

  /// The row's matrix times `vector`; and if `is_first`, less its right side.
  WHORL_DEVICE void multiply(simt::Place place, const float* vector, float* image,
                             bool is_first) const {
    const std::size_t first = starts[place.block] - starts[0];
    const std::size_t count = starts[place.block + 1] - starts[place.block];
    simt::sync_block();
    for (std::size_t at = place.thread; at < half.width; at += threads) {
      float sum = half.ridge(count) * vector[at];
      for (std::size_t row = 0; half.gram != nullptr && row < half.columns.rank; ++row)
        sum = fmaf(half.gram[row * half.width + at], vector[row], sum);
      image[at] = sum;
    }
    for (const Link* link = links + first; link < links + first + count; ++link) {
      const float* const partner = half.partners + link->partner * half.width;
      const float factor = half.gain(link->value) * dot(place.thread, partner, vector) -
                           (is_first ? half.goal(link->value) : 0);
      for (std::size_t at = place.thread; at < half.width; at += threads)
        image[at] = fmaf(factor, partner[at], image[at]);
    }
    if (half.columns.has_bias() && half.columns.one % threads == place.thread)
      image[half.columns.one] = 0;
    simt::sync_block();
  }

  WHORL_DEVICE void operator()(simt::Place place) const {
    if (starts[place.block] == starts[place.block + 1]) return;
    float* const row = rows + place.block * half.width;
    auto* const residual = static_cast<float*>(place.shared);
    float* const direction = residual + half.width;
    float* const image = direction + half.width;
    multiply(place, row, image, true);
    for (std::size_t at = place.thread; at < half.width; at += threads)
      direction[at] = residual[at] = -image[at];
    float norm = dot(place.thread, residual, residual);
    const float enough = (half.is_exact ? 1e-12F * norm : 0) + negligible * negligible;
    const std::size_t steps = half.is_exact ? 4 * half.width : Half::cg_steps;
    for (std::size_t step = 0; step < steps && norm > enough; ++step) {
      multiply(place, direction, image, false);
      const float curvature = dot(place.thread, direction, image);
      if (!(curvature > 0)) break;
      for (std::size_t at = place.thread; at < half.width; at += threads) {
        row[at] += norm / curvature * direction[at];
        residual[at] -= norm / curvature * image[at];
      }
      const float before = norm;
      norm = dot(place.thread, residual, residual);
      for (std::size_t at = place.thread; at < half.width; at += threads)
        direction[at] = residual[at] + norm / before * direction[at];
    }
  }

  Half half;
  const std::size_t* starts;
  const Link* links;
  float* rows;
};
}  // namespace on_gpu

void solve_rows(Gpu& gpu, Half half, std::size_t partners, const SparseRows<Link>& links,
                MatrixView<float> rows) {
  const std::size_t row_bytes = half.width * sizeof(float);
  gpu.require_room((partners + half.width) * row_bytes, "the factors");
  const auto others = to_gpu(gpu, std::span(half.partners, partners * half.width));
  const auto gram =
      to_gpu(gpu, std::span(half.gram, half.gram == nullptr ? 0 : half.width * half.width));
  half.partners = others.data();
  if (half.gram != nullptr) half.gram = gram.data();
  for (Range part; part.end < links.rows();) {
    part =
        fitting_rows(links.starts(), part.end, sizeof(Link), row_bytes, gpu.free_bytes() * 7 / 8);
    const std::span<float> solved = rows.slice(part.begin, part.size()).values();
    const auto starts = to_gpu(gpu, links.starts().subspan(part.begin, part.size() + 1));
    const auto own_links = to_gpu(gpu, items_of(links.entries(), links.starts(), part));
    const auto own_rows = to_gpu(gpu, solved);
    simt::launch(gpu, part.size(),
                 on_gpu::SolveRows{half, starts.data(), own_links.data(), own_rows.data()},
                 static_cast<int>(on_gpu::SolveRows::vectors * row_bytes));
    gpu.download(own_rows.data(), std::as_writable_bytes(solved));
  }
}
}  // namespace whorl::mf
