// Runs under mpirun too.
#include "host_gpu.hpp"
#include "learn/samples.hpp"
#include "support/failure.hpp"
#include "support/world.hpp"

namespace whorl::test {
namespace {
TEST(HostGpuRanks, RanksTakeTheCardsInTurnAndShareTheirMemory) {
  const Context context(world(), {.device = Device::cuda});
  const std::size_t card = world().rank() % 2;
  EXPECT_EQ(context.gpu()->facts().ordinal, card);
  const std::size_t sharers = (world().size() + 1 - card) / 2;
  EXPECT_EQ(context.gpu()->budget_bytes(), host_gpu::machine().free_bytes / 10 * 9 / sharers);
}

TEST(HostGpuRanks, OneRankWithoutAGpuStopsAll) {
  if (world().rank() + 1 == world().size()) host_gpu::machine().capabilities = {};
  EXPECT_THAT([] { return Context(world(), {.device = Device::cuda}); },
              fails_with<Error>("finds no GPU"));
  host_gpu::machine() = {};
}

TEST(HostGpuRanks, KMeansHasTheBytesOfOneCpu) {
  const auto points = make_points(Shape::blobs, 900, 7, 1);
  // The second of three ranks has no rows.
  const auto start = [&](std::size_t rank) {
    return points.rows() * (rank == 2 ? 1 : rank) / world().size();
  };
  const std::size_t first = start(world().rank());
  const auto share = points.view().slice(first, start(world().rank() + 1) - first);
  // With the small budget, the root can't hold all the centers, though the others can.
  for (const auto& [clusters, partition, budget] :
       {std::tuple(20, false, 0U), std::tuple(2, true, 0U), std::tuple(20, true, 0U),
        std::tuple(700, false, 220'000U)}) {
    const kmeans::Options options{
        .clusters = clusters, .max_iterations = 2, .partition_centers = partition};
    Resources resources{.threads = 1, .device = Device::cuda};
    if (world().is_root()) resources.gpu_memory_bytes = budget;
    Context context(world(), resources);
    EXPECT_TRUE(bytes_of(world(), kmeans::fit(context, share, options)) ==
                bytes_of(fit_alone(points.view(), options)));
  }
}
}  // namespace
}  // namespace whorl::test
