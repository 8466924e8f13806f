#pragma once
#include <cstddef>
#include <cstdint>

#include "whorl/core/gpu.hpp"

namespace whorl::simt {
constexpr unsigned warp_lanes = 32;

/// Which thread of a launch is running.
struct Place {
  std::size_t block = 0;
  unsigned thread = 0;
  void* shared = nullptr;  ///< The block's shared memory.
};

/// One lane's eight halves of a 16 × 16 tile. With g = lane / 4 and t = lane % 4, word w has row
/// g + 8 (w % 2), and columns 2t + 8 (w / 2) and the next.
struct alignas(16) Fragment {
  std::uint32_t words[4];
};

/// Lets Thrust take its scratch memory from the pool, within the budget.
struct ScratchAllocator {
  using value_type = char;
  [[nodiscard]] char* allocate(std::size_t bytes) const {
    return static_cast<char*>(gpu->allocate(bytes));
  }
  void deallocate(char* address, std::size_t bytes) const { gpu->release(address, bytes); }

  Gpu* gpu;
};
}  // namespace whorl::simt
