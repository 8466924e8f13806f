#pragma once
#include <cuda/std/bit>

#include "whorl/learn/kmeans/screen.cuh"

namespace whorl::kmeans::on_gpu {
/// The centers that may be a point's nearest, in ascending order.
class Suspects {
 public:
  static constexpr std::int32_t none = INT32_MAX;

  /// Only those of every `stride`th group from the `first`. The least score is at most `upper`.
  WHORL_DEVICE Suspects(const Findings& findings, std::size_t row, float upper,
                        std::size_t first = 0, std::size_t stride = 1)
      : findings_(findings), row_(row), upper_(upper), next_group_(first), stride_(stride) {}

  /// Passes over `skipped` of them first.
  WHORL_DEVICE std::int32_t next(int skipped = 0) {
    while (cuda::std::popcount(left_) <= skipped) {
      skipped -= cuda::std::popcount(left_);
      if (!open_next_group()) return none;
    }
    for (; skipped > 0; --skipped) left_ &= left_ - 1;
    const int member = cuda::std::countr_zero(left_);
    left_ &= left_ - 1;
    return static_cast<std::int32_t>((next_group_ - stride_) * Finding::group_size) + member;
  }

  WHORL_DEVICE int count_rest() {
    int count = cuda::std::popcount(left_);
    while (open_next_group()) count += cuda::std::popcount(left_);
    return count;
  }

 private:
  WHORL_DEVICE bool open_next_group() {
    left_ = 0;
    if (next_group_ >= findings_.groups) return false;
    const Finding finding = findings_.at(row_, next_group_);
    if (finding.lower <= upper_) left_ = finding.suspects;
    next_group_ += stride_;
    return true;
  }

  Findings findings_;
  std::size_t row_;
  float upper_;
  std::size_t next_group_;
  std::size_t stride_;
  std::uint64_t left_ = 0;
};

/// Gives each point the nearest of its suspects. A team takes one point.
template <class T>
struct Settle {
  static constexpr unsigned threads = Team::block_threads;
  static constexpr unsigned lanes = Team::lanes;

  void launch(Gpu& gpu) const { simt::launch(gpu, Team::blocks_for(points.count), *this); }

  WHORL_DEVICE void operator()(simt::Place place) const {
    const Team team(place);
    if (team.row >= points.count) return;
    float upper = INFINITY;
    for (std::size_t group = team.lane; group < findings.groups; group += lanes) {
      upper = std::fminf(upper, findings.at(team.row, group).upper);
    }
    upper = Team::least(upper);

    Suspects own(findings, team.row, upper, team.lane, lanes);
    std::int32_t label = own.next();
    const int count = Team::sum(label == Suspects::none ? 0 : 1 + own.count_rest());
    double least = INFINITY;
    if (count == 1) {
      label = Team::least(label);
      if (squares != nullptr) least = square_by_team(team, label);
    } else {
      const bool is_by_lane = is_faster_by_lane(static_cast<std::size_t>(count));
      Suspects all(findings, team.row, upper);
      for (auto suspect = all.next(is_by_lane ? static_cast<int>(team.lane) : 0);
           suspect != Suspects::none; suspect = all.next(is_by_lane ? lanes - 1 : 0)) {
        const double square =
            is_by_lane ? square_by_lane(team.row, suspect) : square_by_team(team, suspect);
        if (square >= least) continue;
        least = square;
        label = suspect;
      }
      const double own_least = least;
      least = Team::least(least);
      label = Team::least(own_least == least ? label : Suspects::none);
    }
    if (team.lane != 0) return;
    labels[team.row] = label;
    if (squares != nullptr) squares[team.row] = least;
  }

  /// Whether each lane should take other suspects, rather than other columns.
  [[nodiscard]] WHORL_DEVICE bool is_faster_by_lane(std::size_t suspects) const {
    const std::size_t steps_by_team = points.columns / lanes + 4 + points.columns % lanes;
    return divide_up(suspects, lanes) * points.columns < suspects * steps_by_team;
  }

  [[nodiscard]] WHORL_DEVICE double term(std::size_t row, std::int32_t label,
                                         std::size_t column) const {
    const double gap = points.values[row * points.columns + column] * points.scale(row) -
                       centers[static_cast<std::size_t>(label) * points.columns + column];
    return gap * gap;
  }

  [[nodiscard]] WHORL_DEVICE double add_tail(double sum, std::size_t row,
                                             std::int32_t label) const {
    for (std::size_t column = points.columns / lanes * lanes; column < points.columns; ++column) {
      sum += term(row, label, column);
    }
    return sum;
  }

  /// These two have the bits of squared_distance().
  [[nodiscard]] WHORL_DEVICE double square_by_team(Team team, std::int32_t label) const {
    double sum = 0;
    for (std::size_t first = 0; first + lanes <= points.columns; first += lanes) {
      sum += term(team.row, label, first + team.lane);
    }
    return add_tail(points.columns < lanes ? 0 : Team::sum(sum), team.row, label);
  }

  [[nodiscard]] WHORL_DEVICE double square_by_lane(std::size_t row, std::int32_t label) const {
    if (points.columns < lanes) return add_tail(0, row, label);
    double sums[lanes] = {};
    for (std::size_t first = 0; first + lanes <= points.columns; first += lanes) {
      WHORL_UNROLL
      for (unsigned lane = 0; lane < lanes; ++lane) sums[lane] += term(row, label, first + lane);
    }
    WHORL_UNROLL
    for (unsigned distance = lanes / 2; distance > 0; distance /= 2) {
      WHORL_UNROLL
      for (unsigned lane = 0; lane < lanes / 2; ++lane) {
        if (lane < distance) sums[lane] += sums[lane + distance];
      }
    }
    return add_tail(sums[0], row, label);
  }

  Rows<T> points;
  const double* centers;
  Findings findings;
  std::int32_t* labels;
  double* squares;  ///< Null if they aren't wanted.
};
}  // namespace whorl::kmeans::on_gpu
