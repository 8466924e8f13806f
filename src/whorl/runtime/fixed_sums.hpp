#pragma once
#include <cmath>

#include "whorl/core/matrix.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl {
/// Many sums in fixed point, which don't depend on which thread or rank adds what. They are far
/// cheaper than ExactSum, but need a bound.
class FixedSums {
 public:
  /// No sum, and no part of one, may pass ±`bound`.
  FixedSums(const Context& context, std::size_t count, double bound)
      : sums_(context.threads().count(), round_up(count, 8)),
        count_(count),
        scale_(std::ldexp(1.0, 60 - std::ilogb(std::max(bound, 1e-200)))) {}

  /// Units in 1.
  [[nodiscard]] double scale() const { return scale_; }
  [[nodiscard]] std::span<std::int64_t> of(std::size_t thread) {
    return sums_.row(thread).first(count_);
  }

  template <class Real>
  void add(std::size_t thread, std::size_t first, std::span<Real> terms) {
    std::int64_t* sum = &of(thread)[first];
    const double scale = scale_;
    for (const double term : terms) *sum++ += static_cast<std::int64_t>(term * scale);
  }

  /// Moves all threads' sums to the first's, and returns those.
  std::span<std::int64_t> join_threads() {
    for (std::size_t thread = 1; thread < sums_.rows(); ++thread) {
      std::ranges::transform(
          of(0), of(thread), of(0).begin(),
          [](std::int64_t sum, std::int64_t& part) { return sum + std::exchange(part, 0); });
    }
    return of(0);
  }

  /// Collective, and only once.
  void total_into(Cluster& cluster, std::span<double> totals) {
    cluster.allreduce_each(join_threads(), Sum{});
    std::ranges::transform(of(0), totals.begin(), [unit = 1 / scale_](std::int64_t sum) {
      return static_cast<double>(sum) * unit;
    });
  }

 private:
  Matrix<std::int64_t> sums_;
  std::size_t count_;
  double scale_;
};
}  // namespace whorl
