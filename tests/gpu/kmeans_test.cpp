// The CPU is the oracle, to the bit.
#include "gpu/on_gpu.hpp"
#include "learn/samples.hpp"
#include "support/failure.hpp"
#include "whorl/learn/kmeans/lloyd.hpp"
#include "whorl/learn/kmeans/start.hpp"

namespace whorl::test {
namespace {
class GpuKMeans : public OnGpu {
 protected:
  /// Returns how many bytes went to the GPU.
  std::size_t expect_same(RealMatrixView points, const kmeans::Options& options,
                          std::span<const double> weights = {}, std::size_t budget = 0) {
    Context context = open(budget);
    EXPECT_TRUE(bytes_of(kmeans::fit(context, points, options, weights)) ==
                bytes_of(fit_alone(points, options, weights)));
    EXPECT_EQ(context.gpu()->free_bytes(), context.gpu()->budget_bytes());
    EXPECT_GT(context.gpu()->uploaded_bytes(), points.rows() * points.columns() * sizeof(float));
    return context.gpu()->uploaded_bytes();
  }
};

TEST_F(GpuKMeans, EveryShape) {
  for (int shape = 0; shape < shape_count; ++shape) {
    for (const auto& [columns, clusters] : {std::pair(3U, 150), std::pair(37U, 21)}) {
      SCOPED_TRACE(testing::Message() << "shape " << shape << ", columns " << columns);
      expect_same(make_points(static_cast<Shape>(shape), 700, columns, 1).view(),
                  {.clusters = clusters, .max_iterations = 3});
    }
  }
}

TEST_F(GpuKMeans, SizesAtTheEdgesOfTiles) {
  for (const auto& [rows, columns, clusters] :
       {std::tuple(1U, 1U, 1), std::tuple(256U, 16U, 64), std::tuple(257U, 32U, 65),
        std::tuple(255U, 33U, 128), std::tuple(129U, 161U, 129), std::tuple(1100U, 2U, 1090)}) {
    SCOPED_TRACE(rows);
    const Matrix<float> points(make_points(Shape::noise, rows, columns, 2).view());
    expect_same(points.view(), {.clusters = clusters, .max_iterations = 2});
  }
}

TEST_F(GpuKMeans, WeightsCosineAndRestarts) {
  const auto points = make_points(Shape::uneven, 600, 20, 3);
  std::vector<double> weights;
  while (weights.size() < points.rows())
    weights.push_back(static_cast<double>(weights.size() % 7) / 3);
  for (const auto metric : {kmeans::Metric::euclidean, kmeans::Metric::cosine}) {
    expect_same(points.view(),
                {.clusters = 9, .max_iterations = 4, .restarts = 2, .metric = metric}, weights);
  }
}

TEST_F(GpuKMeans, EmptyClustersAreRefilled) {
  const auto points = make_points(Shape::blobs, 500, 5, 4);
  const Matrix<double> all_alike(10, 5);
  expect_same(points.view(),
              {.clusters = 10, .max_iterations = 5, .initial_centers = all_alike.view()});
}

TEST_F(GpuKMeans, PointsGoOverOnceIfTheyFitAndEachTimeIfNot) {
  const auto points = make_points(Shape::noise, 4000, 30, 5);
  const std::size_t bytes = points.values().size_bytes();
  const kmeans::Options options{.clusters = 6, .max_iterations = 4, .tolerance = 0};
  EXPECT_LT(expect_same(points.view(), options), bytes + bytes / 50);
  EXPECT_THAT(expect_same(points.view(), options, {}, 1'000'000),
              testing::AllOf(testing::Gt(2 * bytes), testing::Lt(4 * bytes)));
  EXPECT_GT(expect_same(points.view(), options, {}, 350'000), 5 * bytes);
}

TEST_F(GpuKMeans, CentersThatDoNotFitTakeTurns) {
  const auto points = make_points(Shape::lattice, 700, 60, 6);
  const std::size_t uploaded =
      expect_same(points.view(), {.clusters = 400, .max_iterations = 1}, {}, 600'000);
  EXPECT_GT(uploaded, 4 * points.values().size_bytes());
}

TEST_F(GpuKMeans, ABudgetThatIsTooSmallIsNamed) {
  const auto points = make_points(Shape::noise, 700, 60, 7);
  for (const std::size_t budget : {1000, 200'000}) {
    Context context = open(budget);
    EXPECT_THAT([&] { return kmeans::fit(context, points.view(), {.clusters = 5}); },
                fails_with<Error>("the GPU has no room for even a few"));
  }
}

TEST_F(GpuKMeans, PredictionFarFromTheCenters) {
  const auto points = make_points(Shape::outliers, 900, 19, 8);
  const auto centers = make_points(Shape::blobs, 70, 19, 9);
  Context on_gpu = open();
  Context on_cpu(on_gpu.cluster());
  for (const auto metric : {kmeans::Metric::euclidean, kmeans::Metric::cosine}) {
    const auto found = kmeans::predict(on_gpu, points.view(), centers.view(), metric);
    const auto expected = kmeans::predict(on_cpu, points.view(), centers.view(), metric);
    EXPECT_EQ(values_of(found.labels), values_of(expected.labels));
    EXPECT_EQ(values_of(found.distances), values_of(expected.distances));
  }
  EXPECT_GT(on_gpu.gpu()->uploaded_bytes(), 2 * points.values().size_bytes());
}

TEST_F(GpuKMeans, OversamplingAndGoingOnFromAModel) {
  const auto points = make_points(Shape::blobs, 1000, 12, 10);
  const auto centers_on = [&](Context context, const std::vector<std::size_t>& legs) {
    const kmeans::Problem problem(context, points.view(), {.clusters = 30}, {});
    auto searcher = problem.make_searcher();
    kmeans::Model model(problem, start_by_oversampling(problem, searcher, Random(1)));
    for (const std::size_t leg : legs) std::ignore = run_lloyd(problem, searcher, model, {leg}, 0);
    return values_of(model.centers);
  };
  Cluster alone;
  EXPECT_EQ(centers_on(open(), {1, 2}), centers_on(Context(alone), {3}));
}
}  // namespace
}  // namespace whorl::test
