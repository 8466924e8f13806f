// Topic models and factorizations. The CPU is the oracle.
#include "gpu/on_gpu.hpp"
#include "learn/lda_samples.hpp"
#include "learn/mf_samples.hpp"
#include "support/failure.hpp"

namespace whorl::test {
namespace {
using GpuLda = OnGpu;
using GpuMf = OnGpu;

TEST_F(GpuLda, ResultsAreTheCpus) {
  for (const std::size_t topics : {1, 12, 300}) {
    Context context = open();
    Cluster& cluster = context.cluster();
    Context on_cpu(cluster);
    const lda::Counts documents = planted(cluster, 30, 40, 20);
    const lda::Options options{.topics = topics, .iterations = 2, .sync = lda::Sync::frozen};
    EXPECT_TRUE(essence(cluster, lda::fit(context, documents, 200, options)) ==
                essence(cluster, lda::fit(on_cpu, documents, 200, options)))
        << topics;
    EXPECT_EQ(context.gpu()->free_bytes(), context.gpu()->budget_bytes());
  }
}

TEST_F(GpuLda, ACorpusOfTenTimesTheBudgetStreams) {
  constexpr std::size_t budget = 16 << 10;
  Context context = open(budget);
  Cluster& cluster = context.cluster();
  Context on_cpu(cluster);
  const lda::Counts documents = planted(cluster, 300, 100, 5);
  const lda::Options options{.topics = 8, .iterations = 1, .sync = lda::Sync::frozen};
  EXPECT_TRUE(essence(cluster, lda::fit(context, documents, 50, options)) ==
              essence(cluster, lda::fit(on_cpu, documents, 50, options)));
  EXPECT_GT(context.gpu()->uploaded_bytes(), 10 * budget);
}

TEST_F(GpuMf, AlsDiffersFromTheCpusOnlyByRounding) {
  for (const bool is_implicit : {false, true}) {
    for (const mf::Solver solver : {mf::Solver::cholesky, mf::Solver::cg}) {
      Context context = open(solver == mf::Solver::cg ? 12 << 10 : 0);
      Context on_cpu(context.cluster());
      const SampleRatings ratings(context.cluster(), 40, 25, 900);
      const mf::Options options{
          .rank = 5, .is_implicit = is_implicit, .iterations = 2, .solver = solver};
      EXPECT_THAT(some_predictions(ratings.fit(context, options)),
                  testing::Pointwise(testing::DoubleNear(0.01),
                                     some_predictions(ratings.fit(on_cpu, options))));
      EXPECT_GT(context.gpu()->uploaded_bytes(), 0);
    }
  }
}
}  // namespace
}  // namespace whorl::test
