// For builds without the CUDA toolkit: the one sort on a GPU that plain C++ of the engine calls.
#include "whorl/core/error.hpp"
#include "whorl/primitives/sort.hpp"

namespace whorl::primitives::detail {
template <class Bits, class Value>
void sort_pairs(Gpu& /*gpu*/, std::span<Bits> /*keys*/, std::span<Value> /*values*/,
                KeyOrder<Bits> /*order*/, int /*bits*/) {
  throw Error(survey_gpus().why_none);
}

template void sort_pairs(Gpu&, std::span<std::uint64_t>, std::span<std::uint32_t>,
                         KeyOrder<std::uint64_t>, int);
}  // namespace whorl::primitives::detail
