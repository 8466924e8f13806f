#include "whorl/sequence/search/protein/tile.hpp"

namespace whorl::search::protein {
std::unique_ptr<HitFinder> make_gpu_hit_finder(Gpu& /*gpu*/, pipeline::Topology /*topology*/) {
  throw Error("this build has no CUDA");
}
}  // namespace whorl::search::protein
