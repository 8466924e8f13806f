// For builds without the CUDA toolkit, in which no context has a GPU.
#include "whorl/learn/gtm/posterior.hpp"

namespace whorl::gtm {
void find_posteriors(Gpu& /*gpu*/, const Mixture& /*mixture*/, MatrixView<const float> /*rows*/,
                     std::span<Posterior> /*posteriors*/, std::span<std::int64_t> /*sums*/,
                     double /*scale*/) {
  throw Error(survey_gpus().why_none);
}
}  // namespace whorl::gtm
