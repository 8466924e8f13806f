// The same bytes, however the work is divided. This program also runs under mpirun.
#include <gmock/gmock.h>

#include "learn/samples.hpp"
#include "support/every_simd.hpp"
#include "support/failure.hpp"
#include "support/world.hpp"
#include "whorl/learn/kmeans/lloyd.hpp"

namespace whorl::test {
namespace {
/// Unequal shares, with none for the second of three or more ranks.
Range my_rows(std::size_t rows) {
  const auto start = [&](std::size_t rank) {
    const std::size_t steps = rank == 2 && world().size() > 2 ? 1 : rank;
    return rows * steps * steps / (world().size() * world().size());
  };
  return {start(world().rank()), start(world().rank() + 1)};
}

MatrixView<const double> my_share(MatrixView<const double> all) {
  const Range mine = my_rows(all.rows());
  return all.slice(mine.begin, mine.size());
}

void expect_same_bytes(const Matrix<double>& points, kmeans::Options options,
                       std::span<const double> weights = {}) {
  const Bytes expected = bytes_of(fit_alone(points.view(), options, weights));
  const Range mine = my_rows(points.rows());
  if (!weights.empty()) weights = weights.subspan(mine.begin, mine.size());
  for (const auto& [threads, partition] : {std::pair(2U, false), std::pair(5U, true)}) {
    Context context(world(), {.threads = threads});
    options.partition_centers = partition;
    const auto result = kmeans::fit(context, my_share(points.view()), options, weights);
    EXPECT_EQ(result.partitioned, partition && world().size() > 1);
    EXPECT_TRUE(bytes_of(world(), result) == expected) << threads << " threads";
  }
}

TEST(KMeansScale, GreedyStartsOnEveryShape) {
  for (int shape = 0; shape < shape_count; ++shape) {
    for (const std::size_t columns : {3, 110}) {
      SCOPED_TRACE(testing::Message() << "shape " << shape << ", columns " << columns);
      expect_same_bytes(
          make_points(static_cast<Shape>(shape), 9000 / (columns > 3 ? 6 : 1), columns, 1),
          {.clusters = 37, .max_iterations = 8});
    }
  }
}

TEST(KMeansScale, OversampledStartWithWeights) {
  const auto points = make_points(Shape::blobs, 60'000, 50, 2);
  std::vector<double> weights;
  for (std::size_t row = 0; row < points.rows(); ++row) {
    weights.push_back(0.3 * static_cast<double>(row % 5));
  }
  expect_same_bytes(points, {.clusters = 300, .max_iterations = 2}, weights);
}

TEST(KMeansScale, CosineAndRestarts) {
  expect_same_bytes(make_points(Shape::blobs, 1500, 60, 3),
                    {.clusters = 5, .restarts = 3, .metric = kmeans::Metric::cosine});
}

TEST(KMeansScale, FewerRowsAndClustersThanRanks) {
  expect_same_bytes(matrix_of({{-0.0, 1}, {3, 4}}), {.clusters = 2, .max_iterations = 0});
  expect_same_bytes(make_points(Shape::blobs, 2, 64, 3), {.clusters = 1});
}

TEST(KMeansScale, GivenCentersThatLeaveClustersEmpty) {
  const auto points = make_points(Shape::blobs, 3000, 64, 4);
  auto centers = make_points(Shape::blobs, 40, 64, 5);
  for (const std::size_t far : {0, 17, 39}) centers.row(far)[0] = 1e6;
  kmeans::Options options{.clusters = 40, .initial_centers = centers.view()};
  expect_same_bytes(points, options);

  const Bytes expected = bytes_of(fit_alone(points.view(), options));
  options.initial_centers = my_share(centers.view());
  for (const bool partition : {false, true}) {
    Context context(world());
    options.partition_centers = partition;
    EXPECT_TRUE(bytes_of(world(), kmeans::fit(context, my_share(points.view()), options)) ==
                expected);
  }
}

TEST(KMeansScale, EverySimdAndBothValueTypes) {
  for (const std::size_t columns : {5, 131}) {
    const Matrix<float> narrow(make_points(Shape::blobs, 2000, columns, 6).view());
    const Matrix<double> wide(narrow.view());
    const std::vector<double> weights(narrow.rows(), 0.1);
    const kmeans::Options options{.clusters = 50};
    const Bytes expected = bytes_of(fit_alone(wide.view(), options, weights));
    on_every_simd(
        [&] { EXPECT_TRUE(bytes_of(fit_alone(narrow.view(), options, weights)) == expected); });
  }
}

TEST(KMeansScale, ASmallBudgetPartitionsTheCentersOrThinsTheBounds) {
  const auto points = make_points(Shape::blobs, 900, 128, 7);
  const kmeans::Options options{.clusters = 800, .initial_centers = points.view().slice(0, 800)};
  const Bytes expected = bytes_of(fit_alone(points.view(), options));
  Context context(world(), {.memory_bytes = world().size() == 1 ? 6'600'000U : 5'500'000U});
  const auto result = kmeans::fit(context, my_share(points.view()), options);
  EXPECT_EQ(result.centers.rows(), even_share(800, world().rank(), world().size()).size());
  EXPECT_TRUE(bytes_of(world(), result) == expected);
}

TEST(KMeansScale, TheModelAloneIsEnoughToGoOn) {
  const auto points = make_points(Shape::noise, 3000, 100, 8);
  for (const bool partition : {false, true}) {
    Context context(world());
    const kmeans::Problem problem(context, my_share(points.view()),
                                  {.clusters = 33, .partition_centers = partition}, {});
    const auto after = [&](const std::vector<std::size_t>& legs) {
      const Range held = problem.held();
      kmeans::Model model(problem, Matrix<double>(points.view().slice(held.begin, held.size())));
      for (const std::size_t iterations : legs) {
        auto fresh = problem.make_searcher();
        EXPECT_FALSE(run_lloyd(problem, fresh, model, {iterations}, 0).outcome.converged);
      }
      return values_of(model.centers);
    };
    EXPECT_EQ(after({1, 3, 2}), after({6}));
  }
}

TEST(KMeansScale, EveryRankThrowsForTheEarliestBadValue) {
  auto points = make_points(Shape::noise, 100, 2, 9);
  points.row(70)[1] = points.row(99)[0] = std::nan("");
  Context context(world());
  EXPECT_THAT([&] { return kmeans::fit(context, my_share(points.view()), {.clusters = 2}); },
              fails_with<InputError>("row 71, column 2"));
}
}  // namespace
}  // namespace whorl::test
