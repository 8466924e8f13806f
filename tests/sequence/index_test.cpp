// The oracle sorts all suffixes as strings.
#include <gmock/gmock.h>

#include "sequence/genomes.hpp"
#include "support/failure.hpp"
#include "whorl/sequence/align/index.hpp"

namespace whorl::test {
namespace {
using align::Bwt;

std::string both_strands(const align::Index& index) {
  std::string text;
  for (std::size_t at = 0; at < index.reference().letters(); ++at)
    text += static_cast<char>(sequence::base_at(index.parts().reference.words.data(), at));
  for (std::size_t at = text.size(); at-- > 0;) text += static_cast<char>(3 - text[at]);
  return text;
}

void expect_sound(const std::vector<Letters>& contigs, bool is_wide) {
  Cluster alone;
  Context context(alone, {.threads = 3});
  const align::Index index = align::build_index(context, packed(contigs), is_wide);
  const Bwt& bwt = index.bwt();
  ASSERT_EQ(bwt.is_wide, is_wide);
  const std::string text = both_strands(index);
  std::vector<std::string_view> suffixes;
  for (std::size_t at = 0; at <= text.size(); ++at)
    suffixes.push_back(std::string_view(text).substr(at));
  std::ranges::sort(suffixes);
  for (std::uint64_t first = 1; first < suffixes.size(); ++first) {
    std::uint64_t row = first;
    std::uint64_t steps = 0;
    for (; !bwt.is_sampled(row); ++steps) row = bwt.step_back(row);
    ASSERT_EQ(bwt.position_in(bwt.sample_for(row)) + steps, text.size() - suffixes[first].size());
  }

  const auto rows_of = [&](std::string_view bases) {
    const auto [first, last] = std::ranges::equal_range(
        suffixes, bases, {},
        [&](std::string_view suffix) { return suffix.substr(0, bases.size()); });
    return Range{static_cast<std::size_t>(first - suffixes.begin()),
                 static_cast<std::size_t>(last - suffixes.begin())};
  };
  Evolution evolution(1);
  for (int trial = 0; trial < 100; ++trial) {
    const std::size_t end =
        trial < 20 ? std::min<std::size_t>(trial, text.size()) : evolution.below(text.size() + 1);
    align::Interval rows{0, suffixes.size()};
    std::uint64_t word = 0;
    for (std::size_t length = 1; length <= std::min<std::size_t>(end, 25); ++length) {
      rows = bwt.prepend(rows, text[end - length]);
      word = word << 2 | static_cast<std::uint64_t>(text[end - length]);
      ASSERT_EQ((Range{rows.first, rows.first + rows.size}),
                rows_of(text.substr(end - length, length)));
      ASSERT_EQ(rows.mirror, rows_of(text.substr(text.size() - end, length)).begin);
      if (std::cmp_not_equal(length, bwt.jump_bases)) continue;
      ASSERT_EQ(std::pair(bwt.jump(word).first, bwt.jump(word).size),
                std::pair(rows.first, rows.size));
    }
  }
}

TEST(Index, TinyReferences) {
  Evolution evolution(2);
  for (const std::size_t bases : {1, 2, 7, 16, 31, 32, 33, 64, 96, 511, 512, 513})
    expect_sound({evolution.bases(bases)}, bases % 2 == 0);
}

TEST(Index, SeveralBlocksWithEitherWidth) {
  for (const bool is_wide : {false, true}) expect_sound(Genomes(3, 25'000).records, is_wide);
}

TEST(Index, RepeatsLongerThanTheSamplesPeriod) {
  Evolution evolution(4);
  const Letters unit = evolution.bases(5000);
  Letters satellite;
  for (int copy = 0; copy < 700; ++copy) satellite.insert(satellite.end(), {1, 8, 8, 2, 2});
  expect_sound({unit, Letters(4100, 1), reverse_complement(unit), satellite, unit}, false);
  expect_sound({Letters(4096, 8)}, false);
}

TEST(Index, HasTheReferenceInUnderFourBytesABase) {
  Cluster alone;
  Context context(alone);
  // Its table of jumps is as large as one gets.
  Letters contig = Evolution(5).bases(187'300);
  std::fill_n(contig.begin() + 50, 900, sequence::any_base);
  const align::Index index = align::build_index(context, packed({contig}));
  EXPECT_THAT(static_cast<double>(index.bytes()) / 187'300, testing::DoubleNear(3.95, 0.04));
  Letters unpacked(contig.size());
  index.reference().unpack(0, unpacked);
  EXPECT_EQ(unpacked, contig);
  align::Index::Parts parts = index.parts();
  parts.blocks = parts.blocks.subspan(1);
  EXPECT_THAT([&] { align::Index(parts, nullptr); }, fails_with<InputError>("don't fit"));
}
}  // namespace
}  // namespace whorl::test
