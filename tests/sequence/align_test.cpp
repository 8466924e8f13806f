#include <gmock/gmock.h>

#include "sequence/reads.hpp"
#include "support/every_simd.hpp"
#include "support/failure.hpp"
#include "support/world.hpp"

namespace whorl::test {
namespace {
using pipeline::Topology;

/// The best score of a whole table, less 5 for each clipped end.
int optimum(const Letters& read, std::span<const std::uint8_t> window) {
  std::vector<int> cells(window.size() + 1, 0);
  std::vector<int> insertions(cells.size(), -99);
  int best = -99;
  for (std::size_t row = 0; row < read.size(); ++row) {
    int corner = std::exchange(cells[0], -5);
    for (int deletion = -99, column = 1; column < std::ssize(cells); ++column) {
      const int pair = read[row] == sequence::any_base   ? -1
                       : read[row] == window[column - 1] ? 1
                                                         : -4;
      insertions[column] = std::max(insertions[column], cells[column] - 6) - 1;
      deletion = std::max(deletion, cells[column - 1] - 6) - 1;
      corner =
          std::exchange(cells[column], std::max({corner + pair, insertions[column], deletion, -5}));
      best = std::max(best, cells[column] - (row + 1 == read.size() ? 0 : 5));
    }
  }
  return best;
}

TEST(Align, ScoresAreThoseOfAWholeTable) {
  Evolution evolution(1);
  const Letters contig = evolution.bases(60'000);
  align::Reads reads;
  std::vector<int> expected;
  for (std::size_t number = 0; number < 1500; ++number) {
    const auto window = std::span(contig).subspan(evolution.below(contig.size() - 500), 500);
    Letters read(window.begin() + 50,
                 window.begin() + 180 + static_cast<int>(evolution.below(170)));
    const auto gap = read.begin() + static_cast<int>(evolution.below(read.size() - 12));
    if (number % 3 == 0) read.erase(gap, gap + static_cast<int>(evolution.below(12)));
    read = evolution.mutated(read, 40 + evolution.below(200));
    if (number % 7 == 0) read[evolution.below(read.size())] = sequence::any_base;
    expected.push_back(optimum(read, window));
    add_read(reads, number, number % 2 == 0 ? read : reverse_complement(read));
  }
  on_every_simd([&] {
    Context context(world(), {.threads = 2});
    const Aligned aligned(context, align::build_index(context, packed({contig})), reads, {});
    EXPECT_EQ(aligned.summary.tally.mapped, reads.size());
    for (std::size_t read = 0; read < aligned.texts.size(); ++read) {
      int score = 0;
      Range piece;
      std::istringstream(aligned.texts[read]) >> score >> piece.begin >> piece.end;
      EXPECT_EQ(
          score - (piece.begin > 0 ? 5 : 0) - (piece.end < reads.letters(read).size() ? 5 : 0),
          expected[read])
          << read << ": " << aligned.texts[read];
    }
  });
}

TEST(Align, NothingButTheReadsDecides) {
  const Genomes genomes(2, 40'000);
  const align::Reads reads = pairs_from(genomes.records, 1500);
  Cluster lone;
  Context alone(lone, {.threads = 1});
  const align::Index index = align::build_index(alone, packed(genomes.records));
  const Aligned expected(alone, index, reads, {.is_paired = true}, reads.size());
  const align::Tally& tally = expected.summary.tally;
  EXPECT_GT(std::min({tally.rescued, tally.supplementary, tally.refined, tally.proper}), 10);
  EXPECT_NEAR(expected.summary.insert_sizes.mean, 300, 10);
  const auto expect_same = [&](const align::Index& other, Topology topology, std::size_t batch) {
    Context context(world(), {.threads = 3});
    const Aligned found(context, other, reads, {.is_paired = true, .topology = topology}, batch);
    EXPECT_EQ(found.summary.tally.by_quality, tally.by_quality);
    if (world().is_root()) {
      EXPECT_EQ(found.texts, expected.texts);
    }
  };
  for (const auto topology : {Topology::automatic, Topology::unified, Topology::mixed})
    expect_same(index, topology, 1000);
  expect_same(align::build_index(alone, packed(genomes.records), true), Topology::separate, 2000);
  on_every_simd([&] { expect_same(index, Topology::separate, 14); });
}

TEST(Align, EqualCopiesShareTheReadsAtQualityZero) {
  Evolution evolution(3);
  const Letters unit = evolution.bases(100);
  align::Reads reads;
  for (std::size_t number = 0; number < 300; ++number) add_read(reads, number, unit);
  Context context(world());
  for (const std::size_t copies : {2, 1000}) {
    const align::Index index = align::build_index(context, packed(std::vector(copies, unit)));
    const Aligned aligned(context, index, reads, {});
    EXPECT_THAT(aligned.summary.tally.by_quality, testing::ElementsAre(300));
    const Aligned other(context, index, reads, {.seed = 1});
    if (!world().is_root()) continue;
    EXPECT_LT(std::ranges::count(aligned.texts, aligned.texts[0]), 10 + 360 / copies);
    EXPECT_NE(aligned.texts, other.texts);
  }
}

TEST(Align, RefusesWhatItCannotDo) {
  align::Reads reads;
  EXPECT_THAT([&] { add_read(reads, 0, Letters(10'001, 1)); }, fails_with<InputError>("10,000"));
  add_read(reads, 0, Letters(10'000, 1));
  Context context(world());
  const align::Index index = align::build_index(context, packed({Letters(500, 1)}));
  EXPECT_THAT([&] { Aligned(context, index, reads, {.is_paired = true}); },
              fails_with<InputError>("odd number"));
  EXPECT_THAT([] { std::ignore = align::InsertSizes::around(300, 0); },
              fails_with<UsageError>("positive"));
}
}  // namespace
}  // namespace whorl::test
