#include "whorl/precision_arrays/lanes.hpp"

namespace whorl::precision::detail {
template Reduced<Lane, 2> reduce_exactly(const Terms<Lane, 2>& x);
template Reduced<Lane, 4> reduce_exactly(const Terms<Lane, 4>& x);

TermKernel baseline_kernel(Operation operation, int terms) { return own_kernel(operation, terms); }
}  // namespace whorl::precision::detail
