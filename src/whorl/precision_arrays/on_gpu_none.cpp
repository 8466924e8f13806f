// For builds without the CUDA toolkit, in which no context has a GPU.
#include "whorl/core/error.hpp"
#include "whorl/precision_arrays/engine.hpp"

namespace whorl::precision::detail {
namespace {
[[noreturn]] void fail() { throw Error(survey_gpus().why_none); }
}  // namespace

void apply_on_gpu(Gpu&, Operation, ConstView, ConstView, View) { fail(); }
GpuBuffer<std::uint64_t> order_on_gpu(Gpu&, ConstView) { fail(); }
void take_on_gpu(Gpu&, const TakeNumber&) { fail(); }
ExactSum exact_sum_on_gpu(Gpu&, const double*, std::size_t, std::ptrdiff_t) { fail(); }
ExactDot exact_dot_on_gpu(Gpu&, std::span<const double>, const double*) { fail(); }
}  // namespace whorl::precision::detail
