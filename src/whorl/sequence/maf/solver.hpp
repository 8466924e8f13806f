#pragma once
#include <functional>
#include <span>

#include "whorl/core/gpu.hpp"
#include "whorl/sequence/maf/peak.hpp"

namespace whorl::maf {
/// Finds the Peak of each site. Any number of threads may call it.
struct Solver {
  std::function<void(const Batch&, std::span<Peak>)> solve;
  std::size_t appetite = 0;  ///< How many people a batch should have.
};

/// Without a `gpu`, it works on the calling thread.
[[nodiscard]] Solver make_solver(Gpu* gpu);
[[nodiscard]] Solver make_gpu_solver(Gpu& gpu);

/// Multiplies the polynomial `from`, which has two zeros before and after it, by another of
/// degree 2.
void multiply(std::span<const double> from, const std::array<double, 3>& factor, double* to);

/// Returns the likelihood of some Bands under a spectrum's `shares`, and adds the slope of its log
/// by each share to the `weights`.
[[nodiscard]] Product add_weights(std::span<const float> bands, const double* shares,
                                  double* weights);
}  // namespace whorl::maf
