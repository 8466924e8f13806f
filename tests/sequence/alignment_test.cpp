#include <gtest/gtest.h>

#include "sequence/genomes.hpp"
#include "support/every_simd.hpp"
#include "whorl/sequence/search/aligner.hpp"

namespace whorl::test {
namespace {
using namespace search;

/// Twice the best score of any two beginnings, by Gotoh's whole table.
int best_extension(const Rules& rules, const Letters& query, const Letters& subject) {
  constexpr int none = -1'000'000;
  const Costs& costs = rules.costs;
  const int open = 2 * costs.gap_open;
  const int extend =
      costs.has_linear_gaps() ? costs.match + 2 * costs.mismatch : 2 * costs.gap_extend;
  std::vector<int> row(subject.size() + 1, none);
  std::vector<int> down(row);
  int best = 0;
  for (std::size_t across = 0; across <= query.size(); ++across) {
    int corner = none;
    int along = none;
    for (std::size_t at = 0; at <= subject.size(); ++at) {
      down[at] = std::max(down[at], row[at] - open) - extend;
      const int paired = across > 0 && at > 0
                             ? corner + 2 * rules.score(query[across - 1], subject[at - 1])
                             : none;
      corner = std::exchange(row[at], across + at == 0 ? 0 : std::max({paired, down[at], along}));
      along = std::max(along, row[at] - open) - extend;
      best = std::max(best, row[at]);
    }
  }
  return best;
}

/// Extends from the start, and again from the end of the reversed sequences.
void expect_best(const Options& options, Letters query, Letters subject, int drop) {
  const Rules rules(options);
  const int expected = best_extension(rules, query, subject) / 2;
  const Box all{{}, {query.size(), subject.size()}};
  for (const Point anchor : {all.begin, all.end}) {
    const Strands strands{packed({query}), packed({subject})};
    on_every_simd([&] {
      Aligner aligner(rules, strands, {});
      EXPECT_EQ(aligner.extend(anchor, all, drop), expected);
      Path path;
      aligner.trace(path);
      // Empty blocks make a gap at the anchor count.
      path.insert(anchor == all.begin ? path.begin() : path.end(),
                  {anchor.query, anchor.subject, 0});
      EXPECT_EQ(count_columns(rules, strands, path).score, expected);
    });
    std::ranges::reverse(query);
    std::ranges::reverse(subject);
  }
}

const std::array<Options, 5> scorings{
    {{.task = Task::megablast},
     {.task = Task::blastn},
     {.reward = 2, .penalty = -3},
     {.reward = 1, .penalty = -1, .gap_open = 0, .gap_extend = 2},
     {.reward = 2, .penalty = -7, .gap_open = 2, .gap_extend = 2}}};

TEST(Aligner, WithALargeDropItFindsTheBestExtension) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Evolution evolution(seed);
    const Options& options = scorings.at(seed % scorings.size());
    const Letters query = evolution.bases(2 + evolution.below(300));
    Letters subject =
        evolution.mutated(query, 4 + evolution.below(20), options.task == Task::blastn);
    subject.push_back(1);
    expect_best(options, query, subject, 400);
  }
}

TEST(Aligner, PausesChangeNoScore) {
  Evolution evolution(1);
  const Letters query = evolution.bases(9000);
  expect_best({.task = Task::blastn}, query, evolution.mutated(query, 12, /*blurs=*/true), 110);
  expect_best({.task = Task::blastn}, query, evolution.mutated(query, 700, /*blurs=*/true), 110);
}

TEST(Aligner, ItStopsWhereTheScoreHasFallenTooFar) {
  Evolution evolution(2);
  const Letters query = evolution.bases(600);
  Letters subject = query;
  std::fill_n(subject.begin() + 200, 40, sequence::any_base);
  const Strands strands{packed({query}), packed({subject})};
  const Rules rules({.task = Task::blastn});
  Aligner aligner(rules, strands, {});
  EXPECT_EQ(aligner.extend({}, {{}, {600, 600}}, 70), 2 * 200);
  EXPECT_EQ(aligner.extend({}, {{}, {600, 600}}, 90), 2 * 560 - 2 * 40);
}

TEST(Aligner, TheQuickLookDoubtsOnlyWhatFallsShort) {
  const Rules rules({.task = Task::blastn});
  std::size_t spared = 0;
  on_every_simd([&] {
    for (std::uint64_t seed = 0; seed < 2000; ++seed) {
      Evolution evolution(seed);
      const Letters query = evolution.bases(400);
      Letters subject = evolution.bases(400);
      std::copy_n(query.begin() + 193, 14, subject.begin() + 193);
      const Strands strands{packed({query}), packed({subject})};
      Aligner aligner(rules, strands, {});
      const int score = aligner.extend({200, 200}, {{}, {400, 400}}, 30);
      EXPECT_EQ(aligner.extend({200, 200}, {{}, {400, 400}}, 30, score), score) << seed;
      spared += aligner.extend({200, 200}, {{}, {400, 400}}, 30, score + 4) == 0 ? 1 : 0;
    }
  });
  EXPECT_GT(spared, 1700);
}
}  // namespace
}  // namespace whorl::test
