#pragma once
#include <cuda/atomic>

#include "whorl/core/gpu_buffer.hpp"
#include "whorl/core/simt.cuh"
#include "whorl/graph/graph.hpp"

/// Edges on the GPU. A thread takes a thin row, and a warp takes a piece of any other.
namespace whorl::graph::detail::on_gpu {
constexpr std::size_t thin_edges = 32;
constexpr std::size_t piece_edges = 512;

template <class T>
WHORL_PORTABLE auto atomic(T& word) {
  return cuda::atomic_ref<T, cuda::thread_scope_device>(word);
}
constexpr auto relaxed = cuda::std::memory_order_relaxed;

struct Edges {
  [[nodiscard]] WHORL_PORTABLE std::size_t degree(Slot row) const {
    return offsets[row + 1] - offsets[row];
  }
  [[nodiscard]] WHORL_PORTABLE double weight(std::size_t edge) const {
    return weights != nullptr ? weights[edge] : 1;
  }

  const std::size_t* offsets;
  const Slot* targets;
  const double* weights;
};

class ResidentEdges {
 public:
  ResidentEdges(Gpu& gpu, const EdgeTable<Slot>& table, bool with_weights)
      : offsets_(to_gpu(gpu, table.offsets)),
        targets_(to_gpu(gpu, table.targets)),
        weights_(to_gpu(gpu, table.weights.first(with_weights ? table.weights.size() : 0))) {}

  [[nodiscard]] Edges view() const {
    return {offsets_.data(), targets_.data(), weights_.size() > 0 ? weights_.data() : nullptr};
  }

 private:
  GpuBuffer<std::size_t> offsets_;
  GpuBuffer<Slot> targets_;
  GpuBuffer<double> weights_;
};

struct Piece {
  /// Calls visit(edge) for one lane's edges.
  template <class Visit>
  WHORL_DEVICE void for_edges(const Edges& edges, unsigned lane, const Visit& visit) const {
    const std::size_t first = edges.offsets[row] + number * piece_edges;
    const std::size_t end = edges.offsets[row + 1];
    for (std::size_t edge = first + lane; edge < end && edge < first + piece_edges;
         edge += simt::warp_lanes)
      visit(edge);
  }

  Slot row;
  std::uint32_t number;
};

template <class T>
[[nodiscard]] Buffer<T> fetched(Gpu& gpu, const GpuBuffer<T>& values) {
  Buffer<T> copy(values.size());
  gpu.download(values.data(), std::as_writable_bytes(std::span(copy.data(), copy.size())));
  return copy;
}
}  // namespace whorl::graph::detail::on_gpu
