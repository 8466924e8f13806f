#include "whorl/learn/gtm/posterior.hpp"

#include <cmath>
#include <numbers>

#include "whorl/learn/maps/panels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/learn/gtm/posterior_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::gtm::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, maps::panel_width>;
using Vector = hn::Vec<Floats>;
constexpr std::size_t lanes = hn::MaxLanes(Floats{});

HWY_INLINE float sum_of(Vector values) { return hn::GetLane(hn::SumOfLanes(Floats{}, values)); }

/// For powers from `negligible` to 0, by Taylor's series around the nearest power of two.
HWY_INLINE Vector exponential(Vector power) {
  const Floats tag;
  const auto whole = hn::NearestInt(hn::Mul(power, hn::Set(tag, std::numbers::log2e_v<float>)));
  const Vector rest =
      hn::NegMulAdd(hn::ConvertTo(tag, whole), hn::Set(tag, std::numbers::ln2_v<float>), power);
  Vector sum = hn::Set(tag, 1.F / 720);
  for (const float term : {1.F / 120, 1.F / 24, 1.F / 6, 0.5F, 1.F, 1.F})
    sum = hn::MulAdd(sum, rest, hn::Set(tag, term));
  return hn::BitCast(
      tag, hn::Add(hn::BitCast(hn::RebindToSigned<Floats>{}, sum), hn::ShiftLeft<23>(whole)));
}

/// Most nodes are far from a row, so only the vectors that are `near` are worked on.
HWY_INLINE Posterior posterior_of(const Mixture& mixture, std::span<const float> row,
                                  std::span<float> squares, std::span<std::uint32_t> near,
                                  std::span<float> sums) {
  const Floats tag;
  std::ranges::fill(squares.subspan(mixture.nodes), HUGE_VALF);
  Vector least = hn::Set(tag, HUGE_VALF);
  for (std::size_t at = 0; at < squares.size(); at += lanes)
    least = hn::Min(least, hn::Load(tag, &squares[at]));
  least = hn::MinOfLanes(tag, least);
  const Vector reach = hn::Add(least, hn::Set(tag, negligible / mixture.sharpness));
  std::size_t count = 0;
  for (std::uint32_t at = 0; at < squares.size(); at += lanes) {
    near[count] = at;
    count += hn::AllFalse(tag, hn::Le(hn::Load(tag, &squares[at]), reach)) ? 0 : 1;
  }

  Posterior posterior{hn::GetLane(least), UINT32_MAX};
  Vector total = hn::Zero(tag);
  Vector moments[3] = {total, total, total};
  for (const std::uint32_t at : near.first(count)) {
    const Vector given = hn::Load(tag, &squares[at]);
    const auto lane = hn::FindFirstTrue(tag, hn::Eq(given, least));
    posterior.mode =
        std::min(posterior.mode, lane < 0 ? UINT32_MAX : at + static_cast<std::uint32_t>(lane));
    const Vector square = hn::Min(given, reach);
    const Vector power = hn::Max(hn::Mul(hn::Sub(square, least), hn::Set(tag, mixture.sharpness)),
                                 hn::Set(tag, negligible));
    const Vector density = hn::IfThenElseZero(hn::Le(given, reach), exponential(power));
    hn::Store(density, tag, &squares[at]);
    total = hn::Add(total, density);
    moments[0] = hn::MulAdd(density, hn::Load(tag, &mixture.places.row(0)[at]), moments[0]);
    moments[1] = hn::MulAdd(density, hn::Load(tag, &mixture.places.row(1)[at]), moments[1]);
    moments[2] = hn::MulAdd(density, square, moments[2]);
  }
  const float sum = sum_of(total);
  posterior.log_sum = std::log(sum);
  posterior.mean[0] = sum_of(moments[0]) / sum;
  posterior.mean[1] = sum_of(moments[1]) / sum;
  posterior.mean_square = sum_of(moments[2]) / sum;

  for (const std::uint32_t at : near.first(sums.empty() ? 0 : count)) {
    const Vector responsibility = hn::Mul(hn::Load(tag, &squares[at]), hn::Set(tag, 1 / sum));
    float* into = &sums[at / maps::panel_width * maps::panel_width * (row.size() + 1) +
                        at % maps::panel_width];
    for (const float value : row) {
      hn::Store(hn::MulAdd(responsibility, hn::Set(tag, value), hn::Load(tag, into)), tag, into);
      into += maps::panel_width;
    }
    hn::Store(hn::Add(responsibility, hn::Load(tag, into)), tag, into);
  }
  return posterior;
}

void find_posteriors(const Mixture& mixture, MatrixView<const float> rows,
                     std::span<Posterior> posteriors, std::span<float> sums) {
  Matrix<float> squares(maps::rows_at_once, mixture.padded_nodes());
  std::vector<std::uint32_t> near(squares.columns() / lanes + 1);
  std::ranges::fill(sums, 0);
  for (std::size_t first = 0; first < rows.rows(); first += maps::rows_at_once) {
    const auto some = rows.slice(first, std::min(maps::rows_at_once, rows.rows() - first));
    maps::measure(some, mixture.panels.view(), squares.view(), /*is_squared=*/true);
    for (std::size_t row = 0; row < some.rows(); ++row)
      posteriors[first + row] = posterior_of(mixture, some.row(row), squares.row(row), near, sums);
  }
}
}  // namespace whorl::gtm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::gtm {
Mixture::Mixture(const Model& model)
    : nodes(model.nodes.size()),
      sharpness(static_cast<float>(-0.5 / model.variance)),
      panels(maps::panels_of<float>(Matrix<float>(model.centers.view()).view())),
      places(2, panels.rows() * maps::panel_width),
      constant(static_cast<double>(model.centers.columns()) / 2 *
                   std::log(-sharpness / std::numbers::pi) -
               std::log(nodes)) {
  for (std::size_t node = 0; node < nodes; ++node) {
    places.row(0)[node] = static_cast<float>(model.nodes.point(node)[0]);
    places.row(1)[node] = static_cast<float>(model.nodes.point(node)[1]);
  }
}

HWY_EXPORT(find_posteriors);
void find_posteriors(const Mixture& mixture, MatrixView<const float> rows,
                     std::span<Posterior> posteriors, std::span<float> sums) {
  HWY_DYNAMIC_DISPATCH(find_posteriors)(mixture, rows, posteriors, sums);
}
}  // namespace whorl::gtm
#endif
