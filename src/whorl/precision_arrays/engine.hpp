#pragma once
#include <initializer_list>

#include "whorl/precision/detail/records.hpp"
#include "whorl/precision/detail/term_functions.hpp"
#include "whorl/precision_arrays/operations.hpp"

/// What the drivers and the kernels of arrays share.
namespace whorl::precision::detail {
/// Throws UsageError unless all have one format, and lie with the processor.
void require_alike(Processor processor, std::initializer_list<ConstView> views);
void require_size(std::size_t size, std::size_t expected);
/// Spreads one number over `size`.
[[nodiscard]] ConstView spread_to(std::size_t size, ConstView operand);
/// On the host, on this thread.
void copy_words(ConstView from, View to);

template <int count>
WHORL_INLINE Terms<Lane, count> load_terms(const ConstView& numbers, std::size_t item) {
  return terms_by<Lane, count>([&](int at) { return numbers.term(item, at); });
}

/// The nearest one.
WHORL_PORTABLE inline double double_at(const ConstView& numbers, std::size_t item) {
  if (numbers.format.terms == 4) return nearest_double(load_terms<4>(numbers, item));
  if (numbers.format.terms == 2) return numbers.term(item, 0);
  return double_of_record(numbers.at(item), numbers.word_step, numbers.format.bits);
}

/// The order of sorting, for indices.
struct ComesBefore {
  WHORL_OUTLINE bool operator()(std::uint64_t one, std::uint64_t other) const {
    const Lane x = lead_at(one);
    const Lane y = lead_at(other);
    if (!is_regular(x) || !is_regular(y)) return x < y || (is_nan(y) && !is_nan(x));
    if (numbers.format.terms == 2) return is_less<2>(one, other);
    if (numbers.format.terms == 4) return is_less<4>(one, other);
    return has_minus(x) == has_minus(y) ? is_less_in_words(one, other) : x < y;
  }

  [[nodiscard]] WHORL_PORTABLE Lane lead_at(std::size_t item) const {
    if (numbers.format.terms > 0) return numbers.term(item, 0);
    return lead(load_limbs<1>(numbers.at(item), numbers.word_step, numbers.format.bits));
  }
  template <int count>
  [[nodiscard]] WHORL_PORTABLE bool is_less(std::size_t one, std::size_t other) const {
    return formulas::gap(load_terms<count>(numbers, one), load_terms<count>(numbers, other)) < 0.0;
  }
  /// For regular numbers of one sign.
  [[nodiscard]] WHORL_PORTABLE bool is_less_in_words(std::size_t one, std::size_t other) const {
    const bool is_negative = Head::of(*numbers.at(one)).is_negative;
    const Limb* x = numbers.at(is_negative ? other : one);
    const Limb* y = numbers.at(is_negative ? one : other);
    if (*x != *y) return Head::of(*x).exponent < Head::of(*y).exponent;
    std::ptrdiff_t at = limbs_for(numbers.format.bits) * numbers.word_step;
    while (at != 0 && x[at] == y[at]) at -= numbers.word_step;
    return x[at] < y[at];
  }

  ConstView numbers;
};

/// Copies the number at each index.
struct TakeNumber {
  WHORL_PORTABLE void operator()(std::size_t item) const {
    const Limb* source = from.at(indices[item]);
    for (int at = 0; at < to.format.words(); ++at)
      to.at(item)[at * to.word_step] = source[at * from.word_step];
  }

  ConstView from;
  const std::uint64_t* indices;
  View to;
};

/// All views have one size.
void apply_on_gpu(Gpu& gpu, Operation operation, ConstView x, ConstView y, View result);
[[nodiscard]] GpuBuffer<std::uint64_t> order_on_gpu(Gpu& gpu, ConstView x);
void take_on_gpu(Gpu& gpu, const TakeNumber& take);
/// The terms are `step` apart.
[[nodiscard]] ExactSum exact_sum_on_gpu(Gpu& gpu, const double* terms, std::size_t count,
                                        std::ptrdiff_t step);
[[nodiscard]] ExactDot exact_dot_on_gpu(Gpu& gpu, std::span<const double> x, const double* y);
}  // namespace whorl::precision::detail
