#include <gmock/gmock.h>

#include <algorithm>
#include <limits>
#include <set>

#include "learn/samples.hpp"
#include "support/failure.hpp"

namespace whorl::test {
namespace {
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

struct Warnings : Observer {
  void warning(std::string_view message) override { text += message; }
  std::string text;
};

TEST(KMeans, ClustersASmallTable) {
  const auto points = matrix_of({{0, 0}, {0, 2}, {10, 0}, {16, 8}});
  const auto result = fit_alone(
      points.view(), {.clusters = 2, .tolerance = 0, .initial_centers = points.view().slice(1, 2)});
  EXPECT_THAT(values_of(result.centers), ElementsAre(0, 1, 13, 4));
  EXPECT_THAT(values_of(result.labels), ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(values_of(result.distances), ElementsAre(1, 1, 5, 5));
  EXPECT_EQ(result.inertia, 52);
  EXPECT_EQ(result.iterations, 2);
  EXPECT_TRUE(result.converged);
}

TEST(KMeans, TheTracedInertiaFallsToTheFinalOne) {
  const auto points = make_points(Shape::blobs, 3000, 7, 1);
  const std::vector<double> weights(points.rows(), 0.3);
  for (const auto metric : {kmeans::Metric::euclidean, kmeans::Metric::cosine}) {
    const auto result = fit_alone(
        points.view(), {.clusters = 30, .tolerance = 0, .metric = metric, .trace_inertia = true},
        weights);
    ASSERT_EQ(result.inertias.size(), result.iterations);
    EXPECT_GT(result.inertias.front(), 1.001 * result.inertia);
    EXPECT_TRUE(std::ranges::is_sorted(result.inertias, std::greater{}));
    EXPECT_NEAR(result.inertias.back() / result.inertia, 1, 1e-9);
  }
}

TEST(KMeans, ATieGoesToTheLowerCluster) {
  const auto points = matrix_of({{1}, {3}, {2}});
  const auto centers = matrix_of({{3}, {1}});
  EXPECT_THAT(fit_alone(points.view(),
                        {.clusters = 2, .max_iterations = 0, .initial_centers = centers.view()})
                  .labels,
              ElementsAre(1, 0, 0));
}

TEST(KMeans, ToleranceIsRelativeToTheMeanVariance) {
  // The variances are 26 and 0, and the first move is 1 + 1.
  const auto points = matrix_of({{0, 7}, {2, 7}, {10, 7}, {12, 7}});
  const auto iterations = [&](double tolerance) {
    return fit_alone(points.view(), {.clusters = 2,
                                     .tolerance = tolerance,
                                     .initial_centers = points.view().slice(1, 2)})
        .iterations;
  };
  EXPECT_EQ(iterations(2.001 / 13), 1);
  EXPECT_EQ(iterations(1.999 / 13), 2);
}

TEST(KMeans, EmptyClustersTakeTheFarthestPointsInOrder) {
  const auto points = matrix_of({{0}, {1}, {-9}, {2}, {20}});
  const auto centers = matrix_of({{500}, {1}, {900}});
  const auto result = fit_alone(
      points.view(), {.clusters = 3, .max_iterations = 1, .initial_centers = centers.view()});
  EXPECT_THAT(values_of(result.centers), ElementsAre(20, 1, -9));
  EXPECT_FALSE(result.converged);
}

TEST(KMeans, WarnsWhenDistinctRowsAreTooFew) {
  // The second size starts by oversampling.
  for (const auto& [rows, clusters] : {std::pair(30, 6), std::pair(200'000, 200)}) {
    Matrix<double> points(rows, 2);
    for (int row = 0; row < rows; ++row) points.row(row)[0] = 0.1 * (row % 4) + 1e5;
    Warnings warnings;
    const auto result =
        fit_alone(points.view(), {.clusters = clusters}, {}, {.observer = &warnings});
    EXPECT_EQ(result.inertia, 0);
    EXPECT_EQ(std::set(result.labels.begin(), result.labels.end()).size(), 4);
    EXPECT_THAT(warnings.text, HasSubstr("only 4 of the"));
  }
}

TEST(KMeans, WholeWeightsActAsRepeatedRows) {
  for (const std::size_t columns : {3, 70}) {
    const auto points = make_points(Shape::blobs, 500, columns, 2);
    std::vector<double> weights;
    std::vector<double> repeated;
    for (std::size_t row = 0; row < points.rows(); ++row) {
      const std::size_t copies = row < 9 ? 3 : row % 4;
      weights.push_back(static_cast<double>(copies));
      for (std::size_t copy = 0; copy < copies; ++copy) {
        std::ranges::copy(points.row(row), std::back_inserter(repeated));
      }
    }
    const kmeans::Options options{
        .clusters = 9, .tolerance = 0, .initial_centers = points.view().slice(0, 9)};
    const auto weighted = fit_alone(points.view(), options, weights);
    const auto plain =
        fit_alone(MatrixView(repeated.data(), repeated.size() / columns, columns), options);
    EXPECT_EQ(values_of(weighted.centers), values_of(plain.centers));
    EXPECT_DOUBLE_EQ(weighted.inertia, plain.inertia);
  }
}

TEST(KMeans, ARowWithoutWeightIsLabelledButNeverACenter) {
  const auto points = matrix_of({{0}, {1000}, {1}, {-500}});
  const std::vector<double> weights{0.1, 0, 0.7, 0};
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const auto result = fit_alone(points.view(), {.clusters = 2, .seed = seed}, weights);
    EXPECT_THAT(values_of(result.centers), testing::UnorderedElementsAre(0, 1));
    EXPECT_THAT(values_of(result.distances), ElementsAre(0, 999, 0, 500));
  }
}

TEST(KMeans, CosineDistanceSeesOnlyDirection) {
  const auto points = matrix_of({{5, 0, 0}, {0, 0, -1}, {0, 0.01, 0}, {0, 0, -300}});
  const auto centers = matrix_of({{100, 90, 0}, {0, 0, -0.5}});
  const auto result = fit_alone(
      points.view(),
      {.clusters = 2, .metric = kmeans::Metric::cosine, .initial_centers = centers.view()});
  const double cosine = std::sqrt(0.5);
  EXPECT_THAT(values_of(result.labels), ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(values_of(result.centers),
              Pointwise(DoubleNear(1e-15), std::vector<double>{cosine, cosine, 0, 0, 0, -1}));
  EXPECT_THAT(values_of(result.distances),
              Pointwise(DoubleNear(1e-15), std::vector<double>{1 - cosine, 0, 1 - cosine, 0}));
  EXPECT_NEAR(result.inertia, 2 - 2 * cosine, 1e-15);
}

TEST(KMeans, BothStartsFindEveryPlantedCluster) {
  // Greedy, then by oversampling on the narrow and on the wide search.
  for (const auto& [rows, columns] :
       {std::pair(2000, 6), std::pair(500'000, 6), std::pair(160'000, 160)}) {
    constexpr int clusters = 64;
    auto points = make_points(Shape::noise, rows, columns, 3);
    for (int row = 0; row < rows; ++row) {
      for (int bit = 0; bit < 6; ++bit) points.row(row)[bit] += 1000 * (row % clusters >> bit & 1);
    }
    const auto result = fit_alone(points.view(), {.clusters = clusters}, {}, {});
    EXPECT_NEAR(result.inertia / rows / columns, 1, 0.06) << rows << " x " << columns;
  }
}

TEST(KMeans, RestartsKeepTheBestStart) {
  const auto points = make_points(Shape::noise, 400, 4, 4);
  std::vector<double> inertias;
  for (int restarts = 1; restarts <= 8; ++restarts) {
    inertias.push_back(fit_alone(points.view(), {.clusters = 20, .restarts = restarts}).inertia);
  }
  EXPECT_TRUE(std::ranges::is_sorted(inertias, std::greater{}));
  EXPECT_LT(inertias.back(), inertias.front());
  EXPECT_NE(fit_alone(points.view(), {.clusters = 20, .seed = 1}).inertia, inertias.front());
}

TEST(KMeans, RefusesWhatItCannotCluster) {
  const auto good = matrix_of({{1, 2}, {3, 4}, {0, 0}});
  const auto fitting = [](const Matrix<double>& points, const kmeans::Options& options,
                          const std::vector<double>& weights = {}) {
    return [&points, options, weights] { fit_alone(points.view(), options, weights); };
  };
  EXPECT_THAT(fitting(good, {.clusters = 0}), fails_with<UsageError>("at least 1"));
  EXPECT_THAT(fitting(good, {.clusters = 1, .tolerance = -1}), fails_with<UsageError>("tolerance"));
  EXPECT_THAT(fitting(good, {.clusters = 3, .restarts = 2, .initial_centers = good.view()}),
              fails_with<UsageError>("restarts"));
  EXPECT_THAT(fitting(good, {.clusters = 4}), fails_with<InputError>("only 3 rows"));
  EXPECT_THAT(fitting(good, {.clusters = 2, .initial_centers = good.view()}),
              fails_with<InputError>("3 initial centers"));
  EXPECT_THAT(fitting(good, {.clusters = 2, .metric = kmeans::Metric::cosine}),
              fails_with<InputError>("row 3 of the data is all zeros"));
  EXPECT_THAT(fitting(good, {.clusters = 2}, {1, -1, 1}), fails_with<InputError>("row 2 is -1"));
  EXPECT_THAT(fitting(good, {.clusters = 2}, {0, 0, 0}), fails_with<InputError>("all weights"));
  EXPECT_THAT(fitting(good, {.clusters = 2}, {1, 1}), fails_with<InputError>("2 weights"));
  EXPECT_THAT(fitting(matrix_of({{1e-200}}), {.clusters = 1}), fails_with<InputError>("too small"));
  EXPECT_THAT([&] { fit_alone(good.view(), {.clusters = 2}, {}, {.memory_bytes = 100}); },
              fails_with<Error>("memory budget"));
  for (const double bad : {std::nan(""), std::numeric_limits<double>::infinity(), -1e101}) {
    auto points = make_points(Shape::noise, 50, 19, 5);
    points.row(6)[4] = bad;
    EXPECT_THAT(fitting(points, {.clusters = 2}), fails_with<InputError>("row 7, column 5"));
  }
}
}  // namespace
}  // namespace whorl::test
