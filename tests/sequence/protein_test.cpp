#include <gmock/gmock.h>

#include "sequence/proteins.hpp"
#include "support/every_simd.hpp"
#include "support/world.hpp"
#include "whorl/sequence/search/protein/composition.hpp"
#include "whorl/sequence/search/protein/glance.hpp"

namespace whorl::test {
namespace {
using pipeline::Topology;
using search::Task;
using search::protein::Composition;
using search::protein::Extension;
using search::protein::Glance;
using search::protein::Scheme;

/// The best score of any two beginnings, with nothing dropped.
int best_extension(const Scheme& scheme, const Letters& query, const Letters& subject) {
  constexpr int none = INT32_MIN / 2;
  std::vector<int> cells(subject.size() + 1, none);
  std::vector<int> downs = cells;
  int best = 0;
  for (std::size_t row = 0; row <= query.size(); ++row) {
    int diagonal = none;
    int across = none;
    for (std::size_t column = 0; column <= subject.size(); ++column) {
      downs[column] = std::max(downs[column], cells[column] - scheme.gap_open) - scheme.gap_extend;
      const int start = row + column == 0 ? 0 : none;
      const int paired = row > 0 && column > 0
                             ? diagonal + scheme.scores[query[row - 1]][subject[column - 1]]
                             : start;
      diagonal = std::exchange(cells[column], std::max({paired, across, downs[column]}));
      across = std::max(across, cells[column] - scheme.gap_open) - scheme.gap_extend;
      best = std::max(best, cells[column]);
    }
  }
  return best;
}

TEST(ProteinExtension, AGenerousDropFindsTheBestAndItsPathScoresThat) {
  const search::protein::Rules rules({.task = Task::blastp});
  const search::protein::Adjuster adjuster(rules);
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Lineage lineage(seed, seed % 3 == 0 ? "ARNDCQEGHILKMFPSTWYVBJZXUO" : acids);
    const Letters query = lineage.fresh(1 + lineage.below(seed % 4 == 0 ? 1200 : 200));
    const Letters subject = lineage.relative(query, 3 + lineage.below(10), 20);
    const auto adjusted = adjuster.adjust(Composition(query), Composition(subject));
    if (!adjusted) continue;
    const Scheme scheme(adjusted->scores, 32 * 11, 32);
    on_every_simd([&] {
      Extension extension({});
      const int score = extension.run(scheme, {query.data(), 1, query.size()},
                                      {subject.data(), 1, subject.size()}, 32 * 200);
      EXPECT_EQ(score, best_extension(scheme, query, subject)) << seed;
      search::Path path;
      extension.trace(path);
      path.push_back({0, 0, 0});
      std::ranges::reverse(path);
      EXPECT_EQ(scheme.score(path, query, subject), score) << seed;
    });
  }
}

TEST(ProteinExtension, AGlanceHasTheScoreOfTwoShortExtensions) {
  const auto matrix = sequence::matrix_named("BLOSUM62").scores;
  sequence::ScoreTable<std::int16_t> scores{};
  for (std::size_t row = 0; row < scores.size(); ++row)
    std::ranges::copy(matrix[row], scores[row].begin());
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Lineage lineage(seed, sequence::residue_names);
    const Scheme scheme(scores, static_cast<int>(2 + seed % 5), static_cast<int>(1 + seed % 2));
    const std::array queries{lineage.fresh(1 + lineage.below(24)),
                             lineage.fresh(1 + lineage.below(24))};
    const std::array subjects{lineage.relative(queries[0], 2), lineage.relative(queries[1], 2)};
    const auto sides = [](const std::array<Letters, 2>& two) {
      return std::array<Extension::Side, 2>{
          {{two[0].data(), 1, two[0].size()}, {two[1].data(), 1, two[1].size()}}};
    };
    const Glance glance{&matrix, scheme.gap_open, scheme.gap_extend,
                        100,     sides(queries),  sides(subjects)};
    const int best = best_extension(scheme, queries[0], subjects[0]) +
                     best_extension(scheme, queries[1], subjects[1]);
    on_every_simd([&] { EXPECT_EQ(glance.score(), std::min(best, Glance::high)) << seed; });
  }
}

TEST(ProteinSearch, NothingButTheInputChangesTheHits) {
  const std::vector<Letters> family = Lineage(1, acids).family(1200, 500);
  const auto queries = residues(std::span(family).first(12));
  const auto database = residues(family);
  EXPECT_GT(database.letters(), 1 << 17);
  Cluster alone;
  Context plain(alone, {.threads = 1});
  const Found expected(plain, queries, database,
                       {.task = Task::blastp, .topology = Topology::unified});
  EXPECT_GT(expected.summary.hits, 100);
  on_every_simd([&] {
    for (const auto topology : {Topology::automatic, Topology::separate}) {
      Context context(
          world(), {.threads = 3, .memory_bytes = topology == Topology::separate ? 1U << 16 : 0U});
      const Found found(context, queries, database, {.task = Task::blastp, .topology = topology});
      EXPECT_EQ(found.texts, world().is_root() ? expected.texts : std::vector<std::string>());
    }
  });
}

TEST(ProteinSearch, AQueryHasTheSameHitsInAnyCompany) {
  Cluster alone;
  Context context(alone);
  const std::vector<Letters> family = Lineage(2, acids).family(600, 300);
  const auto database = residues(family);
  for (const char* matrix : {"BLOSUM62", "BLOSUM45", "BLOSUM80", "PAM30"}) {
    const search::Options options{.task = Task::blastp, .evalue = 1000, .matrix = matrix};
    const Found together(context, residues(std::span(family).first(20)), database, options);
    for (std::size_t query = 0; query < 20; ++query)
      EXPECT_EQ(
          Found(context, residues(std::span(family).subspan(query, 1)), database, options).texts[0],
          together.texts[query])
          << matrix;
  }
}

TEST(ProteinSearch, AProteinAsLongAsTitinIsOneHit) {
  Context context(world());
  Lineage lineage(3, acids);
  const Letters query = lineage.fresh(35'000);
  search::run(context, residues(std::array{query}),
              residues(std::array{lineage.relative(query, 8)}),
              {.task = Task::blastp, .evalue = 1e-9}, [&](const search::QueryHits& found) {
                ASSERT_EQ(found.hits.size(), 1);
                EXPECT_GT(found.hits[0].in_query.size(), 34'950);
                EXPECT_GT(found.hits[0].score, 100'000);
              });
}
}  // namespace
}  // namespace whorl::test
