// The CPU is the oracle.
#include "gpu/on_gpu.hpp"
#include "sequence/proteins.hpp"

namespace whorl::test {
namespace {
using pipeline::Topology;

class GpuSearch : public OnGpu {
 protected:
  void expect_same(const std::vector<Letters>& queries, const std::vector<Letters>& records,
                   const search::Options& options, std::size_t budget = 0) {
    Context context = open(budget);
    Context on_cpu(context.cluster());
    const Found expected(on_cpu, packed(queries), packed(records), options);
    const Found found(context, packed(queries), packed(records), options);
    EXPECT_GT(expected.summary.hits, 0);
    EXPECT_EQ(found.texts, expected.texts);
    EXPECT_EQ(found.summary.stages[3].items_out, expected.summary.stages[3].items_out);
    EXPECT_GT(context.gpu()->uploaded_bytes(), records[0].size() / 8);
    EXPECT_EQ(context.gpu()->free_bytes(), context.gpu()->budget_bytes());
  }
};

TEST_F(GpuSearch, EveryTopologyHasTheCpusHits) {
  const Genomes genomes(1, 15'000);
  for (const auto topology :
       {Topology::automatic, Topology::unified, Topology::separate, Topology::mixed}) {
    for (const auto task : {search::Task::megablast, search::Task::blastn})
      expect_same(genomes.genes, genomes.records, {.task = task, .topology = topology}, 8 << 20);
  }
}

TEST_F(GpuSearch, ALongQueryInPieces) {
  const Genomes genomes(2, 70'000);
  expect_same({genomes.records[0]}, genomes.genes, {.word_size = 12});
}

TEST_F(GpuSearch, RepeatsOverflowNoQueue) {
  expect_same({Letters(300, 1)}, {Letters(500, 1)}, {.dust = false}, 700 << 10);
}

TEST_F(GpuSearch, ProteinsHaveTheCpusHits) {
  std::vector<Letters> family = Lineage(3, acids).family(40, 250);
  family[2].assign(90, sequence::residue('Q'));
  const auto queries = residues(std::span(family).first(5));
  for (const auto topology : {Topology::unified, Topology::separate, Topology::mixed}) {
    Context context = open(8 << 20);
    Context on_cpu(context.cluster());
    const search::Options options{.task = search::Task::blastp, .topology = topology};
    const Found expected(on_cpu, queries, residues(family), options);
    const Found found(context, queries, residues(family), options);
    EXPECT_GT(expected.summary.hits, 10);
    EXPECT_EQ(found.texts, expected.texts);
    for (std::size_t stage = 0; stage < 4; ++stage)
      EXPECT_EQ(found.summary.stages[stage].items_out, expected.summary.stages[stage].items_out);
    EXPECT_GT(context.gpu()->uploaded_bytes(), queries.letters());
  }
}
}  // namespace
}  // namespace whorl::test
