#pragma once
#include <cstddef>
#include <functional>
#include <vector>

#include "whorl/core/simt_types.hpp"

/// A GPU that is played by the host, as unkindly as CUDA's rules allow: work is put off until
/// something waits for it, new memory holds garbage, and only kernels and copies can touch it.
namespace whorl::host_gpu {
struct Machine {
  int driver_version = 13000;
  std::vector<int> capabilities{80, 90};  ///< One for each card.
  int current = 0;
  std::size_t free_bytes = std::size_t{1} << 30;
  /// If not 0, the CUDA call of this number fails, counting from 1 those whose status can be
  /// heeded.
  std::size_t calls_until_failure = 0;
  std::size_t live_objects = 0;  ///< Allocations, streams, events and pools.
};
Machine& machine();

void enqueue(CUstream_st* stream, std::function<void()> work);

/// Finishes the stream's work, and opens the GPU's memory to the host while it lives.
class Access {
 public:
  explicit Access(CUstream_st* stream);
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
  ~Access();
};

/// Runs each thread of each block as a fiber.
void run_blocks(std::size_t blocks, unsigned threads, std::size_t shared_bytes,
                const std::function<void(simt::Place)>& kernel);
}  // namespace whorl::host_gpu
