#pragma once
#include "whorl/graph/walk.hpp"

/// The algorithms that have a GPU path. It takes the whole graph of a lone rank. Values are by
/// slot.
namespace whorl::graph::detail {
/// Null on the CPU. Throws UsageError for a GPU on several ranks.
[[nodiscard]] inline Gpu* gpu_for(const Context& context) {
  if (context.gpu() != nullptr && context.cluster().size() > 1)
    throw UsageError("a graph runs on one GPU, or on the CPUs of several ranks, but not on both");
  return context.gpu();
}

inline void refuse_gpu(const Context& context, const std::string& algorithm) {
  if (context.gpu() != nullptr)
    throw UsageError(algorithm + " has no GPU path; bfs, sssp, pagerank and wcc have");
}

[[nodiscard]] Buffer<std::int32_t> depths_on_gpu(Gpu& gpu, const Graph& graph, Slot source,
                                                 Work& work);
[[nodiscard]] Buffer<double> distances_on_gpu(Gpu& gpu, const Graph& graph, Slot source,
                                              double bucket_width, Work& work);
/// The lowest slot of each component.
[[nodiscard]] Buffer<Slot> roots_on_gpu(Gpu& gpu, const Graph& graph);
[[nodiscard]] std::unique_ptr<Walker> walker_on_gpu(Gpu& gpu, const WalkSetup& setup, bool is_wide);
}  // namespace whorl::graph::detail
