// For builds without the CUDA toolkit, in which no context has a GPU.
#include "whorl/core/error.hpp"
#include "whorl/sequence/maf/solver.hpp"

namespace whorl::maf {
Solver make_gpu_solver(Gpu& /*gpu*/) { throw Error(survey_gpus().why_none); }
}  // namespace whorl::maf
