#pragma once
#include "whorl/precision/detail/formulas.hpp"
#include "whorl/precision/detail/limits.hpp"
#include "whorl/precision/detail/term_functions.hpp"
#include "whorl/precision/functions.hpp"

namespace whorl::precision {
/// A number that is the sum of two or four doubles, for the host and the GPU. It needs no library,
/// and gives the bits that arrays do. docs/precision.md has the error bounds and the range.
template <int count>
  requires(count == 2 || count == 4)
class MultiTerm {
 public:
  static constexpr int bits = 53 * count;

  MultiTerm() = default;
  // NOLINTBEGIN(*-explicit-constructor): these lose nothing.
  WHORL_INLINE MultiTerm(double value)
      : terms_{value == value ? detail::as_rounded(value) : +detail::not_a_number} {}
  template <std::integral Whole>
  WHORL_INLINE MultiTerm(Whole value) : terms_{static_cast<double>(value)} {
    if constexpr (sizeof(Whole) > 4) {
      static_assert(sizeof(Whole) == 8);
      const Whole low = value & 0xffff'ffff;
      *this = MultiTerm(static_cast<double>(value - low)) + static_cast<double>(low);
    }
  }
  template <int other>
  WHORL_INLINE explicit(other > count) MultiTerm(const MultiTerm<other>& value)
      : MultiTerm(detail::some_of<count>(value.lanes())) {}
  // NOLINTEND(*-explicit-constructor)
  /// It would lose its last bits unseen.
  MultiTerm(long double value) = delete;

  /// The nearest one.
  WHORL_INLINE explicit operator double() const { return detail::nearest_double(lanes()); }
  /// The largest is first.
  [[nodiscard]] WHORL_INLINE double term(int at) const { return terms_[at]; }

  WHORL_PORTABLE static MultiTerm pi() { return of_table<detail::tables::pi>(); }
  WHORL_PORTABLE static MultiTerm e() { return of_table<detail::tables::e>(); }
  WHORL_PORTABLE static MultiTerm ln2() { return of_table<detail::tables::ln2>(); }
  WHORL_PORTABLE static MultiTerm ln10() { return of_table<detail::tables::ln10>(); }

  /// x 2^power.
  friend WHORL_PORTABLE MultiTerm ldexp(const MultiTerm& x, int power) {
    const int half = power / 2;
    return MultiTerm(detail::scaled(detail::scaled(x.lanes(), half), power - half));
  }

  // The rest is for functions.hpp and detail/limits.hpp.
  template <Operation operation>
  WHORL_PORTABLE static MultiTerm apply(const MultiTerm& x, const MultiTerm& y) {
    return MultiTerm(detail::formulas::evaluate<operation>(x.lanes(), y.lanes()));
  }
  [[nodiscard]] WHORL_INLINE detail::Lane lead() const { return terms_[0]; }
  WHORL_PORTABLE static MultiTerm largest() {
    return MultiTerm(detail::terms_by<detail::Lane, count>(
        [](int at) { return DBL_MAX * detail::power_of_two(-54.0 * at); }));
  }

 private:
  template <int other>
    requires(other == 2 || other == 4)
  friend class MultiTerm;
  using Lanes = detail::Terms<detail::Lane, count>;

  WHORL_INLINE explicit MultiTerm(const Lanes& lanes) {
    for (int at = 0; at < count; ++at) terms_[at] = lanes[at].value;
  }
  [[nodiscard]] WHORL_INLINE Lanes lanes() const {
    return detail::terms_by<detail::Lane, count>([this](int at) { return terms_[at]; });
  }
  template <const double (&table)[5]>
  WHORL_INLINE static MultiTerm of_table() {
    // NOLINTNEXTLINE(readability-redundant-parentheses): it misreads references to arrays.
    return MultiTerm(detail::constant<detail::Lane, count, table>());
  }

  double terms_[count] = {};
};

using DoubleDouble = MultiTerm<2>;
using QuadDouble = MultiTerm<4>;
}  // namespace whorl::precision

template <int terms>
struct std::numeric_limits<whorl::precision::MultiTerm<terms>>
    : whorl::precision::detail::Limits<whorl::precision::MultiTerm<terms>, 53 * terms - 1074,
                                       1024> {};
