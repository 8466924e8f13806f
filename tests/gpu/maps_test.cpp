// The CPU is the oracle.
#include "gpu/on_gpu.hpp"
#include "learn/map_samples.hpp"

namespace whorl::test {
namespace {
using testing::DoubleNear;
using testing::Pointwise;
using GpuMaps = OnGpu;

TEST_F(GpuMaps, MdsDiffersFromTheCpusOnlyByRounding) {
  // The last has six tiles, and room for three.
  for (const mds::Options& options :
       {mds::Options{.dims = 3, .max_iterations = 3, .sample = 70, .is_sammon = true},
        mds::Options{.max_iterations = 3, .sample = 530}}) {
    Context context = open(options.is_sammon ? 0 : 900 << 10);
    Cluster& cluster = context.cluster();
    Context on_cpu(cluster);
    const Matrix<double> points = clumps(cluster, 600, 5, 1);
    const mds::Result expected = mds::fit(on_cpu, {points.view()}, options);
    const mds::Result found = mds::fit(context, {points.view()}, options);
    EXPECT_THAT(listed(cluster, found.positions),
                Pointwise(DoubleNear(0.01), listed(cluster, expected.positions)));
    EXPECT_NEAR(found.stress / expected.stress, 1, 1e-5);
    EXPECT_GT(context.gpu()->uploaded_bytes(), 1 << 18);
    EXPECT_EQ(context.gpu()->free_bytes(), context.gpu()->budget_bytes());
  }
}

TEST_F(GpuMaps, GtmDiffersFromTheCpusOnlyByRounding) {
  Context context = open(100 << 10);
  Cluster& cluster = context.cluster();
  Context on_cpu(cluster);
  const Matrix<double> points = clumps(cluster, 600, 5, 1);
  const gtm::Options options{.nodes = {5, 7}, .max_iterations = 4};
  const gtm::Result expected = gtm::fit(on_cpu, points.view(), options);
  const gtm::Result found = gtm::fit(context, points.view(), options);
  EXPECT_THAT(listed(cluster, found.rows.means),
              Pointwise(DoubleNear(1e-3), listed(cluster, expected.rows.means)));
  EXPECT_NEAR(found.log_likelihood, expected.log_likelihood, 1e-4);
  EXPECT_GT(context.gpu()->uploaded_bytes(), 0);
}
}  // namespace
}  // namespace whorl::test
