#include <gmock/gmock.h>

#include "sequence/genomes.hpp"
#include "support/every_simd.hpp"
#include "support/world.hpp"

namespace whorl::test {
namespace {
using pipeline::Topology;
using search::Task;

TEST(Search, NothingButTheInputChangesTheHits) {
  const Genomes genomes(1, 50'000);
  const auto queries = packed(genomes.genes);
  const auto database = packed(genomes.records);
  for (const Task task : {Task::megablast, Task::blastn}) {
    Cluster alone;
    Context plain(alone, {.threads = 1});
    const Found expected(plain, queries, database, {.task = task, .topology = Topology::unified});
    EXPECT_GT(expected.summary.hits, 20);
    on_every_simd([&] {
      for (const auto topology : {Topology::automatic, Topology::separate, Topology::mixed}) {
        Context context(
            world(), {.threads = 3, .memory_bytes = topology == Topology::mixed ? 1U << 16 : 0U});
        const Found found(context, queries, database, {.task = task, .topology = topology});
        EXPECT_EQ(found.texts, world().is_root() ? expected.texts : std::vector<std::string>());
      }
    });
  }
}

// More queries make for longer words and a shorter stride.
TEST(Search, AQueryHasTheSameHitsInAnyCompany) {
  Cluster alone;
  Context context(alone);
  Genomes genomes(2, 40'000);
  const auto database = packed(genomes.records);
  genomes.genes.push_back(Evolution(3).bases(90'000));
  for (const int word_size : {8, 11, 13, 19, 28, 45}) {
    const search::Options options{.task = Task::blastn, .word_size = word_size};
    const Found together(context, packed(genomes.genes), database, options);
    for (std::size_t gene = 0; gene + 1 < genomes.genes.size(); ++gene)
      EXPECT_EQ(Found(context, packed({genomes.genes[gene]}), database, options).texts[0],
                together.texts[gene])
          << word_size;
  }
}

TEST(Search, EverySeedIsFoundAtTheEdgesOfRecordsAndChunks) {
  Cluster alone;
  Context context(alone);
  Evolution evolution(4);
  const std::vector records{evolution.bases(35'000), evolution.bases(35'000),
                            evolution.bases(29'000)};
  for (const std::size_t length : {16, 28, 61}) {
    std::vector<Letters> queries;
    std::vector<std::array<std::size_t, 3>> expected;
    // The first of four chunks ends at 24,750.
    for (const std::size_t first : {std::size_t{0}, std::size_t{24'680}, 35'000 - length - 79}) {
      for (std::size_t at = first; at < first + 80; ++at) {
        const Letters word(&records[0][at], &records[0][at] + length);
        queries.push_back(at % 2 == 0 ? word : reverse_complement(word));
        expected.push_back({queries.size() - 1, at, length});
      }
    }
    std::vector<std::array<std::size_t, 3>> places;
    search::run(context, packed(queries), packed(records),
                {.dust = false, .word_size = static_cast<int>(length)},
                [&](const search::QueryHits& found) {
                  for (const search::Hit& hit : found.hits)
                    places.push_back({found.query, hit.in_subject.begin, hit.identities});
                });
    EXPECT_EQ(places, expected);
  }
}

TEST(Search, AnAlignmentThroughManyTilesIsOneHit) {
  Context context(world());
  Evolution evolution(5);
  const Letters query = evolution.bases(200'000);
  for (const Task task : {Task::megablast, Task::blastn}) {
    search::run(context, packed({query}),
                packed({reverse_complement(evolution.mutated(query, 200))}),
                {.task = task, .evalue = 1e-9}, [&](const search::QueryHits& found) {
                  ASSERT_EQ(found.hits.size(), 1);
                  EXPECT_GT(found.hits[0].in_query.size(), 199'950);
                  EXPECT_TRUE(found.hits[0].is_minus);
                });
  }
}

TEST(Search, AssembliesAlignOnBothSidesOfTheirRunsOfN) {
  Context context(world());
  Letters scaffold = Evolution(6).bases(20'000);
  std::fill_n(scaffold.begin() + 3000, 500, sequence::any_base);
  std::fill_n(scaffold.begin() + 9000, 6000, sequence::any_base);
  for (const Task task : {Task::megablast, Task::blastn}) {
    search::run(context, packed({scaffold, scaffold}), packed({scaffold, scaffold}),
                {.task = task, .evalue = 1e-9, .dust = false}, [&](const search::QueryHits& found) {
                  std::vector<std::size_t> lengths;
                  for (const search::Hit& hit : found.hits) lengths.push_back(hit.columns);
                  EXPECT_THAT(lengths, testing::ElementsAre(5500, 5000, 3000, 5500, 5000, 3000));
                });
  }
}

TEST(Search, TheQueueCountersShowTheTopology) {
  Cluster alone;
  Context context(alone);
  const Genomes genomes(7, 200'000);
  const auto stages_with = [&](Topology topology) {
    return Found(context, packed(genomes.genes), packed(genomes.records),
                 {.task = Task::blastn, .topology = topology})
        .summary.stages;
  };
  const auto unified = stages_with(Topology::unified);
  const auto mixed = stages_with(Topology::mixed);
  const auto separate = stages_with(Topology::separate);
  for (std::size_t stage = 1; stage < 4; ++stage) {
    const std::uint64_t items = unified[stage].items_in;
    EXPECT_GT(items, 1000);
    EXPECT_EQ(unified[stage].queued, 0);
    EXPECT_EQ(mixed[stage].queued, stage == 1 ? items : 0);
    EXPECT_EQ(separate[stage].queued, items);
    EXPECT_GT(separate[stage].occupancy(), 0.7);
  }
  EXPECT_LT(mixed[3].occupancy(), separate[3].occupancy());
}
}  // namespace
}  // namespace whorl::test
