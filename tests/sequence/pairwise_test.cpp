// Gotoh's recurrence, written out plainly, is the oracle.
#include "sequence/proteins.hpp"
#include "support/every_simd.hpp"
#include "support/failure.hpp"
#include "support/world.hpp"
#include "whorl/sequence/pairwise/one_pair.hpp"

namespace whorl::test {
namespace {
using pairwise::Detail;
using pairwise::Mode;
using pairwise::Options;
using pairwise::Scoring;
constexpr std::array modes{Mode::local, Mode::global, Mode::semiglobal};

int plain_score(const Scoring& scoring, const Letters& query, const Letters& target) {
  const auto edge = [&](std::size_t letters) {
    return scoring.mode != Mode::global || letters == 0
               ? 0
               : -scoring.gap_open - static_cast<int>(letters) * scoring.gap_extend;
  };
  std::vector<int> cells(target.size() + 1);
  std::vector<int> downs(cells.size(), INT32_MIN / 2);
  for (std::size_t column = 0; column < cells.size(); ++column) cells[column] = edge(column);
  int best = INT32_MIN;
  for (std::size_t row = 1; row <= query.size(); ++row) {
    int diagonal = std::exchange(cells[0], edge(row));
    int across = INT32_MIN / 2;
    for (std::size_t column = 1; column < cells.size(); ++column) {
      across = std::max(across, cells[column - 1] - scoring.gap_open) - scoring.gap_extend;
      downs[column] =
          std::max(downs[column], cells[column] - scoring.gap_open) - scoring.gap_extend;
      const int paired = diagonal + scoring.scores[query[row - 1]][target[column - 1]];
      diagonal = cells[column];
      cells[column] =
          std::max({paired, across, downs[column], scoring.mode == Mode::local ? 0 : INT32_MIN});
      if (scoring.mode == Mode::local || row == query.size() || column == target.size())
        best = std::max(best, cells[column]);
    }
  }
  return scoring.mode == Mode::global ? cells.back() : best;
}

void expect_true_cigar(const Scoring& scoring, const pairwise::Pair& pair, const Letters& query,
                       const Letters& target) {
  std::istringstream steps{std::string(pair.cigar)};
  std::size_t row = pair.in_query.begin;
  std::size_t column = pair.in_target.begin;
  int score = 0;
  double same = 0;
  double columns = 0;
  char kind = 0;
  for (int count = 0; steps >> count >> kind; columns += count) {
    if (kind == 'I' || kind == 'D') {
      score -= scoring.gap_open + count * scoring.gap_extend;
      (kind == 'I' ? row : column) += static_cast<std::size_t>(count);
      continue;
    }
    for (int step = 0; step < count; ++step, ++row, ++column) {
      score += scoring.scores[query.at(row)][target.at(column)];
      ASSERT_EQ(query[row] == target[column], kind == '=');
    }
    same += kind == '=' ? count : 0;
  }
  EXPECT_EQ(std::tuple(score, row, column, same / std::max(columns, 1.0)),
            std::tuple(pair.score, pair.in_query.end, pair.in_target.end, pair.identity));
  const int whole_ends = (pair.in_query.begin == 0 || pair.in_target.begin == 0 ? 1 : 0) +
                         (row == query.size() || column == target.size() ? 1 : 0);
  EXPECT_TRUE(scoring.mode == Mode::local || whole_ends == 2);
  EXPECT_TRUE(scoring.mode != Mode::global ||
              pair.in_query.size() + pair.in_target.size() == query.size() + target.size());
}

void expect_optimal(const std::vector<Letters>& queries, const std::vector<Letters>& targets,
                    Options options) {
  const Scoring scoring(options, options.matrix.empty());
  std::vector<int> expected;
  for (const Letters& query : queries) {
    for (const Letters& target : targets) expected.push_back(plain_score(scoring, query, target));
  }
  on_every_simd([&] {
    Cluster alone;
    Context context(alone);
    for (const Detail detail : {Detail::score, Detail::cigar}) {
      options.detail = detail;
      std::vector<int> scores;
      pairwise::run(context, residues(queries), residues(targets), options, [&](auto pairs) {
        for (const pairwise::Pair& pair : pairs) {
          scores.push_back(pair.score);
          if (detail == Detail::cigar)
            expect_true_cigar(scoring, pair, queries[pair.query], targets[pair.target]);
        }
      });
      EXPECT_EQ(scores, expected);
    }
  });
}

TEST(Pairwise, AnyScoresInAnyModeAreOptimal) {
  for (std::uint64_t seed = 0; seed < 72; ++seed) {
    SCOPED_TRACE(seed);
    const bool is_dna = seed % 2 == 0;
    Lineage lineage(seed, is_dna ? "ACGTACGTACGTN" : sequence::residue_names);
    const auto up_to = [&](std::size_t usual, std::size_t most) {
      return static_cast<int>(lineage.below((lineage.below(4) == 0 ? most : usual) + 1));
    };
    Options options{
        .mode = modes[seed / 2 % 3], .gap_open = up_to(15, 1000), .gap_extend = up_to(3, 300)};
    if (options.gap_extend == 0) options.gap_open = 1 + up_to(15, 999);
    if (is_dna) {
      options.match = 1 + up_to(4, 99);
      options.mismatch = up_to(5, 100);
    } else {
      options.matrix = sequence::matrix_names()[lineage.below(8)];
    }
    std::vector<Letters> many = lineage.family(90, 20 + lineage.below(300));
    std::vector<Letters> few(many.begin(), many.begin() + 4);
    if (seed % 5 == 0) std::swap(few, many);
    expect_optimal(few, many, options);
  }
}

TEST(Pairwise, AWeakAlignmentIsFoundWhereverALongTargetIsCut) {
  Lineage lineage(5, "ACGT");
  const Letters query = lineage.fresh(400);
  std::vector<Letters> targets;
  for (std::size_t place = 0; place < 1500; place += 97) {
    // It gains so slowly that its 400 letters fit a byte, and only all of them give the score.
    Letters target = lineage.fresh(1901 + place % 4);
    for (std::size_t at = 0; at < query.size(); ++at) {
      if (at % 3 != 0) target[place + at] = query[at];
    }
    targets.push_back(target);
  }
  expect_optimal({query}, targets, {.match = 1, .mismatch = 2, .gap_open = 5, .gap_extend = 2});
}

TEST(Pairwise, ScoresPassSixteenBitsUpwardAndDownward) {
  Lineage lineage(1, "ACGT");
  const Letters query = lineage.fresh(1300);
  std::vector<Letters> targets{query};
  // Their scores cross the limits in small steps.
  for (std::size_t letters = 300; letters < 720; letters += 5)
    targets.emplace_back(query.data(), query.data() + letters);
  targets.push_back(lineage.relative(query, 30));
  for (const Mode mode : modes) {
    const Options options{
        .mode = mode, .match = 100, .mismatch = 90, .gap_open = 30, .gap_extend = 45};
    EXPECT_GT(plain_score({options, true}, query, query), UINT16_MAX);
    expect_optimal({query}, targets, options);
  }
  const Options costly{.mode = Mode::global, .gap_extend = 90};
  targets.assign(70, lineage.fresh(40));
  EXPECT_LT(plain_score({costly, true}, query, targets[0]), -UINT16_MAX);
  expect_optimal({query}, targets, costly);
}

TEST(Pairwise, WhereTheTableIsCutChangesNoAlignment) {
  for (std::uint64_t seed = 0; seed < 18; ++seed) {
    Lineage lineage(seed, seed % 2 == 0 ? "AC" : "ACGT");
    const Letters query = lineage.fresh(1 + lineage.below(2500));
    const Letters target = lineage.relative(query, 3 + lineage.below(30), 300);
    const Scoring scoring({.mode = modes[seed % 3], .gap_extend = static_cast<int>(seed / 6)},
                          true);
    const auto cigar_with = [&](std::size_t kept_cells) {
      pairwise::OnePair aligner(scoring, {}, [] {}, kept_cells);
      std::string text = std::to_string(aligner.align(query, target)) + " ";
      aligner.append_cigar(text);
      return text;
    };
    const std::string whole = cigar_with(SIZE_MAX);
    on_every_simd([&] { EXPECT_EQ(cigar_with(2000), whole) << seed; });
  }
}

TEST(PairwiseOnRanks, NothingButTheInputChangesThePairs) {
  const auto all = residues(Lineage(2, acids).family(300, 60));
  for (const Detail detail : {Detail::score, Detail::cigar}) {
    Cluster alone;
    Context plain(alone, {.threads = 1});
    const auto expected = aligned(plain, all, std::nullopt, {.detail = detail});
    EXPECT_EQ(expected.size(), 300 * 299 / 2);
    on_every_simd([&] {
      Context context(world(), {.threads = 3, .memory_bytes = 1 << 16});
      EXPECT_EQ(aligned(context, all, std::nullopt, {.detail = detail}),
                world().is_root() ? expected : std::vector<std::string>());
    });
  }
}

TEST(PairwiseOnRanks, WhatIsPastALimitIsRefused) {
  Context context(world());
  const auto many = residues(std::vector<Letters>(500'000, {0}));
  EXPECT_THAT([&] { aligned(context, many, std::nullopt, {}); },
              fails_with<InputError>("1.2e+11 pairs"));
  const auto one = residues(std::vector<Letters>{Letters(300'000, 0)});
  EXPECT_THAT([&] { aligned(context, one, one, {.gap_extend = 1000}); },
              fails_with<InputError>("the limit is 249750"));
}
}  // namespace
}  // namespace whorl::test
