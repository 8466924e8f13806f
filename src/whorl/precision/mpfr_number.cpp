#include "whorl/precision/mpfr_number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "whorl/core/error.hpp"
#include "whorl/precision/detail/networks.hpp"
#include "whorl/precision/detail/records.hpp"

namespace whorl::precision {
namespace detail {
namespace {
static_assert(std::is_same_v<mp_limb_t, Limb>);

/// From above the largest double to below the smallest.
constexpr int bits_for_terms = 2112;
/// Reducing a larger angle would take MPFR seconds to hours.
constexpr mpfr_exp_t largest_angle_on_host = 1 << 20;

void point_at(mpfr_ptr value, Limb head_word, int bits, const Limb* limbs) {
  constexpr std::array kinds{MPFR_ZERO_KIND, MPFR_REGULAR_KIND, MPFR_INF_KIND, MPFR_NAN_KIND};
  const Head head = Head::of(head_word);
  const int kind = kinds[static_cast<std::size_t>(head.kind)];
  mpfr_custom_init_set(value, head.is_negative ? -kind : kind, head.exponent, bits,
                       const_cast<Limb*>(limbs));
}

void write_record(mpfr_srcptr value, Limb* record, std::ptrdiff_t step, int bits) {
  const Kind kind = mpfr_regular_p(value) ? Kind::regular
                    : mpfr_zero_p(value)  ? Kind::zero
                    : mpfr_inf_p(value)   ? Kind::infinite
                                          : Kind::nan;
  *record = Head{kind, mpfr_signbit(value) != 0, mpfr_custom_get_exp(value)}.word();
  const auto* limbs = static_cast<const Limb*>(mpfr_custom_get_significand(value));
  for (int at = 0; at < limbs_for(bits); ++at)
    record[(at + 1) * step] = kind == Kind::regular ? limbs[at] : 0;
}

/// Its limbs are used where they lie if they are in a row, and else copied to `room`.
void read_record(mpfr_ptr value, ConstView numbers, std::size_t item, Limb* room) {
  const Limb* record = numbers.at(item);
  const int bits = numbers.format.bits;
  if (numbers.word_step == 1) return point_at(value, *record, bits, record + 1);
  for (int at = 0; at < limbs_for(bits); ++at) room[at] = record[(at + 1) * numbers.word_step];
  point_at(value, *record, bits, room);
}

using Function = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

template <int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)>
int of_one(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr /*y*/, mpfr_rnd_t rounding) {
  return function(result, x, rounding);
}

template <Function function>
int of_numbers(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding) {
  if (mpfr_unordered_p(x, y) == 0) return function(result, x, y, rounding);
  mpfr_set_nan(result);
  return 0;
}

template <int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)>
int of_angle(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr /*y*/, mpfr_rnd_t rounding) {
  if (!mpfr_regular_p(x) || mpfr_get_exp(x) <= largest_angle_on_host)
    return function(result, x, rounding);
  mpfr_set_nan(result);
  return 0;
}

int side_of(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding) {
  return mpfr_set_si(result, std::clamp(mpfr_cmp(x, y), -1, 1), rounding);
}

Function function_for(Operation operation) {
  // clang-format off
  switch (operation) {
#define WHORL_SAME(name) case Operation::name: return of_one<mpfr_##name>;
    WHORL_SAME(abs) WHORL_SAME(rint) WHORL_SAME(sqrt) WHORL_SAME(cbrt) WHORL_SAME(exp)
    WHORL_SAME(exp2) WHORL_SAME(expm1) WHORL_SAME(log) WHORL_SAME(log2) WHORL_SAME(log10)
    WHORL_SAME(log1p) WHORL_SAME(asin) WHORL_SAME(acos) WHORL_SAME(atan) WHORL_SAME(sinh)
    WHORL_SAME(cosh) WHORL_SAME(tanh) WHORL_SAME(asinh) WHORL_SAME(acosh) WHORL_SAME(atanh)
#undef WHORL_SAME
    case Operation::copy: return of_one<mpfr_set>;
    case Operation::negate: return of_one<mpfr_neg>;
    case Operation::floor: return of_one<mpfr_rint_floor>;
    case Operation::ceil: return of_one<mpfr_rint_ceil>;
    case Operation::trunc: return of_one<mpfr_rint_trunc>;
    case Operation::round: return of_one<mpfr_rint_round>;
    case Operation::sin: return of_angle<mpfr_sin>;
    case Operation::cos: return of_angle<mpfr_cos>;
    case Operation::tan: return of_angle<mpfr_tan>;
    case Operation::add: return mpfr_add;
    case Operation::subtract: return mpfr_sub;
    case Operation::multiply: return mpfr_mul;
    case Operation::divide: return mpfr_div;
    case Operation::compare: return of_numbers<side_of>;
    case Operation::pow: return mpfr_pow;
    case Operation::atan2: return mpfr_atan2;
    case Operation::hypot: return mpfr_hypot;
    case Operation::copysign: return mpfr_copysign;
    case Operation::minimum: return of_numbers<mpfr_min>;
    case Operation::maximum: return of_numbers<mpfr_max>;
  }
  // clang-format on
  throw UsageError("there is no such operation");
}
}  // namespace

Mpfr::Mpfr(Format format) {
  const int bits = format.terms > 0 ? bits_for_terms : format.bits;
  limbs_.resize(limbs_for(bits));
  point_at(value_, 0, bits, limbs_.data());
}

void Mpfr::load(ConstView numbers, std::size_t item) {
  if (numbers.format.terms == 0) {
    mpfr_t stored;
    read_record(stored, numbers, item, limbs_.data());
    mpfr_set(value_, stored, MPFR_RNDN);
    return;
  }
  mpfr_set_d(value_, numbers.term(item, 0), MPFR_RNDN);
  for (int at = 1; at < numbers.format.terms && numbers.term(item, at) != 0; ++at)
    mpfr_add_d(value_, value_, numbers.term(item, at), MPFR_RNDN);
}

void Mpfr::store(View numbers, std::size_t item) {
  const auto [bits, count] = numbers.format;
  if (count == 0) {
    Mpfr nearest(numbers.format);
    mpfr_set(nearest.value_, value_, MPFR_RNDN);
    return write_record(nearest.value_, numbers.at(item), numbers.word_step, bits);
  }
  std::array<double, 4> terms{mpfr_nan_p(value_) ? not_a_number : mpfr_get_d(value_, MPFR_RNDN)};
  for (int at = 1; at < count && is_regular(Lane(terms[at - 1])); ++at) {
    mpfr_sub_d(value_, value_, terms[at - 1], MPFR_RNDN);
    terms[at] = mpfr_get_d(value_, MPFR_RNDN) + 0.0;
  }
  renormalize(terms);
  for (int at = 0; at < count; ++at) numbers.set_term(item, at, terms[at]);
}

void renormalize(std::span<double> terms) {
  for (std::size_t at = 1; at < terms.size() && terms[at] != 0; ++at) {
    const auto sum = fast_two_sum<Lane>(terms[at - 1], terms[at]);
    if (sum[0] == terms[at - 1] || !is_finite(sum[0])) continue;
    terms[at - 1] = sum[0].value;
    terms[at] = sum[1].value;
    at = 0;
  }
}

void apply_by_mpfr(Operation operation, ConstView x, ConstView y, View result) {
  const Function function = function_for(operation);
  const int bits = result.format.bits;
  const std::size_t limbs = limbs_for(bits);
  thread_local std::vector<Limb> room;
  room.resize(3 * limbs);
  mpfr_t first;
  mpfr_t second;
  mpfr_t value;
  point_at(value, 0, bits, room.data());
  for (std::size_t item = 0; item < result.size; ++item) {
    read_record(first, x, item, &room[limbs]);
    read_record(second, y, item, &room[2 * limbs]);
    function(value, first, second, MPFR_RNDN);
    write_record(value, result.at(item), result.word_step, bits);
  }
}

void apply_to_records(Operation operation, int bits, const Limb* x, const Limb* y, Limb* result) {
  apply_by_mpfr(operation, {{bits}, 1, x, 0, 1}, {{bits}, 1, y, 0, 1}, {{bits}, 1, result, 0, 1});
}
}  // namespace detail

Format Format::of(std::int64_t bits) {
  if (bits < 2 || bits > most_bits)
    throw UsageError(fmt::format("a number has from 2 to {} bits, not {}", most_bits, bits));
  return {static_cast<int>(bits), bits == 106 ? 2 : bits == 212 ? 4 : 0};
}

void convert_one(ConstView from, View to, std::size_t item) {
  if (from.format.terms > 0 && to.format.terms > 0) {
    for (int at = 0; at < to.format.terms; ++at)
      to.set_term(item, at, at < from.format.terms ? from.term(item, at) : 0);
    return;
  }
  detail::Mpfr value(from.format);
  value.load(from, item);
  value.store(to, item);
}
}  // namespace whorl::precision
