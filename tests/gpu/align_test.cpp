// The CPU is the oracle.
#include "gpu/on_gpu.hpp"
#include "sequence/reads.hpp"
#include "support/failure.hpp"

namespace whorl::test {
namespace {
using pipeline::Topology;
using GpuAlign = OnGpu;

TEST_F(GpuAlign, HasTheCpusAlignments) {
  const Genomes genomes(1, 15'000);
  const align::Reads reads = pairs_from(genomes.records, 150);
  for (const auto topology : {Topology::unified, Topology::separate}) {
    Context context = open(1 << 20);
    Context on_cpu(context.cluster());
    const align::Index index =
        align::build_index(on_cpu, packed(genomes.records), topology == Topology::unified);
    const align::Options options{.is_paired = true, .topology = topology};
    const Aligned expected(on_cpu, index, reads, options, 100);
    const Aligned found(context, index, reads, options, 100);
    EXPECT_GT(expected.summary.tally.mapped, 100);
    EXPECT_EQ(found.texts, expected.texts);
    EXPECT_EQ(found.summary.stages[3].items_out, expected.summary.stages[3].items_out);
    EXPECT_GT(context.gpu()->uploaded_bytes(), index.bytes());
    EXPECT_EQ(context.gpu()->free_bytes(), context.gpu()->budget_bytes());
  }
}

TEST_F(GpuAlign, TheIndexMustFit) {
  Context context = open(100 << 10);
  const align::Index index = align::build_index(context, packed({Evolution(1).bases(50'000)}));
  EXPECT_THAT([&] { Aligned(context, index, {}, {}); }, fails_with<Error>("the index"));
}
}  // namespace
}  // namespace whorl::test
