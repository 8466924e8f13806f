// Whatever is pruned or rounded on the way, each iteration must be exactly one of Lloyd's.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <numeric>

#include "learn/samples.hpp"
#include "support/every_simd.hpp"
#include "whorl/learn/kmeans/distance.hpp"
#include "whorl/precision/exact_sum.hpp"

namespace whorl::test {
namespace {
std::vector<std::int32_t> labels_by_brute_force(MatrixView<const double> points,
                                                MatrixView<const double> centers) {
  std::vector<std::int32_t> labels;
  std::vector<double> squares(centers.rows());
  for (std::size_t row = 0; row < points.rows(); ++row) {
    for (std::size_t center = 0; center < centers.rows(); ++center) {
      squares[center] = kmeans::squared_distance(points.row(row), centers.row(center));
    }
    labels.push_back(
        static_cast<std::int32_t>(std::ranges::min_element(squares) - squares.begin()));
  }
  return labels;
}

/// The rule for empty clusters, on labels.
void refill_empty_clusters(std::vector<std::int32_t>& labels, const kmeans::Result& result) {
  std::vector<std::size_t> farthest(labels.size());
  std::iota(farthest.begin(), farthest.end(), 0);
  std::ranges::stable_sort(farthest, std::greater{},
                           [&](auto row) { return result.distances[row]; });
  auto next = farthest.begin();
  for (std::int32_t cluster = 0; std::cmp_less(cluster, result.centers.rows()); ++cluster) {
    if (std::ranges::count(result.labels, cluster) > 0 || result.distances[*next] == 0) continue;
    labels[*next++] = cluster;
  }
}

/// Whether `after` has, to the last bit or so, the means of the clusters in `before`.
bool moved_to_means(MatrixView<const double> points, const kmeans::Result& before,
                    const kmeans::Result& after) {
  auto labels = values_of(before.labels);
  refill_empty_clusters(labels, before);
  for (std::size_t column = 0; column < points.columns(); ++column) {
    std::vector<ExactSum> sums(before.centers.rows());
    std::vector<double> counts(sums.size());
    for (std::size_t row = 0; row < points.rows(); ++row) {
      sums[labels[row]] += points.row(row)[column];
      ++counts[labels[row]];
    }
    for (std::size_t center = 0; center < sums.size(); ++center) {
      const double mean = counts[center] > 0 ? sums[center].value() / counts[center]
                                             : before.centers.row(center)[column];
      if (std::abs(after.centers.row(center)[column] - mean) > std::abs(mean) * 3e-16) return false;
    }
  }
  return true;
}

RC_GTEST_PROP(KMeans, EveryIterationIsExactlyLloyds, ()) {
  const auto any = [](int least, int most) {
    return static_cast<std::size_t>(*rc::gen::resize(100, rc::gen::inRange(least, most + 1)));
  };
  const auto shape = static_cast<Shape>(any(0, shape_count - 1));
  const std::size_t columns =
      *rc::gen::element<std::size_t>(1, 2, 3, 5, 7, 9, 16, 33, 50, 97, 130, 512);
  const std::size_t rows = any(1, columns > 100 ? 700 : 5000);
  const std::size_t clusters =
      std::min(rows, any(1, *rc::gen::element(3, 40, columns > 5 ? 200 : 600)));
  const auto points = make_points(shape, rows, columns, any(0, 1000));
  const auto simd = static_cast<Simd>(any(0, 3));

  kmeans::Options options{.clusters = static_cast<std::int32_t>(clusters), .tolerance = 0};
  options.initial_centers = points.view().slice(0, clusters);
  const auto fit_until = [&](std::size_t iterations) {
    Cluster alone;
    Context context(alone, {.threads = 1});
    use_simd(std::min(simd, widest_simd()));
    options.max_iterations = static_cast<int>(iterations);
    return kmeans::fit(context, points.view(), options);
  };
  const std::size_t iterations = any(0, 12);
  const auto before = fit_until(iterations);
  const auto after = fit_until(iterations + 1);
  RC_ASSERT(values_of(before.labels) ==
            labels_by_brute_force(points.view(), before.centers.view()));
  RC_ASSERT(values_of(after.labels) == labels_by_brute_force(points.view(), after.centers.view()));
  RC_ASSERT(moved_to_means(points.view(), before, after));
}

TEST(KMeans, TheDecidingDistanceIsAccurateAndAlikeOnEverySimd) {
  for (const std::size_t columns : {1, 15, 16, 17, 100, 1031}) {
    const auto pair = make_points(Shape::far_offset, 2, columns, columns);
    long double expected = 0;
    for (std::size_t column = 0; column < columns; ++column) {
      const long double gap = pair.row(0)[column] - pair.row(1)[column];
      expected += gap * gap;
    }
    const auto other_pair = make_points(Shape::noise, 2, columns, columns);
    const double widest = kmeans::squared_distance(other_pair.row(0), other_pair.row(1));
    on_every_simd([&] {
      EXPECT_NEAR(kmeans::squared_distance(pair.row(0), pair.row(1)) / expected, 1, 1e-14);
      EXPECT_EQ(kmeans::squared_distance(other_pair.row(0), other_pair.row(1)), widest);
    });
  }
}

TEST(KMeans, ResolvesGapsFarBelowFloat32) {
  for (const std::size_t columns : {3, 200}) {
    // Each point is half way between the two centers, but for a nudge of 10^-11.
    const auto centers = make_points(Shape::noise, 2, columns, 1);
    Matrix<double> points(64, columns);
    std::vector<std::int32_t> expected;
    for (std::size_t row = 0; row < points.rows(); ++row) {
      const double toward_second = 0.5 + (row % 3 == 0 ? 1e-11 : -1e-11);
      expected.push_back(row % 3 == 0 ? 1 : 0);
      for (std::size_t column = 0; column < columns; ++column) {
        points.row(row)[column] =
            std::lerp(centers.row(0)[column], centers.row(1)[column], toward_second);
      }
    }
    const kmeans::Options options{
        .clusters = 2, .max_iterations = 0, .initial_centers = centers.view()};
    on_every_simd(
        [&] { EXPECT_EQ(values_of(fit_alone(points.view(), options).labels), expected); });
  }
}
}  // namespace
}  // namespace whorl::test
