// For builds without the CUDA toolkit, in which no context has a GPU.
#include "whorl/learn/kmeans/gpu_search.hpp"

namespace whorl::kmeans {
std::unique_ptr<GpuSearch> make_gpu_search(Context& /*context*/, const Points& /*points*/,
                                           const Frame& /*frame*/, std::size_t /*centers*/,
                                           const SumFormat* /*format*/) {
  throw Error(survey_gpus().why_none);
}
}  // namespace whorl::kmeans
