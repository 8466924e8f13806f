// The CPU is the oracle, to the bit where it has fused multiply-adds.
#include "gpu/on_gpu.hpp"
#include "learn/pls_samples.hpp"
#include "support/failure.hpp"
#include "whorl/core/simd.hpp"

namespace whorl::test {
namespace {
class GpuPls : public OnGpu {
 protected:
  void expect_same(std::size_t rows, std::size_t columns, const pls::Options& options,
                   std::size_t budget = 0) {
    const auto answers = make_answers(rows, columns);
    const auto spec = make_spec(columns, /*is_moderated=*/columns % 2 == 1);
    Context context = open(budget);
    Context on_cpu(context.cluster());
    EXPECT_THAT(fit_numbers(context, answers.view(), spec, options),
                testing::Pointwise(testing::DoubleNear(active_simd() == Simd::baseline ? 1e-9 : 0),
                                   fit_numbers(on_cpu, answers.view(), spec, options)));
    EXPECT_EQ(context.gpu()->free_bytes(), context.gpu()->budget_bytes());
    EXPECT_GT(context.gpu()->uploaded_bytes(),
              answers.values().size_bytes() * (options.bootstrap > 0 ? 2 : 0.5));
  }
};

TEST_F(GpuPls, ThePass) {
  expect_same(30, 4, {});
  expect_same(5000, 18, {.missing = pls::Missing::drop});
  expect_same(9000, 6, {}, 300 << 10);
}

TEST_F(GpuPls, HeldRows) {
  expect_same(200, 7, {.bootstrap = 50, .predict_folds = 13});
  expect_same(200, 4, {.bootstrap = 100}, 150 << 10);
}

TEST_F(GpuPls, StreamedRows) {
  expect_same(100'100, 4, {.bootstrap = 26, .predict_folds = 2}, 1 << 20);
}

TEST_F(GpuPls, ABudgetTooSmallForABlockIsAnError) {
  Context context = open(64 << 10);
  EXPECT_THAT([&] { fit_numbers(context, make_answers(3000, 8).view(), make_spec(8), {}); },
              fails_with<Error>("a block of rows"));
}
}  // namespace
}  // namespace whorl::test
