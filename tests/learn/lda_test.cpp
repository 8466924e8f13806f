#include <cmath>
#include <set>

#include "learn/lda_samples.hpp"
#include "support/every_simd.hpp"
#include "support/failure.hpp"
#include "support/world.hpp"

namespace whorl::test {
namespace {
using lda::Count;
using lda::Sync;

double log_evidence(const std::map<std::size_t, std::map<std::size_t, double>>& rows, double prior,
                    double columns) {
  double sum = 0;
  for (const auto& [row, counts] : rows) {
    double total = 0;
    for (const auto& [column, count] : counts) {
      sum += std::lgamma(count + prior) - std::lgamma(prior);
      total += count;
    }
    sum += std::lgamma(columns * prior) - std::lgamma(columns * prior + total);
  }
  return sum;
}

/// The documents "a a b" and "b c c". Topics are interchangeable, so a state is a way to group the
/// tokens, and states of one likelihood count as one.
class TinyCorpus {
 public:
  explicit TinyCorpus(const lda::Options& options) : options_(options) {
    documents_.add_row(std::vector<Count>{{0, 2}, {1, 1}});
    documents_.add_row(std::vector<Count>{{1, 1}, {2, 2}});
    enumerate(0, 0, 1);
  }

  /// Pearson's statistic for the ends of many runs, in deviations above its mean.
  double misfit(std::size_t runs) {
    Cluster alone;
    Context context(alone, {.threads = 1});
    std::map<long, double> seen;
    for (options_.seed = 0; options_.seed < runs; ++options_.seed) {
      const long state = key(lda::fit(context, documents_, 3, options_).log_likelihood);
      EXPECT_TRUE(weights_.contains(state));
      ++seen[state];
    }
    double statistic = 0;
    double cells = 0;
    for (const auto& [state, weight] : weights_) {
      const double expected = weight / total_ * static_cast<double>(runs);
      if (expected < 5) continue;
      statistic += std::pow(seen[state] - expected, 2) / expected;
      ++cells;
    }
    EXPECT_GE(cells, 8);
    return (statistic - cells) / std::sqrt(2 * cells);
  }

 private:
  static long key(double log_likelihood) { return std::lround(log_likelihood * 1e6); }

  void enumerate(std::size_t token, std::size_t groups, double labellings) {
    const auto topics = static_cast<double>(options_.topics);
    if (token < words.size()) {
      for (std::size_t group = 0; group <= groups && group < options_.topics; ++group) {
        groups_.at(token) = group;
        enumerate(token + 1, std::max(groups, group + 1),
                  labellings * (group == groups ? topics - static_cast<double>(groups) : 1));
      }
      return;
    }
    std::map<std::size_t, std::map<std::size_t, double>> of_documents;
    auto of_topics = of_documents;
    for (std::size_t at = 0; at < words.size(); ++at) {
      ++of_documents[at / 3][groups_.at(at)];
      ++of_topics[groups_.at(at)][words.at(at)];
    }
    const double joint = log_evidence(of_documents, options_.alpha, topics) +
                         log_evidence(of_topics, options_.beta, 3);
    weights_[key(joint / words.size())] += labellings * std::exp(joint);
    total_ += labellings * std::exp(joint);
  }

  static constexpr std::array<std::size_t, 6> words{0, 0, 1, 1, 2, 2};
  lda::Options options_;
  lda::Counts documents_;
  std::array<std::size_t, 6> groups_{};
  std::map<long, double> weights_;
  double total_ = 0;
};

TEST(Lda, SampledFrequenciesMatchTheExactPosterior) {
  if (world().size() > 1) GTEST_SKIP() << "one rank is enough";
  // The first two use the dense sampler, and the last the sparse one.
  for (const auto& [topics, alpha] :
       {std::pair<std::size_t, double>(2, 0.5), {40, 0.05}, {300, 0.007}}) {
    TinyCorpus corpus({.topics = topics, .iterations = 20, .alpha = alpha, .beta = 0.25});
    EXPECT_LT(corpus.misfit(6000), 4) << topics;
  }
}

TEST(Lda, EverySamplerFindsPlantedTopics) {
  Context context(world());
  const lda::Counts documents = planted(world(), 600, 60, 20);
  for (const Sync sync : {Sync::rotate, Sync::local_global, Sync::frozen}) {
    const auto result =
        lda::fit(context, documents, 200, {.topics = 16, .iterations = 120, .sync = sync});
    std::set<std::uint32_t> found;
    for (const std::vector<Count>& top : lda::top_words(world(), result.topics, 8)) {
      const auto is_like_first = [&](Count word) { return word.of / 20 == top[0].of / 20; };
      if (top.size() == 8 && std::ranges::all_of(top, is_like_first)) found.insert(top[0].of / 20);
    }
    EXPECT_EQ(found.size(), 10) << name(sync);
  }
}

TEST(Lda, ResultsAreTheSameOnAnyThreadsRanksAndInstructions) {
  Cluster alone;
  for (const std::size_t topics : {1, 21, 300}) {
    for (const Sync sync : {Sync::rotate, Sync::local_global, Sync::frozen}) {
      const lda::Options options{topics, 4, 0.1, 0.01, sync, 2, 2};
      Context plain(alone, {.threads = 1});
      const auto expected =
          essence(alone, lda::fit(plain, planted(alone, 900, 90, 150), 1600, options));
      on_every_simd([&] {
        Context context(world(), {.threads = 3});
        const auto result = lda::fit(context, planted(world(), 900, 90, 150), 1600, options);
        EXPECT_TRUE(essence(world(), result) == expected) << topics << name(sync);
      });
    }
  }
}

TEST(Lda, CountsMayPass16Bits) {
  Context context(world());
  lda::Counts documents;
  if (world().is_root()) documents.add_row(std::vector<Count>{{0, 140'000}, {1, 3}});
  for (const Sync sync : {Sync::rotate, Sync::frozen}) {
    const auto result =
        lda::fit(context, documents, 2, {.topics = 2, .iterations = 2, .sync = sync});
    EXPECT_EQ(result.topic_sizes[0] + result.topic_sizes[1], 140'003);
    EXPECT_GT(std::ranges::max(result.topic_sizes), 65'535);
  }
}

TEST(Lda, FittedPriorsExplainTheDataBetter) {
  Context context(world());
  const lda::Counts documents = planted(world(), 400, 60, 20);
  lda::Options options{.topics = 10, .iterations = 60, .alpha = 3, .beta = 1, .burn_in = 10};
  const double fixed = lda::fit(context, documents, 200, options).log_likelihood;
  options.optimize_every = 5;
  const lda::Result fitted = lda::fit(context, documents, 200, options);
  EXPECT_GT(fitted.log_likelihood, fixed + 0.3);
  EXPECT_LT(std::ranges::max(fitted.priors.alpha), 0.5);
  EXPECT_LT(fitted.priors.beta, 0.2);
}

TEST(Lda, UnfitDocumentsAreRefusedOnAllRanks) {
  Context context(world());
  lda::Counts documents;
  const auto fit = [&] { std::ignore = lda::fit(context, documents, 2, {.topics = 2}); };
  EXPECT_THAT(fit, fails_with<InputError>("no tokens"));
  if (world().is_root()) documents.add_row(std::vector<Count>{{2, 1}});
  EXPECT_THAT(fit, fails_with<InputError>("vocabulary"));
}
}  // namespace
}  // namespace whorl::test
