#include <gmock/gmock.h>

#include <cmath>

#include "learn/map_samples.hpp"
#include "support/every_simd.hpp"
#include "support/world.hpp"

namespace whorl::test {
namespace {
using testing::DoubleNear;
using testing::Pointwise;

double stress_of(const Matrix<double>& points, const Matrix<double>& positions, bool is_sammon) {
  const auto distance = [](const Matrix<double>& rows, std::size_t one, std::size_t other) {
    double square = 0;
    for (std::size_t at = 0; at < rows.columns(); ++at)
      square += std::pow(rows.row(one)[at] - rows.row(other)[at], 2);
    return std::sqrt(square);
  };
  double stress = 0;
  for (std::size_t one = 0; one < points.rows(); ++one) {
    for (std::size_t other = 0; other < one; ++other) {
      const double given = distance(points, one, other);
      if (given > 0 || !is_sammon)
        stress += std::pow(given - distance(positions, one, other), 2) / (is_sammon ? given : 1);
    }
  }
  return stress;
}

// A run stops where its figure gets worse, so these check that it has no cause to, far from the
// end.
TEST(Mds, StressNeverRises) {
  Context context(world());
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    const std::size_t rows = seed % 3 == 0 ? 513 + 11 * seed : 20 + 9 * seed;
    const mds::Options options{.dims = 1 + seed % 4,
                               .max_iterations = 25,
                               .tolerance = 0,
                               .is_sammon = seed % 5 == 4,
                               .starts_at_random = true,
                               .seed = seed};
    const mds::Result result = mds::fit(context, {clumps(world(), rows, 6, seed).view()}, options);
    EXPECT_TRUE(std::ranges::is_sorted(result.trace, std::greater())) << seed;
    EXPECT_TRUE(result.iterations == 25 || options.dims == 1) << seed;
    EXPECT_NEAR(result.stress / stress_of(clumps(Cluster(), rows, 6, seed), result.model.positions,
                                          options.is_sammon),
                1, 1e-3)
        << seed;
  }
}

TEST(Gtm, TheObjectiveNeverFalls) {
  Context context(world());
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    const gtm::Options options{
        {4 + seed % 9, 12 - seed % 7}, {3 + seed % 3, 4}, 0.3, seed % 2 == 0 ? 0.1 : 3, 10, 0};
    const auto result =
        gtm::fit(context, clumps(world(), 200 + 37 * seed, 2 + seed, seed).view(), options);
    EXPECT_TRUE(std::ranges::is_sorted(result.trace)) << seed;
    EXPECT_EQ(result.iterations, 10) << seed;
  }
}

TEST(Maps, ThreadsAndRanksChangeNothingAndInstructionSetsOnlyRounding) {
  const auto maps_on = [](Cluster& cluster, std::size_t threads) {
    Context context(cluster, {.threads = threads});
    const Matrix<double> points = clumps(cluster, 901, 9, 1);
    std::vector all =
        listed(cluster, gtm::fit(context, points.view(), {.max_iterations = 5}).rows.means);
    for (const std::size_t dims : {2, 3, 4}) {
      const mds::Options options{
          .dims = dims, .max_iterations = 5, .sample = 300 * (dims - 1), .is_sammon = dims == 3};
      std::ranges::copy(listed(cluster, mds::fit(context, {points.view()}, options).positions),
                        std::back_inserter(all));
    }
    return all;
  };
  Cluster alone;
  const std::vector widest = maps_on(alone, 1);
  on_every_simd([&] {
    const std::vector expected = maps_on(alone, 1);
    EXPECT_EQ(maps_on(world(), 3), expected);
    EXPECT_THAT(expected, Pointwise(DoubleNear(0.02), widest));
  });
}
}  // namespace
}  // namespace whorl::test
