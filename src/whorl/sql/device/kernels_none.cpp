// For builds without the CUDA toolkit, in which no context has a GPU.
#include "whorl/core/error.hpp"
#include "whorl/sql/device/kernels.hpp"

namespace whorl::sql::device {
std::unique_ptr<Kernels> make_kernels(Gpu& /*gpu*/) { throw Error(survey_gpus().why_none); }
}  // namespace whorl::sql::device
