#pragma once
#include <cuda/std/bit>

#include "whorl/learn/kmeans/screen.cuh"

namespace whorl::kmeans::on_gpu {
/// Gives each point the nearest of its suspects. A team of lanes takes one point.
template <class T>
struct Settle {
  static constexpr unsigned threads = 256;
  /// As many as squared_distance() has running sums, so that both add in the same order.
  static constexpr unsigned lanes = 16;

  void launch(Gpu& gpu) const {
    simt::launch(gpu, divide_up(points.count, threads / lanes), *this);
  }

  WHORL_DEVICE void operator()(simt::Place place) const {
    const std::size_t row = place.block * (threads / lanes) + place.thread / lanes;
    if (row >= points.count) return;
    const unsigned lane = place.thread % lanes;
    float upper = INFINITY;
    for (std::size_t group = lane; group < findings.groups; group += lanes) {
      upper = std::fminf(upper, findings.at(row, group).upper);
    }
    upper = over_team(upper, [](float one, float other) { return std::fminf(one, other); });

    int suspects = 0;
    std::int32_t label = 0;
    for (std::size_t group = lane; group < findings.groups; group += lanes) {
      const Finding finding = findings.at(row, group);
      if (finding.lower > upper) continue;
      suspects += cuda::std::popcount(finding.suspects);
      label = first_suspect(group, finding.suspects);
    }
    const auto add = [](auto one, auto other) { return one + other; };
    double least = INFINITY;
    if (over_team(suspects, add) == 1) {
      label = over_team(label, add);
      if (squares != nullptr) least = squared_distance(row, label, lane);
    } else {
      for (std::size_t group = 0; group < findings.groups; ++group) {
        const Finding finding = findings.at(row, group);
        if (finding.lower > upper) continue;
        for (std::uint64_t left = finding.suspects; left != 0; left &= left - 1) {
          const double square = squared_distance(row, first_suspect(group, left), lane);
          if (square >= least) continue;
          least = square;
          label = first_suspect(group, left);
        }
      }
    }
    if (lane != 0) return;
    labels[row] = label;
    if (squares != nullptr) squares[row] = least;
  }

  WHORL_DEVICE static std::int32_t first_suspect(std::size_t group, std::uint64_t suspects) {
    return static_cast<std::int32_t>(group * Finding::group_size) +
           cuda::std::countr_zero(suspects);
  }

  template <class Value, class Combine>
  WHORL_DEVICE static Value over_team(Value value, const Combine& combine) {
    WHORL_UNROLL
    for (unsigned distance = lanes / 2; distance > 0; distance /= 2) {
      value = combine(value, simt::shuffle_xor<lanes>(value, distance));
    }
    return value;
  }

  /// The bits of kmeans::squared_distance(), in every lane.
  [[nodiscard]] WHORL_DEVICE double squared_distance(std::size_t row, std::int32_t label,
                                                     unsigned lane) const {
    const T* const point = points.values + row * points.columns;
    const double* const center = centers + static_cast<std::size_t>(label) * points.columns;
    const double scale = points.scale(row);
    const auto term = [&](std::size_t column) {
      const double gap = point[column] * scale - center[column];
      return gap * gap;
    };
    const std::size_t whole = points.columns / lanes * lanes;
    double sum = 0;
    for (std::size_t column = lane; column < whole; column += lanes) sum += term(column);
    sum = over_team(sum, [](double one, double other) { return one + other; });
    for (std::size_t column = whole; column < points.columns; ++column) sum += term(column);
    return sum;
  }

  Rows<T> points;
  const double* centers;
  Findings findings;
  std::int32_t* labels;
  double* squares;  ///< Null if they aren't wanted.
};
}  // namespace whorl::kmeans::on_gpu
