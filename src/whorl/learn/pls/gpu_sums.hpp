#pragma once
#include <memory>
#include <span>
#include <vector>

#include "whorl/core/gpu.hpp"
#include "whorl/core/matrix.hpp"
#include "whorl/learn/pls/draw.hpp"
#include "whorl/precision/binned_sum.hpp"

namespace whorl::pls {
/// Blocks of rows that wait for the GPU.
struct StagedRows {
  std::vector<double> values;
  std::vector<std::uint64_t> numbers;  ///< Of the rows, if weights are to be drawn for them.
  std::vector<std::size_t> edges{0};   ///< In rows.

  void clear() {
    values.clear();
    numbers.clear();
    edges.resize(1);
  }
};

/// Sums each block as kernels.hpp does with fused multiply-adds, and adds those sums up.
class GpuSums {
 public:
  GpuSums() = default;
  GpuSums(const GpuSums&) = delete;
  GpuSums& operator=(const GpuSums&) = delete;
  virtual ~GpuSums() = default;

  /// The cells of rows that each count once.
  virtual void add_cross_products(const StagedRows& blocks) = 0;
  /// The cells of each tile's samples, under Draw::weight.
  virtual void add_drawn(const StagedRows& blocks, const Draw& draw, std::size_t first_tile) = 0;
  /// The same for one block, with all `weights` of one tile before those of the next.
  virtual void add_weighted(std::span<const double> values,
                            std::span<const std::uint8_t> weights) = 0;
  [[nodiscard]] virtual std::vector<BinnedSum> take() = 0;
};

/// For rows of `width` values. With no `tiles`, it is for add_cross_products.
[[nodiscard]] std::unique_ptr<GpuSums> make_gpu_sums(Gpu& gpu, std::size_t width,
                                                     std::size_t tiles);
}  // namespace whorl::pls
