#include "whorl/precision_arrays/lanes.hpp"

namespace whorl::precision::detail {
static_assert(HWY_TARGET == HWY_AVX2);

TermKernel avx2_kernel(Operation operation, int terms) { return own_kernel(operation, terms); }
}  // namespace whorl::precision::detail
