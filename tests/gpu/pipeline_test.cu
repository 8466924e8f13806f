#include "whorl/pipeline/pipeline.cuh"

#include "gpu/on_gpu.hpp"
#include "pipeline/sample_graph.hpp"

namespace whorl::test {
using GpuPipelines = OnGpu;

TEST_F(GpuPipelines, EveryTopologyGivesWhatNestedLoopsGive) {
  for (const std::size_t budget : {400 << 10, 64 << 20}) {
    const Context context = open(budget);
    check_every_topology(
        [&](Topology topology) {
          return pipeline::GpuPipeline(*context.gpu(), sample_graph(), topology);
        },
        40'000);
    EXPECT_EQ(context.gpu()->free_bytes(), budget);
  }
}
}  // namespace whorl::test
