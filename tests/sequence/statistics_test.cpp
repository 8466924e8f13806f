#include <gtest/gtest.h>

#include <array>
#include <map>

#include "whorl/core/random.hpp"
#include "whorl/sequence/search/dust.hpp"
#include "whorl/sequence/search/statistics.hpp"

namespace whorl::test {
namespace {
using namespace search;
using Letters = std::vector<std::uint8_t>;
const ScoreStatistics megablast_statistics = gapped_statistics({1, 2, 0, 0});
const ScoreStatistics blastn_statistics = gapped_statistics({2, 3, 5, 2});

/// Random bases, between short units repeated with a few errors, and now and then an N.
Letters make_repeats(std::uint64_t seed, std::size_t length) {
  const Random random(seed);
  Letters letters;
  for (std::size_t at = 0; at < length; ++at) {
    const std::size_t period = random.below(8, 0, at / 45);
    const bool repeats = period > 0 && at >= period && random.below(12, 1, at) > 0;
    letters.push_back(random.below(400, 3, at) == 0           ? 15
                      : repeats && letters[at - period] != 15 ? letters[at - period]
                                                              : 1 << random.below(4, 2, at));
  }
  return letters;
}

/// Scores every stretch of up to 64 letters.
std::vector<bool> mask_by_definition(const Letters& letters) {
  std::vector<bool> is_masked(letters.size());
  std::map<std::pair<std::size_t, std::size_t>, double> best_within;
  for (std::size_t length = 4; length <= 64; ++length) {
    for (std::size_t begin = 0; begin + length <= letters.size(); ++begin) {
      const std::span stretch(&letters[begin], length);
      if (std::ranges::count(stretch, 15) > 0) continue;
      std::array<int, 4096> counts{};
      double pairs = 0;
      for (std::size_t at = 2; at < length; ++at)
        pairs += counts[stretch[at] << 8 | stretch[at - 1] << 4 | stretch[at - 2]]++;
      const double score = pairs / static_cast<double>(length - 3);
      const double best =
          std::max(best_within[{begin, length - 1}], best_within[{begin + 1, length - 1}]);
      best_within[{begin, length}] = std::max(score, best);
      for (std::size_t at = 0; score > 2 && score >= best && at < length; ++at)
        is_masked[begin + at] = true;
    }
  }
  return is_masked;
}

TEST(Dust, MasksWhatItsDefinitionSays) {
  std::size_t stretches = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const Letters letters = make_repeats(seed, seed * 20);
    std::vector<bool> is_masked(letters.size());
    for (const Range stretch : find_dust(letters)) {
      EXPECT_TRUE(stretch.begin == 0 || !is_masked[stretch.begin - 1]);
      for (std::size_t at = stretch.begin; at < stretch.end; ++at) is_masked[at] = true;
      ++stretches;
    }
    EXPECT_EQ(is_masked, mask_by_definition(letters)) << seed;
  }
  EXPECT_GT(stretches, 50);
}

// As BLAST+ 2.12.0 printed them for five random records of 20,000 letters.
TEST(Statistics, ScoresMeanWhatTheyDoToBlast) {
  const auto texts = [](const ScoreStatistics& statistics, std::size_t query, int score) {
    return evalue_text(SearchSpace(statistics, query, 100'000, 5).evalue(score)) + " " +
           bits_text(statistics.bits(score));
  };
  EXPECT_EQ(texts(megablast_statistics, 30, 30), "1.64e-11 56.5");
  EXPECT_EQ(texts(megablast_statistics, 1000, 79), "5.48e-37 147");
  EXPECT_EQ(texts(blastn_statistics, 30, 22), "0.66 21.1");
  EXPECT_EQ(texts(blastn_statistics, 1000, 159), "5.21e-36 144");
  EXPECT_EQ(texts(blastn_statistics, 1000, 26), "3.5 24.7");
}

TEST(Statistics, NumbersHaveTheDigitsThatBlastGivesThem) {
  for (const auto& [evalue, text] : {std::pair(9e-181, "0.0"),
                                     {1.234e-100, "1.23e-100"},
                                     {0.00089, "8.90e-04"},
                                     {0.00091, "0.001"},
                                     {0.123, "0.12"},
                                     {1.26, "1.3"},
                                     {12.6, "13"}}) {
    EXPECT_EQ(evalue_text(evalue), text);
  }
  for (const auto& [bits, text] :
       {std::pair(28.34, "28.3"), {99.95, "99"}, {1234.9, "1234"}, {123456.0, "1.235e+05"}}) {
    EXPECT_EQ(bits_text(bits), text);
  }
}
}  // namespace
}  // namespace whorl::test
