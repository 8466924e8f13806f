// For builds without the CUDA toolkit, in which no context has a GPU.
#include "whorl/learn/lda/frozen.hpp"

namespace whorl::lda {
void sample_frozen(Gpu& /*gpu*/, const FrozenModel& /*model*/, const TokensByDocument& /*tokens*/) {
  throw Error(survey_gpus().why_none);
}
}  // namespace whorl::lda
