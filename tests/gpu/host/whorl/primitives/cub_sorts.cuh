#pragma once
/// Stands in for the engine's file of this name, and takes about as much of the budget.
#include <algorithm>
#include <vector>

#include "host_gpu.hpp"
#include "whorl/core/gpu_buffer.hpp"

namespace whorl::primitives::detail {
template <class Bits>
void radix_sort(Gpu& gpu, std::span<Bits> keys) {
  const GpuBuffer<Bits> twin(gpu, keys.size());
  host_gpu::enqueue(gpu.stream(), [=] { std::ranges::sort(keys); });
}

template <class Bits, class Value>
void radix_sort(Gpu& gpu, std::span<Bits> keys, std::span<Value> values, int bits) {
  const GpuBuffer<std::byte> twins(gpu, keys.size_bytes() + values.size_bytes() + 8192);
  host_gpu::enqueue(gpu.stream(), [=] {
    std::vector<std::pair<Bits, Value>> pairs;
    for (std::size_t at = 0; at < keys.size(); ++at) pairs.emplace_back(keys[at], values[at]);
    std::ranges::stable_sort(pairs, {}, [&](const auto& pair) {
      return static_cast<Bits>(pair.first << (8 * sizeof(Bits) - bits));
    });
    for (std::size_t at = 0; at < keys.size(); ++at) std::tie(keys[at], values[at]) = pairs[at];
  });
}

template <class Bits>
void sort_ranges(Gpu& gpu, std::span<const Bits> keys, Bits* out,
                 std::span<const std::size_t> begins, const std::size_t* ends) {
  host_gpu::enqueue(gpu.stream(), [=] {
    for (std::size_t range = 0; range < begins.size(); ++range) {
      std::copy(keys.data() + begins[range], keys.data() + ends[range], out + begins[range]);
      std::sort(out + begins[range], out + ends[range]);
    }
  });
}
}  // namespace whorl::primitives::detail
