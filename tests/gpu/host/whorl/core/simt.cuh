#pragma once
/// Stands in for the engine's file of this name.
#include <thrust/system/cpp/execution_policy.h>

#include <cstring>

#include "host_gpu.hpp"
#include "whorl/core/portable.hpp"

namespace whorl::simt {
template <class Kernel>
void launch(Gpu& gpu, std::size_t blocks, const Kernel& kernel, int shared_bytes = 0) {
  host_gpu::enqueue(gpu.stream(),
                    [=] { host_gpu::run_blocks(blocks, Kernel::threads, shared_bytes, kernel); });
}

/// Backwards, as no order is promised.
template <class Body>
void launch_each(Gpu& gpu, std::size_t count, const Body& body) {
  host_gpu::enqueue(gpu.stream(), [=] {
    for (std::size_t index = count; index-- > 0;) body(index);
  });
}

template <class Algorithm>
auto with_thrust(Gpu& gpu, const Algorithm& algorithm) {
  const host_gpu::Access access(gpu.stream());
  return algorithm(thrust::cpp::par(ScratchAllocator{&gpu}));
}

void sync_block();

std::uint64_t exchange_bits(std::uint64_t bits, unsigned lanes, unsigned distance);

template <unsigned lanes, class T>
T shuffle_xor(T value, unsigned distance) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = exchange_bits(bits, lanes, distance);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

void multiply_add(float (&sums)[4], const Fragment& left, const Fragment& right, int half);
void start_copy(const Fragment* from, Fragment* to);
void close_batch();
void finish_batches(std::size_t but_latest);

template <int latest>
void wait_for_batches() {
  finish_batches(latest);
}
}  // namespace whorl::simt
