// For builds without the CUDA toolkit, in which no context has a GPU.
#include "whorl/core/error.hpp"
#include "whorl/sequence/call/weigher.hpp"

namespace whorl::call {
Weigher make_gpu_weigher(Gpu& /*gpu*/) { throw Error(survey_gpus().why_none); }
}  // namespace whorl::call
