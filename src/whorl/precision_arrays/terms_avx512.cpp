#include "whorl/precision_arrays/lanes.hpp"

namespace whorl::precision::detail {
static_assert(HWY_TARGET == HWY_AVX3);

TermKernel avx512_kernel(Operation operation, int terms) { return own_kernel(operation, terms); }
}  // namespace whorl::precision::detail
