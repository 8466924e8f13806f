// For builds without the CUDA toolkit, in which no context has a GPU.
#include "whorl/learn/pls/gpu_sums.hpp"

namespace whorl::pls {
std::unique_ptr<GpuSums> make_gpu_sums(Gpu& /*gpu*/, std::size_t /*width*/, std::size_t /*tiles*/) {
  throw Error(survey_gpus().why_none);
}
}  // namespace whorl::pls
