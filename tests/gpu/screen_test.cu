// The tensor cores' findings against plain sums in long double. On hardware, this checks what the
// bounds assume of its rounding.
#include "gpu/on_gpu.hpp"
#include "learn/samples.hpp"
#include "whorl/core/gpu_buffer.hpp"
#include "whorl/learn/kmeans/screen.cuh"

namespace whorl::test {
namespace {
using namespace kmeans::on_gpu;
using GpuScreen = OnGpu;
constexpr std::size_t rows = 256;
constexpr std::size_t clusters = 128;

/// The points come first, then the centers.
std::vector<Finding> screen(Gpu& gpu, const Matrix<double>& all) {
  const auto values = to_gpu(gpu, all.values());
  const auto origin = to_gpu(gpu, std::vector<double>(all.columns()));
  const GpuBuffer<simt::Fragment> fragments(
      gpu, all.rows() * Halves::row_bytes(all.columns()) / sizeof(simt::Fragment));
  const GpuBuffer<Gauge> gauges(gpu, all.rows());
  const Halves points{fragments.data(), gauges.data(), Halves::strips_for(all.columns())};
  Halve<double>{{values.data(), all.rows(), all.columns()}, origin.data(), 1, points}.launch(
      gpu, all.rows());
  const GpuBuffer<Finding> cells(gpu, 2 * rows);
  Screen::launch(gpu, points, {points.panel(2), gauges.data() + rows, points.strips},
                 {cells.data(), rows, 2});
  return to_host(gpu, cells);
}

/// Returns the mean number of suspects.
double expect_true_findings(Gpu& gpu, const Matrix<double>& all) {
  const auto findings = screen(gpu, all);
  double suspects = 0;
  for (std::size_t cell = 0; cell < findings.size(); ++cell) {
    std::vector<long double> scores(Finding::group_size);
    for (std::size_t member = 0; member < scores.size(); ++member) {
      const auto center = all.row(rows + cell / rows * Finding::group_size + member);
      for (std::size_t column = 0; column < all.columns(); ++column) {
        scores[member] += center[column] * (center[column] - 2.0L * all.row(cell % rows)[column]);
      }
    }
    const auto least = std::ranges::min_element(scores);
    EXPECT_LE(findings[cell].lower, *least);
    EXPECT_GE(findings[cell].upper, *least);
    EXPECT_EQ(findings[cell].suspects >> (least - scores.begin()) & 1, 1);
    suspects += std::popcount(findings[cell].suspects);
  }
  return suspects / static_cast<double>(findings.size());
}

TEST_F(GpuScreen, FindingsAreTrueAndLeaveFewSuspects) {
  const Context context = open();
  for (const std::size_t columns : {2, 50, 200}) {
    const auto all = make_points(Shape::noise, rows + clusters, columns, 1);
    EXPECT_LT(expect_true_findings(*context.gpu(), all), 1.2);
  }
}

// These values are halves already, so all error is in the sums, and it all goes one way.
TEST_F(GpuScreen, LongSumsOfOneSign) {
  auto all = make_points(Shape::noise, rows + clusters, 2048, 2);
  for (double& value : all.values())
    value = 1 + std::floor(std::fmod(std::abs(value), 1) * 1024) / 1024;
  EXPECT_LT(expect_true_findings(*open().gpu(), all), 8);
}

TEST_F(GpuScreen, ValuesThatUnderflow) {
  auto all = make_points(Shape::uneven, rows + clusters, 40, 3);
  for (std::size_t row = 0; row < all.rows(); ++row) {
    for (double& value : all.row(row))
      value = std::ldexp(value, 10 - static_cast<int>(row % 11) * 9);
  }
  expect_true_findings(*open().gpu(), all);
}
}  // namespace
}  // namespace whorl::test
