#pragma once
#include <cuda_runtime_api.h>

#include <string>

#include "whorl/core/error.hpp"

namespace whorl::detail {
/// The status of every CUDA call goes through here, unless a destructor made the call.
inline void check_cuda(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would be blamed for it too.
  throw Error(std::string("the GPU failed while ") + doing + ": " + cudaGetErrorString(status));
}
}  // namespace whorl::detail
