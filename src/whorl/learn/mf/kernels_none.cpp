// For builds without the CUDA toolkit, in which no context has a GPU.
#include "whorl/learn/mf/kernels.hpp"

namespace whorl::mf {
void solve_rows(Gpu& /*gpu*/, Half /*half*/, std::size_t /*partners*/,
                const SparseRows<Link>& /*links*/, MatrixView<float> /*rows*/) {
  throw Error(survey_gpus().why_none);
}
}  // namespace whorl::mf
