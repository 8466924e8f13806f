#include <gmock/gmock.h>

#include "learn/pls_samples.hpp"
#include "support/every_simd.hpp"
#include "support/world.hpp"

namespace whorl::test {
namespace {
constexpr std::size_t streamed_rows = 100'700;

std::vector<double> fit_alone(RealMatrixView rows, const pls::Spec& spec,
                              const pls::Options& options) {
  Cluster alone;
  Context context(alone, {.threads = 1});
  return fit_numbers(context, rows, spec, options);
}

TEST(Pls, RanksMayHaveAnySharesOfTheRows) {
  Context context(world(), {.threads = 3});
  const pls::Options options{.bootstrap = 30, .predict_folds = 4};
  for (const std::size_t rows : {std::size_t{40}, std::size_t{4096}, streamed_rows}) {
    const auto answers = make_answers(rows, 5);
    const auto expected = fit_alone(answers.view(), make_spec(5, true), options);
    for (const std::size_t step : {std::size_t{0}, std::size_t{7}, rows / world().size()}) {
      const std::size_t first = world().rank() * step;
      const std::size_t own = world().rank() + 1 == world().size() ? rows - first : step;
      EXPECT_EQ(fit_numbers(context, answers.view().slice(first, own), make_spec(5, true), options),
                expected);
    }
  }
}

TEST(Pls, InstructionSetsAgreeAndThoseThatFuseToTheBit) {
  const pls::Options options{.bootstrap = 5, .predict_folds = 2};
  for (std::size_t columns = 4; columns < 36; ++columns) {
    SCOPED_TRACE(columns);
    const auto answers = make_answers(columns == 5 ? streamed_rows : 300, columns);
    const auto spec = make_spec(columns, columns % 2 == 1);
    const auto widest = fit_alone(answers.view(), spec, options);
    on_every_simd([&] {
      const double tolerance = active_simd() == Simd::baseline ? 1e-9 : 0;
      EXPECT_THAT(fit_alone(answers.view(), spec, options),
                  testing::Pointwise(testing::DoubleNear(tolerance), widest));
    });
  }
}
}  // namespace
}  // namespace whorl::test
