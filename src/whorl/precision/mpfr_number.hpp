#pragma once
#include <mpfr.h>

#include <vector>

#include "whorl/precision/operation.hpp"
#include "whorl/precision/view.hpp"

namespace whorl::precision::detail {
/// One of MPFR's numbers, and its way from and to views.
class Mpfr {
 public:
  /// Holds any number of the format exactly, and has two bits to spare if that has terms.
  explicit Mpfr(Format format);
  Mpfr(const Mpfr&) = delete;
  Mpfr& operator=(const Mpfr&) = delete;

  [[nodiscard]] mpfr_ptr get() { return value_; }
  /// From a view of its own format.
  void load(ConstView numbers, std::size_t item);
  /// The nearest number of any format. It may spoil this one.
  void store(View numbers, std::size_t item);

 private:
  std::vector<mp_limb_t> limbs_;
  mpfr_t value_;
};

/// Makes each term at most half a unit of the one before, with the same sum.
void renormalize(std::span<double> terms);

/// For many digits, on this thread. `result` may be an operand.
void apply_by_mpfr(Operation operation, ConstView x, ConstView y, View result);
}  // namespace whorl::precision::detail
