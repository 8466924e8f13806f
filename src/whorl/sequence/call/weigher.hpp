#pragma once
#include <functional>
#include <vector>

#include "whorl/core/gpu.hpp"
#include "whorl/sequence/call/weights.hpp"

namespace whorl::call {
/// Gives the Support of the Sightings from each offset up to the next, and may reorder them. Any
/// number of threads may call it.
using Weigher = std::function<void(std::span<std::uint64_t> keys,
                                   std::span<const std::size_t> offsets, std::span<Support>)>;

/// Without a `gpu`, it works on the calling thread.
[[nodiscard]] Weigher make_weigher(Gpu* gpu);
[[nodiscard]] Weigher make_gpu_weigher(Gpu& gpu);
}  // namespace whorl::call
