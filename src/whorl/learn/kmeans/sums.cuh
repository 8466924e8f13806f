#pragma once
#include <cuda/atomic>

#include "whorl/learn/kmeans/halves.cuh"
#include "whorl/learn/kmeans/sums.hpp"
#include "whorl/primitives/primitives.cuh"

namespace whorl::kmeans::on_gpu {
/// The labels of some points, before and after. Step 2p is point p's leaving its cluster, and step
/// 2p + 1 its joining another.
struct Moves {
  [[nodiscard]] WHORL_PORTABLE std::int32_t cluster_of(std::size_t step) const {
    if (step % 2 == 1) return after[step / 2];
    return before == nullptr ? no_cluster : before[step / 2];
  }

  const std::int32_t* before;  ///< Null if they had none.
  const std::int32_t* after;
};

struct IsTaken : Moves {
  WHORL_PORTABLE bool operator()(std::size_t step) const {
    return cluster_of(step) != no_cluster && cluster_of(step) != cluster_of(step ^ 1);
  }
};

struct ClusterOf : Moves {
  WHORL_PORTABLE std::uint32_t operator()(std::uint32_t step) const {
    return static_cast<std::uint32_t>(cluster_of(step));
  }
};

/// SumFormat, with the sums, in the GPU's memory.
struct Limbs {
  double* sums = nullptr;
  const double* splitters = nullptr;
  std::size_t width = 0;
  std::size_t count = 0;
};

/// One column of one cluster's sums. Limbs add up without rounding, so atomics keep the bits.
class Tally {
 public:
  WHORL_PORTABLE Tally(const Limbs& limbs, std::size_t column, std::size_t cluster)
      : limbs_(limbs), column_(column), cluster_(cluster) {}

  [[nodiscard]] WHORL_PORTABLE std::size_t cluster() const { return cluster_; }

  WHORL_PORTABLE void add(double term) {
    WHORL_UNROLL
    for (std::size_t limb = 0; limb < held_limbs; ++limb) {
      if (limb < limbs_.count) held_[limb] += cut(term, limb);
    }
    for (std::size_t limb = held_limbs; limb < limbs_.count && term != 0; ++limb) {
      hand_in(cut(term, limb), limb);
    }
  }

  WHORL_PORTABLE void finish() const {
    WHORL_UNROLL
    for (std::size_t limb = 0; limb < held_limbs; ++limb) hand_in(held_[limb], limb);
  }

 private:
  static constexpr std::size_t held_limbs = 3;

  WHORL_PORTABLE double cut(double& term, std::size_t limb) const {
    const double splitter = limbs_.splitters[limb * limbs_.width + column_];
    const double part = (term + splitter) - splitter;
    term -= part;
    return part;
  }

  WHORL_PORTABLE void hand_in(double part, std::size_t limb) const {
    if (part == 0) return;
    double& sum = limbs_.sums[(cluster_ * limbs_.count + limb) * limbs_.width + column_];
    cuda::atomic_ref<double, cuda::thread_scope_device>(sum).fetch_add(part,
                                                                       cuda::memory_order_relaxed);
  }

  Limbs limbs_;
  std::size_t column_;
  std::size_t cluster_;
  double held_[held_limbs] = {};
};

/// A thread adds one column of a run of steps. They are sorted by cluster, so atomics are few.
template <class T>
struct AddSteps {
  static constexpr std::size_t run_length = 32;

  WHORL_PORTABLE void operator()(std::size_t index) const {
    const std::size_t column = index % limbs.width;
    const std::size_t first = index / limbs.width * run_length;
    Tally tally(limbs, column, clusters[first]);
    for (std::size_t at = first; at < first + run_length && at < steps.size(); ++at) {
      if (clusters[at] != tally.cluster()) {
        tally.finish();
        tally = Tally(limbs, column, clusters[at]);
      }
      const std::size_t row = steps[at] / 2;
      const double weight = steps[at] % 2 == 1 ? points.weight(row) : -points.weight(row);
      const double value = column < points.columns
                               ? points.values[row * points.columns + column] * points.scale(row)
                               : 1;
      const double product = value * weight;
      tally.add(product);
      if (std::fabs(weight) != 1) tally.add(std::fma(value, weight, -product));
    }
    tally.finish();
  }

  Rows<T> points;
  std::span<const std::uint32_t> steps;
  const std::uint32_t* clusters;
  Limbs limbs;
};

/// What add_moves() takes from the pool: two steps, their clusters, and a sort's needs.
constexpr std::size_t sum_scratch_row_bytes = 40;

template <class T>
void add_moves(Gpu& gpu, const Rows<T>& points, Moves moves, std::size_t cluster_count,
               const Limbs& limbs) {
  const GpuBuffer<std::uint32_t> room(gpu, 2 * points.count);
  const auto steps =
      room.first(primitives::compact_indices(gpu, room.size(), room, IsTaken{moves}));
  const GpuBuffer<std::uint32_t> clusters(gpu, steps.size());
  primitives::map(gpu, steps, clusters, ClusterOf{moves});
  primitives::detail::sort_pairs(gpu, clusters.first(steps.size()), steps, {},
                                 static_cast<int>(std::bit_width(cluster_count)));
  primitives::for_each(gpu, divide_up(steps.size(), AddSteps<T>::run_length) * limbs.width,
                       AddSteps<T>{points, steps, clusters.data(), limbs});
}
}  // namespace whorl::kmeans::on_gpu
