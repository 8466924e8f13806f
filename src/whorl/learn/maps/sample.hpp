#pragma once
#include "whorl/learn/maps/frame.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl::maps {
/// The rows that a map is fitted to. They have *places*, in the order of the rows.
class Sample {
 public:
  /// Collective. All rows, if `wanted` is 0 or there are no more.
  Sample(Cluster& cluster, std::size_t own_rows, std::size_t wanted, std::uint64_t seed);

  [[nodiscard]] std::size_t size() const { return is_all() ? total_rows : rows_.size(); }
  [[nodiscard]] bool is_all() const { return rows_.empty(); }
  /// Among all ranks' rows.
  [[nodiscard]] std::size_t row_at(std::size_t place) const {
    return is_all() ? place : rows_[place];
  }
  /// Among this rank's.
  [[nodiscard]] std::size_t own_row_at(std::size_t place) const {
    return row_at(place) - first_row;
  }

  std::size_t first_row = 0;  ///< Of this rank.
  std::size_t total_rows = 0;
  Range own;  ///< The places of this rank's rows.

 private:
  std::vector<std::size_t> rows_;
};

/// Collective. Its scale is the root of the columns' mean variance in the sample. Throws InputError
/// for unfit values in any row.
[[nodiscard]] Frame frame_of(Context& context, RealMatrixView rows, const Sample& sample);

/// Collective. The sample's rows at the `wanted` places, framed.
template <class Real>
[[nodiscard]] Matrix<Real> fetch_rows(Context& context, RealMatrixView rows, const Sample& sample,
                                      const Frame& frame, Range wanted);
}  // namespace whorl::maps
