#pragma once
#include "whorl/precision/detail/limits.hpp"
#include "whorl/precision/detail/records.hpp"
#include "whorl/precision/functions.hpp"

namespace whorl::precision {
/// A number of `precision` bits that owns no memory, so the primitives and collectives take it. On
/// the host MPFR does the work, and rounds correctly. A GPU takes at most 4,096 bits, gives the
/// same bits for arithmetic and sqrt, and is within a unit in the last place for the rest.
template <int precision>
  requires(precision >= 2)
class ManyDigits {
 public:
  static constexpr int bits = precision;

  ManyDigits() = default;
  // NOLINTBEGIN(*-explicit-constructor)
  WHORL_PORTABLE ManyDigits(double value) { store(detail::Limbs<1>(value)); }
  template <std::integral Whole>
  WHORL_PORTABLE ManyDigits(Whole value) {
    static_assert(sizeof(Whole) <= 8);
    const bool is_negative = value != 0 && !(value > 0);
    const auto word = static_cast<detail::Limb>(value);
    const detail::Limb size[] = {is_negative ? 0 - word : word};
    store(detail::normalized<1>(size, 64, is_negative));
  }
  template <int other>
  WHORL_PORTABLE explicit(other > precision) ManyDigits(const ManyDigits<other>& value) {
    store(value.template load<detail::limbs_for(other)>());
  }
  // NOLINTEND(*-explicit-constructor)
  /// It would lose its last bits unseen.
  ManyDigits(long double value) = delete;

  /// The nearest one.
  WHORL_PORTABLE explicit operator double() const {
    return detail::double_of_record(words_, 1, bits);
  }

  WHORL_PORTABLE static ManyDigits pi() { return acos(ManyDigits(-1)); }
  WHORL_PORTABLE static ManyDigits e() { return exp(ManyDigits(1)); }
  WHORL_PORTABLE static ManyDigits ln2() { return log(ManyDigits(2)); }
  WHORL_PORTABLE static ManyDigits ln10() { return log1p(ManyDigits(9)); }

  /// x 2^power.
  friend WHORL_PORTABLE ManyDigits ldexp(ManyDigits x, int power) {
    x.store(detail::scaled(x.template load<limbs>(), power));
    return x;
  }

  // The rest is for functions.hpp and detail/limits.hpp.
  template <Operation operation>
  WHORL_PORTABLE static ManyDigits apply(const ManyDigits& x, const ManyDigits& y) {
    ManyDigits result;
#ifdef __CUDA_ARCH__
    if constexpr (bits <= detail::most_bits_on_gpu) {
      constexpr int count = detail::working_limbs(operation, limbs);
      result.store(detail::evaluate_limbs<operation>(x.load<count>(), y.load<count>()));
    } else {
      __trap();
    }
#else
    detail::apply_to_records(operation, bits, x.words_, y.words_, result.words_);
#endif
    return result;
  }
  [[nodiscard]] WHORL_PORTABLE detail::Lane lead() const { return detail::lead(load<1>()); }
  WHORL_PORTABLE static ManyDigits largest() {
    return ldexp(1 - ldexp(ManyDigits(1), -bits), static_cast<int>(detail::largest_exponent));
  }

 private:
  template <int other>
    requires(other >= 2)
  friend class ManyDigits;
  static constexpr int limbs = detail::limbs_for(bits);

  template <int count>
  [[nodiscard]] WHORL_PORTABLE detail::Limbs<count> load() const {
    return detail::load_limbs<count>(words_, 1, bits);
  }
  template <int count>
  WHORL_PORTABLE void store(const detail::Limbs<count>& value) {
    detail::store_limbs(value, words_, 1, bits);
  }

  detail::Limb words_[1 + limbs] = {};
};
}  // namespace whorl::precision

template <int bits>
struct std::numeric_limits<whorl::precision::ManyDigits<bits>>
    : whorl::precision::detail::Limits<whorl::precision::ManyDigits<bits>, 1 - (1 << 30),
                                       (1 << 30) - 1> {};
