// For builds without the CUDA toolkit, in which no context has a GPU.
#include "whorl/sequence/align/finder.hpp"

namespace whorl::align {
std::unique_ptr<Finder> make_gpu_finder(Gpu& /*gpu*/, const Index& /*index*/,
                                        pipeline::Topology /*topology*/) {
  throw Error(survey_gpus().why_none);
}
}  // namespace whorl::align
