#include "learn/mf_samples.hpp"
#include "support/every_simd.hpp"
#include "support/failure.hpp"
#include "support/world.hpp"

namespace whorl::test {
namespace {
using mf::Method;
using mf::Solver;
using testing::DoubleNear;
using testing::Pointwise;

std::vector<mf::Options> every_way(std::size_t rank) {
  return {
      {.rank = rank, .iterations = 3, .solver = Solver::cholesky},
      {.rank = rank, .iterations = 3, .solver = Solver::cg, .validation = 0.1},
      {.rank = rank, .is_implicit = true, .iterations = 3, .lambda = 5, .solver = Solver::cholesky},
      {.rank = rank, .is_implicit = true, .iterations = 3, .lambda = 5, .solver = Solver::cg},
      {.rank = rank, .method = Method::sgd, .iterations = 3, .validation = 0.1}};
}

TEST(Mf, ResultsAreTheSameOnAnyThreadsAndRanks) {
  Cluster alone;
  Context plain(alone, {.threads = 1});
  Context context(world(), {.threads = 3});
  for (const mf::Options& options : every_way(15)) {
    EXPECT_EQ(some_predictions(SampleRatings(world(), 700, 300, 70'000).fit(context, options)),
              some_predictions(SampleRatings(alone, 700, 300, 70'000).fit(plain, options)));
  }
}

TEST(Mf, InstructionSetsDifferOnlyByRounding) {
  const SampleRatings ratings(world(), 120, 80, 3000);
  for (const std::size_t rank : {1, 14, 16, 33}) {
    for (const mf::Options& options : every_way(rank)) {
      Context first(world());
      const auto expected = some_predictions(ratings.fit(first, options));
      on_every_simd([&] {
        Context context(world());
        EXPECT_THAT(some_predictions(ratings.fit(context, options)),
                    Pointwise(DoubleNear(0.01), expected));
      });
    }
  }
}

TEST(Mf, ConjugateGradientsEndWhereExactSolutionsDo) {
  Context context(world());
  const SampleRatings ratings(world(), 120, 80, 5000);
  mf::Options options{.rank = 4, .iterations = 80, .lambda = 0.05, .solver = Solver::cholesky};
  const auto exact = some_predictions(ratings.fit(context, options));
  options.solver = Solver::cg;
  EXPECT_THAT(some_predictions(ratings.fit(context, options)), Pointwise(DoubleNear(0.01), exact));
}

TEST(Mf, RecommendationsAreTheBestUnseenPredictions) {
  Context context(world());
  const mf::Model model = SampleRatings(world(), 21, 70, 500).fit(context, {.rank = 5});
  std::vector<std::uint32_t> users{mf::unknown};
  for (std::uint32_t user = 0; user < 21; ++user) users.push_back(user);
  const auto best = mf::Recommender(model).best(context, users, 60);
  for (std::size_t row = 0; row < users.size(); ++row) {
    std::vector<double> expected;
    for (std::uint32_t item = 0; item < 70; ++item) {
      if (row == 0 || std::ranges::count(model.seen.row(users[row]), item) == 0)
        expected.push_back(mf::predict(model, users[row], item));
    }
    std::ranges::sort(expected, std::greater());
    expected.resize(std::min<std::size_t>(expected.size(), 60));
    std::vector<double> scores;
    for (const auto& [item, score] : best.row(row)) {
      EXPECT_EQ(score, mf::predict(model, users[row], item));
      scores.push_back(score);
    }
    EXPECT_THAT(scores, Pointwise(DoubleNear(1e-5), expected));
  }
}

TEST(Mf, DivergenceNamesTheLearningRate) {
  Context context(world());
  const SampleRatings ratings(world(), 120, 80, 5000);
  EXPECT_THAT(
      [&] {
        std::ignore =
            ratings.fit(context, {.rank = 4, .method = Method::sgd, .learning_rate = 500});
      },
      fails_with<Error>("learning rate, which is 500"));
}
}  // namespace
}  // namespace whorl::test
