// The CPU is the oracle.
#include "gpu/on_gpu.hpp"
#include "sequence/cohorts.hpp"
#include "sequence/piles.hpp"

namespace whorl::test {
namespace {
using GpuVariants = OnGpu;

TEST_F(GpuVariants, HaveTheCpusCalls) {
  const Piles piles(1, 600);
  Context context = open();
  Context on_cpu(context.cluster());
  const std::vector expected = piles.called(on_cpu, {});
  EXPECT_GT(expected.size(), 10);
  EXPECT_EQ(piles.called(context, {}), expected);
  EXPECT_GT(context.gpu()->uploaded_bytes(), 8 * expected.size());
  EXPECT_EQ(context.gpu()->free_bytes(), context.gpu()->budget_bytes());
}

TEST_F(GpuVariants, HaveTheCpusFrequencies) {
  std::mt19937_64 random(1);
  for (const std::size_t people : {3, 700}) {
    const std::vector sites = any_sites(22, people, random);
    Context context = open(200 << 10);
    Context on_cpu(context.cluster());
    const Estimated expected(on_cpu, sites, {});
    EXPECT_GT(expected.rows.size(), 15);
    EXPECT_EQ(to_bytes(Estimated(context, sites, {}).rows), to_bytes(expected.rows));
    EXPECT_GT(context.gpu()->uploaded_bytes(), 8 * people * sites.size());
  }
}
}  // namespace
}  // namespace whorl::test
