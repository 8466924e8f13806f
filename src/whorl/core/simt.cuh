#pragma once
/// What kernels need and only nvcc can compile. To run them on the host, the tests put a file from
/// tests/gpu/host in this one's place, so what is added here must be added there.
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system/system_error.h>

#include "whorl/core/cuda_status.hpp"
#include "whorl/core/portable.hpp"
#include "whorl/core/simt_types.hpp"

namespace whorl::simt {
namespace detail {
template <unsigned threads, class Kernel>
__global__ void __launch_bounds__(threads) run_kernel(const Kernel kernel) {
  extern __shared__ Fragment shared[];
  kernel(Place{blockIdx.x, threadIdx.x, shared});
}

template <class Body>
struct EachIndex {
  static constexpr unsigned threads = 256;
  WHORL_DEVICE void operator()(Place place) const {
    const std::size_t index = place.block * threads + place.thread;
    if (index < count) body(index);
  }

  std::size_t count;
  Body body;
};
}  // namespace detail

/// Starts kernel(place) in `blocks` blocks of Kernel::threads threads.
template <class Kernel>
void launch(Gpu& gpu, std::size_t blocks, const Kernel& kernel, int shared_bytes = 0) {
  using whorl::detail::check_cuda;
  if (blocks == 0) return;
  if (blocks > INT32_MAX) throw Error("a kernel has more blocks than a GPU can take");
  const auto entry = detail::run_kernel<Kernel::threads, Kernel>;
  if (shared_bytes > 0) {
    check_cuda(
        cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
        "granting shared memory");
  }
  entry<<<static_cast<unsigned>(blocks), Kernel::threads, shared_bytes, gpu.stream()>>>(kernel);
  check_cuda(cudaGetLastError(), "starting a kernel");
}

/// Starts body(index) for each index below `count`.
template <class Body>
void launch_each(Gpu& gpu, std::size_t count, const Body& body) {
  using Kernel = detail::EachIndex<Body>;
  launch(gpu, divide_up(count, Kernel::threads), Kernel{count, body});
}

/// Calls algorithm(policy), with the first argument for one of Thrust's.
template <class Algorithm>
auto with_thrust(Gpu& gpu, const Algorithm& algorithm) {
  try {
    return algorithm(thrust::cuda::par_nosync(ScratchAllocator{&gpu}).on(gpu.stream()));
  } catch (const thrust::system_error& error) {
    throw Error(std::string("the GPU failed: ") + error.what());
  }
}

WHORL_DEVICE void sync_block() { __syncthreads(); }

/// In a team of `lanes` neighbours, which must all call it: the value of lane `own ^ distance`.
template <unsigned lanes, class T>
WHORL_DEVICE T shuffle_xor(T value, unsigned distance) {
  const unsigned team = (~0U >> (warp_lanes - lanes)) << (threadIdx.x % warp_lanes / lanes * lanes);
  return __shfl_xor_sync(team, value, static_cast<int>(distance));
}

/// A whole warp adds, on the tensor cores, the products of the 16 rows of `left` with eight rows of
/// `right`, its first or second `half`. Sum s is for the left row g + 8 (s / 2) and the right row
/// 2t + s % 2.
WHORL_DEVICE void multiply_add(float (&sums)[4], const Fragment& left, const Fragment& right,
                               int half) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(left.words[0]), "r"(left.words[1]), "r"(left.words[2]), "r"(left.words[3]),
        "r"(right.words[half]), "r"(right.words[half + 2]));
}

/// Starts a copy from global to shared memory, as part of this thread's open batch.
WHORL_DEVICE void start_copy(const Fragment* from, Fragment* to) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(to))),
               "l"(__cvta_generic_to_global(from))
               : "memory");
}

WHORL_DEVICE void close_batch() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits for all of this thread's batches but the `latest`.
template <int latest>
WHORL_DEVICE void wait_for_batches() {
  asm volatile("cp.async.wait_group %0;" ::"n"(latest) : "memory");
}
}  // namespace whorl::simt
