#include "whorl/learn/gtm/posterior.hpp"

#include <cmath>
#include <numbers>
#include <vector>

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

/// For each vector of nodes, the rows that are near it and their responsibilities. They wait here
/// so that the sums can stay in registers for many of them.
class Pending {
 public:
  Pending(const Mixture& mixture, std::size_t columns, std::span<float> sums)
      : columns_(columns),
        sums_(sums),
        counts_(sums.empty() ? 0 : mixture.padded_nodes() / lanes),
        rows_(counts_.size() * room),
        shares_(rows_.size(), lanes) {}

  [[nodiscard]] bool is_wanted() const { return !sums_.empty(); }

  HWY_INLINE void add(std::size_t first_node, const float* row, Vector shares) {
    const std::size_t group = first_node / lanes;
    const std::size_t at = group * room + counts_[group]++;
    rows_[at] = row;
    hn::Store(shares, Floats{}, shares_.values().data() + at * lanes);
    if (counts_[group] == room) flush(group);
  }

  void finish() {
    for (std::size_t group = 0; group < counts_.size(); ++group) flush(group);
  }

 private:
  static constexpr std::size_t room = 32;

  /// With no `width` it adds up the responsibilities alone.
  template <std::size_t width>
  HWY_INLINE void add_columns(std::size_t group, std::size_t first) {
    const Floats tag;
    const std::size_t node = group * lanes;
    float* const into =
        &sums_[(node / maps::panel_width * (columns_ + 1) + first) * maps::panel_width +
               node % maps::panel_width];
    Vector sums[std::max<std::size_t>(width, 1)];
    for (std::size_t one = 0; one < std::size(sums); ++one)
      sums[one] = hn::Load(tag, into + one * maps::panel_width);
    for (std::size_t at = group * room; at < group * room + counts_[group]; ++at) {
      const Vector shares = hn::Load(tag, shares_.values().data() + at * lanes);
      for (std::size_t one = 0; one < std::size(sums); ++one)
        sums[one] =
            hn::MulAdd(shares, hn::Set(tag, width > 0 ? rows_[at][first + one] : 1), sums[one]);
    }
    for (std::size_t one = 0; one < std::size(sums); ++one)
      hn::Store(sums[one], tag, into + one * maps::panel_width);
  }

  HWY_NOINLINE void flush(std::size_t group) {
    std::size_t column = 0;
    for (; column + 8 <= columns_; column += 8) add_columns<8>(group, column);
    for (; column + 2 <= columns_; column += 2) add_columns<2>(group, column);
    if (column < columns_) add_columns<1>(group, column);
    add_columns<0>(group, columns_);
    counts_[group] = 0;
  }

  std::size_t columns_;
  std::span<float> sums_;
  std::vector<std::size_t> counts_;
  std::vector<const float*> rows_;
  Matrix<float> shares_;
};

/// Most nodes are far from a row, so only the vectors that are `near` are worked on.
HWY_INLINE Posterior posterior_of(const Mixture& mixture, std::span<const float> row,
                                  std::span<float> squares, std::span<std::uint32_t> near,
                                  Pending& pending) {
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

  for (const std::uint32_t at : near.first(pending.is_wanted() ? count : 0))
    pending.add(at, row.data(), hn::Mul(hn::Load(tag, &squares[at]), hn::Set(tag, 1 / sum)));
  return posterior;
}

/// Fills in a row's place `along` the axes, and returns its squared distance to them.
HWY_INLINE float split_off(const Mixture& mixture, std::span<const float> row,
                           std::span<float> along, std::span<float> padded) {
  const Floats tag;
  for (std::size_t axis = 0; axis < along.size(); axis += lanes) {
    const float* const panel =
        &mixture.axis_panels.row(axis / maps::panel_width)[axis % maps::panel_width];
    Vector sum = hn::Zero(tag);
    Vector other = sum;
    // Two sums take turns, so that neither waits for itself.
    for (std::size_t column = 0; column < row.size(); ++column) {
      const Vector next = hn::MulAdd(hn::Set(tag, row[column]),
                                     hn::Load(tag, panel + column * maps::panel_width), other);
      other = sum;
      sum = next;
    }
    alignas(64) float some[lanes];
    hn::Store(hn::Add(sum, other), tag, some);
    std::copy_n(some, std::min(lanes, along.size() - axis), &along[axis]);
  }
  std::ranges::copy(row, padded.begin());
  Vector square = hn::Zero(tag);
  for (std::size_t at = 0; at < padded.size(); at += lanes) {
    Vector rest = hn::Load(tag, &padded[at]);
    for (std::size_t axis = 0; axis < along.size(); ++axis)
      rest = hn::NegMulAdd(hn::Set(tag, along[axis]), hn::Load(tag, &mixture.axes.row(axis)[at]),
                           rest);
    square = hn::MulAdd(rest, rest, square);
  }
  return sum_of(square);
}

void find_posteriors(const Mixture& mixture, MatrixView<const float> rows,
                     std::span<Posterior> posteriors, std::span<float> sums) {
  Matrix<float> along(maps::rows_at_once, mixture.axes.rows());
  Buffer<float> padded(mixture.axes.columns());
  std::array<float, maps::rows_at_once> beside{};
  Matrix<float> squares(maps::rows_at_once, mixture.padded_nodes());
  std::vector<std::uint32_t> near(squares.columns() / lanes + 1);
  std::ranges::fill(sums, 0);
  Pending pending(mixture, rows.columns(), sums);
  for (std::size_t first = 0; first < rows.rows(); first += maps::rows_at_once) {
    const auto some = rows.slice(first, std::min(maps::rows_at_once, rows.rows() - first));
    const bool has_axes = along.columns() > 0;
    for (std::size_t row = 0; has_axes && row < some.rows(); ++row)
      beside.at(row) = split_off(mixture, some.row(row), along.row(row), padded);
    maps::measure(has_axes ? along.view().slice(0, some.rows()) : some, mixture.panels.view(),
                  squares.view(), /*is_squared=*/true);
    for (std::size_t row = 0; row < some.rows(); ++row) {
      Posterior& posterior = posteriors[first + row] =
          posterior_of(mixture, some.row(row), squares.row(row), near, pending);
      posterior.least_square += beside.at(row);
      posterior.mean_square += beside.at(row);
    }
  }
  pending.finish();
}
}  // namespace whorl::gtm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::gtm {
HWY_EXPORT(find_posteriors);
void find_posteriors(const Mixture& mixture, MatrixView<const float> rows,
                     std::span<Posterior> posteriors, std::span<float> sums) {
  HWY_DYNAMIC_DISPATCH(find_posteriors)(mixture, rows, posteriors, sums);
}
}  // namespace whorl::gtm
#endif
