#include <mutex>

#include "whorl/primitives/primitives.cuh"
#include "whorl/sequence/call/weigher.hpp"

namespace whorl::call {
namespace {
struct Segments {
  [[nodiscard]] WHORL_PORTABLE std::span<std::uint64_t> at(std::size_t segment) const {
    return {keys + offsets[segment], offsets[segment + 1] - offsets[segment]};
  }

  std::uint64_t* keys;
  const std::size_t* offsets;
};

struct JoinMates {
  WHORL_PORTABLE void operator()(std::size_t segment) const { join_mates(segments.at(segment)); }

  Segments segments;
};

struct AddUp {
  WHORL_PORTABLE void operator()(std::size_t segment) const {
    supports[segment] = support_of(segments.at(segment), *tables);
  }

  Segments segments;
  const CostTables* tables;
  Support* supports;
};

struct Shared {
  GpuBuffer<CostTables> tables;
  std::mutex turn;
};
}  // namespace

Weigher make_gpu_weigher(Gpu& gpu) {
  const auto shared = std::make_shared<Shared>();
  shared->tables = to_gpu(gpu, std::span(&cost_tables(), 1));
  return [&gpu, shared](std::span<std::uint64_t> keys, std::span<const std::size_t> offsets,
                        std::span<Support> supports) {
    const std::scoped_lock turn(shared->turn);
    gpu.serve_this_thread();
    const auto own_keys = to_gpu(gpu, keys);
    const auto edges = to_gpu(gpu, offsets);
    const GpuBuffer<Support> sums(gpu, supports.size());
    const Segments segments{own_keys.data(), edges.data()};
    primitives::sort_segments(gpu, own_keys, edges);
    simt::launch_each(gpu, sums.size(), JoinMates{segments});
    primitives::sort_segments(gpu, own_keys, edges);
    simt::launch_each(gpu, sums.size(), AddUp{segments, shared->tables.data(), sums.data()});
    gpu.download(sums.data(), std::as_writable_bytes(supports));
  };
}
}  // namespace whorl::call
