#pragma once
#include <vector>

#include "whorl/core/matrix.hpp"

namespace whorl::maps {
/// Takes a mean off rows and divides them by one scale, after which floats are precise enough.
struct Frame {
  /// Throws InputError for a value that is not finite, or too far out for floats.
  template <class Real>
  void apply(RealMatrixView rows, std::size_t row, std::span<Real> framed) const;
  /// For a saved model.
  [[nodiscard]] bool is_sound() const;

  std::vector<double> mean;
  double scale = 1;
};
}  // namespace whorl::maps
