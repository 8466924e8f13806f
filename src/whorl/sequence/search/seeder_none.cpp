// For builds without the CUDA toolkit, in which no context has a GPU.
#include "whorl/sequence/search/seeder.hpp"

namespace whorl::search {
std::unique_ptr<Seeder> make_gpu_seeder(Gpu& /*gpu*/, const Batch& /*batch*/,
                                        pipeline::Topology /*topology*/) {
  throw Error(survey_gpus().why_none);
}
}  // namespace whorl::search
