#pragma once
#include <mutex>
#include <span>
#include <vector>

#include "whorl/core/matrix.hpp"
#include "whorl/precision/binned_sum.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl {
/// A matrix of sums that all threads and ranks add to, in any order, with the same bytes.
class Tally {
 public:
  Tally(const Context& context, std::size_t rows, std::size_t columns);

  /// Adds doubles or BinnedSums to the first cells of a row.
  template <class Term>
  void add(std::size_t thread, std::size_t row, std::span<const Term> terms) {
    const std::size_t own_row = thread % copies_ * rows_ + row;
    const std::scoped_lock lock(locks_[own_row]);
    BinnedSum* const sums = sums_.row(own_row).data();
    for (std::size_t at = 0; at < terms.size(); ++at) sums[at] += terms[at];
  }

  /// Collective: an allreduce. Returns the `wanted` rows, and spends the tally.
  [[nodiscard]] Matrix<double> total(Cluster& cluster, Range wanted);

 private:
  std::size_t rows_;
  std::size_t copies_;
  Matrix<BinnedSum> sums_;
  std::vector<std::mutex> locks_;
};
}  // namespace whorl
