#pragma once
#include <mpfr.h>

#include "precision/samples.hpp"

namespace whorl::test {
class Real {
 public:
  explicit Real(int bits) { mpfr_init2(value, bits); }
  Real(ConstView numbers, std::size_t item) : Real(std::max(numbers.format.bits, 2200)) {
    if (numbers.format.terms == 0) {
      mpfr_set_str(value, precision::to_hexadecimal(numbers, item).c_str(), 0, MPFR_RNDN);
      return;
    }
    mpfr_set_d(value, numbers.term(item, 0), MPFR_RNDN);
    for (int at = 1; at < numbers.format.terms; ++at) {
      if (numbers.term(item, at) != 0) mpfr_add_d(value, value, numbers.term(item, at), MPFR_RNDN);
    }
    if (mpfr_regular_p(value)) mpfr_prec_round(value, mpfr_min_prec(value), MPFR_RNDN);
  }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(value); }

  mpfr_t value;
};

inline void find_truth(Operation operation, mpfr_ptr truth, mpfr_srcptr x, mpfr_srcptr y) {
  constexpr mpfr_rnd_t nearest = MPFR_RNDN;
  const bool has_nan = mpfr_unordered_p(x, y) != 0;
  // clang-format off
  switch (operation) {
#define ONE(name, function) case Operation::name: function(truth, x, nearest); return;
#define TWO(name, function) case Operation::name: function(truth, x, y, nearest); return;
#define SAME(name) ONE(name, mpfr_##name)
    ONE(copy, mpfr_set) ONE(negate, mpfr_neg) ONE(floor, mpfr_rint_floor) ONE(ceil, mpfr_rint_ceil)
    ONE(trunc, mpfr_rint_trunc) ONE(round, mpfr_rint_round) ONE(rint, mpfr_rint_roundeven)
    SAME(abs) SAME(sqrt) SAME(cbrt) SAME(exp) SAME(exp2) SAME(expm1) SAME(log) SAME(log2)
    SAME(log10) SAME(log1p) SAME(sin) SAME(cos) SAME(tan) SAME(asin) SAME(acos) SAME(atan)
    SAME(sinh) SAME(cosh) SAME(tanh) SAME(asinh) SAME(acosh) SAME(atanh)
    TWO(add, mpfr_add) TWO(subtract, mpfr_sub) TWO(multiply, mpfr_mul) TWO(divide, mpfr_div)
    TWO(pow, mpfr_pow) TWO(atan2, mpfr_atan2) TWO(hypot, mpfr_hypot) TWO(copysign, mpfr_copysign)
#undef ONE
#undef TWO
#undef SAME
    case Operation::compare: mpfr_set_si(truth, mpfr_greater_p(x, y) ? 1 : mpfr_less_p(x, y) ? -1 : 0, nearest); break;
    case Operation::minimum: mpfr_min(truth, x, y, nearest); break;
    case Operation::maximum: mpfr_max(truth, x, y, nearest); break;
  }
  // clang-format on
  if (has_nan) mpfr_set_nan(truth);
}

/// The binary logarithm of the documented relative error.
inline double error_bound(Operation operation, int terms) {
  if (precision::detail::is_approximated(operation)) return terms == 2 ? -100 : -203;
  if (operation == Operation::divide || operation == Operation::sqrt)
    return terms == 2 ? -102 : -205;
  if (precision::detail::is_arithmetic(operation)) return terms == 2 ? -103 : -207;
  return -1e9;
}

/// The binary logarithm of a result's relative error, for terms. A wrong special value gives 0.
/// Where the lower terms underflow, a few of the smallest units may be lost.
inline double error_of(Operation operation, ConstView x, ConstView y, ConstView result,
                       std::size_t item) {
  constexpr double none = -std::numeric_limits<double>::infinity();
  Real truth(precision::detail::is_approximated(operation) ? 280 : 2200);
  find_truth(operation, truth.value, Real(x, item).value, Real(y, item).value);
  const double nearest = mpfr_get_d(truth.value, MPFR_RNDN);
  const double lead = result.term(item, 0);
  if (std::isnan(nearest)) return std::isnan(lead) ? none : 0;
  if (std::isinf(nearest) || nearest == 0)
    return lead == nearest && std::signbit(lead) == std::signbit(nearest) ? none : 0;
  if (!std::isfinite(lead)) return 0;
  Real error(64);
  mpfr_sub(error.value, Real(result, item).value, truth.value, MPFR_RNDN);
  if (std::abs(mpfr_get_d(error.value, MPFR_RNDN)) < 0x1p-1068) return none;
  mpfr_div(error.value, error.value, truth.value, MPFR_RNDN);
  return std::log2(std::abs(mpfr_get_d(error.value, MPFR_RNDN)));
}
}  // namespace whorl::test
