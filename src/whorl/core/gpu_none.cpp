// For builds without the CUDA toolkit.
#include "whorl/core/error.hpp"
#include "whorl/core/gpu.hpp"

namespace whorl {
GpuSurvey survey_gpus() { return {.why_none = "this build of Whorl has no CUDA code"}; }

std::unique_ptr<Gpu> open_gpu(const GpuFacts& /*facts*/, std::size_t /*budget_bytes*/,
                              const std::shared_ptr<const Threads>& /*threads*/) {
  throw Error(survey_gpus().why_none);
}
}  // namespace whorl
