#include "whorl/sequence/pairwise/block_aligner.hpp"

namespace whorl::pairwise {
Outcomes align_on_gpu(Gpu& /*gpu*/, const Job& /*job*/, const PairBlock& /*block*/) {
  throw Error("this build has no CUDA");
}
}  // namespace whorl::pairwise
