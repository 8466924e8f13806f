#pragma once
/// The kernels of terms, for the instruction set that the including file is compiled for. Highway's
/// usual dispatch would not reach the templates of the value types. All here is private to that
/// file, so that the linker can't hand its wide instructions to other callers.
#ifndef __clang__
// GCC then interleaves the networks' gates, which gains a sixth where registers are few.
#pragma GCC optimize("schedule-insns", "sched-pressure", "fp-contract=off")
#endif
#include <hwy/highway.h>

#include "whorl/precision/detail/formulas.hpp"
#include "whorl/precision/detail/term_functions.hpp"
#include "whorl/precision_arrays/term_kernels.hpp"

namespace whorl::precision::detail {
extern template Reduced<Lane, 2> reduce_exactly(const Terms<Lane, 2>& x);
extern template Reduced<Lane, 4> reduce_exactly(const Terms<Lane, 4>& x);

namespace {
#if HWY_NATIVE_FMA
namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<double> tag;
constexpr hn::ScalableTag<std::int64_t> whole_tag;
using Vector = hn::Vec<decltype(tag)>;

/// The networks are long chains, so this many vectors go through them side by side.
constexpr std::size_t abreast = 2;
constexpr std::size_t width = abreast * hn::MaxLanes(tag);
static_assert(kernel_items % width == 0);

struct Mask {
  hn::Mask<decltype(tag)> part[abreast];
};

struct Lanes {
  Lanes() = default;
  HWY_INLINE Lanes(double value) {  // NOLINT(*-explicit-constructor)
    for (Vector& one : part) one = hn::Set(tag, value);
  }

  Vector part[abreast];
};

/// The body of a function whose result has `value` for each part `at`.
#define WHORL_EACH(Result, value)                                         \
  {                                                                       \
    Result result;                                                        \
    HWY_UNROLL(4)                                                         \
    for (std::size_t at = 0; at < abreast; ++at) result.part[at] = value; \
    return result;                                                        \
  }
#define WHORL_OF_ONE(Type, name, function) \
  HWY_INLINE Type name(const Type& a) WHORL_EACH(Type, function(a.part[at]))
#define WHORL_OF_TWO(Result, Type, name, function)     \
  HWY_INLINE Result name(const Type& a, const Type& b) \
      WHORL_EACH(Result, function(a.part[at], b.part[at]))

HWY_INLINE Vector two_to_the(Vector power) {
  const auto field = hn::BitCast(whole_tag, hn::Add(power, hn::Set(tag, 0x1p52 + 1023)));
  return hn::BitCast(tag, hn::ShiftLeft<52>(field));
}
HWY_INLINE Vector exponent_field(Vector a) {
  constexpr hn::ScalableTag<std::uint64_t> bits_tag;
  const auto field = hn::BitCast(tag, hn::ShiftRight<52>(hn::BitCast(bits_tag, hn::Abs(a))));
  return hn::Sub(hn::Or(field, hn::Set(tag, 0x1p52)), hn::Set(tag, 0x1p52));
}
HWY_INLINE Vector entries_at(const double* table, Vector index) {
  const Vector offset = hn::Set(tag, 0x1p52);
  const auto whole = hn::BitCast(whole_tag, hn::Xor(hn::Add(index, offset), offset));
  return hn::GatherIndex(tag, table, whole);
}

WHORL_OF_ONE(Lanes, operator-, hn::Neg)
WHORL_OF_ONE(Lanes, sqrt, hn::Sqrt)
WHORL_OF_ONE(Lanes, floor, hn::Floor)
WHORL_OF_ONE(Lanes, abs, hn::Abs)
WHORL_OF_ONE(Lanes, power_of_two, two_to_the)
WHORL_OF_ONE(Lanes, biased_exponent, exponent_field)
WHORL_OF_ONE(Mask, operator!, hn::Not)
WHORL_OF_TWO(Lanes, Lanes, operator+, hn::Add)
WHORL_OF_TWO(Lanes, Lanes, operator-, hn::Sub)
WHORL_OF_TWO(Lanes, Lanes, operator*, hn::Mul)
WHORL_OF_TWO(Lanes, Lanes, operator/, hn::Div)
WHORL_OF_TWO(Lanes, Lanes, copysign, hn::CopySign)
WHORL_OF_TWO(Mask, Lanes, operator==, hn::Eq)
WHORL_OF_TWO(Mask, Lanes, operator<, hn::Lt)
WHORL_OF_TWO(Mask, Lanes, operator>, hn::Gt)
WHORL_OF_TWO(Mask, Mask, operator&&, hn::And)
WHORL_OF_TWO(Mask, Mask, operator||, hn::Or)
// clang-format off
HWY_INLINE Lanes fused(const Lanes& a, const Lanes& b, const Lanes& c)
    WHORL_EACH(Lanes, hn::MulAdd(a.part[at], b.part[at], c.part[at]))
HWY_INLINE Lanes select(const Mask& mask, const Lanes& yes, const Lanes& no)
    WHORL_EACH(Lanes, hn::IfThenElse(mask.part[at], yes.part[at], no.part[at]))
HWY_INLINE Lanes look_up(const double* table, const Lanes& index)
    WHORL_EACH(Lanes, entries_at(table, index.part[at]))
HWY_INLINE Lanes load(const double* from)
    WHORL_EACH(Lanes, hn::LoadU(tag, from + at * hn::MaxLanes(tag)))
#if HWY_TARGET == HWY_AVX3
HWY_INLINE Mask is_regular(const Lanes& a)  // Neither NaN, nor zero, nor infinite.
    WHORL_EACH(Mask, hn::Not(hn::Mask<decltype(tag)>{_mm512_fpclass_pd_mask(a.part[at].raw, 0x9f)}))
#elif HWY_TARGET == HWY_AVX2
HWY_INLINE Mask is_regular(const Lanes& a)  // Only those differ from their double.
    WHORL_EACH(Mask, {_mm256_cmp_pd(a.part[at].raw, (a.part[at] + a.part[at]).raw, _CMP_NEQ_OQ)})
#endif
#undef WHORL_EACH
#undef WHORL_OF_ONE
#undef WHORL_OF_TWO
    // clang-format on

    HWY_INLINE Lanes difference(const Lanes& a, const Lanes& b) {
  return fused(b, -1.0, a);
}

HWY_INLINE bool any(const Mask& mask) {
  auto found = mask.part[0];
  for (std::size_t at = 1; at < abreast; ++at) found = hn::Or(found, mask.part[at]);
  return !hn::AllFalse(tag, found);
}
HWY_INLINE bool all(const Mask& mask) {
  auto found = mask.part[0];
  for (std::size_t at = 1; at < abreast; ++at) found = hn::And(found, mask.part[at]);
  return hn::AllTrue(tag, found);
}
HWY_INLINE void store(const Lanes& a, double* to) {
  HWY_UNROLL(4)
  for (std::size_t at = 0; at < abreast; ++at)
    hn::StoreU(a.part[at], tag, to + at * hn::MaxLanes(tag));
}

template <int count>
HWY_NOINLINE void reduce_exactly_where(const Mask& mask, const Terms<Lanes, count>& x,
                                       Reduced<Lanes, count>& reduced) {
  double marks[width];
  double steps[width];
  double terms[count][width];
  store(select(mask, 1.0, 0.0), marks);
  store(reduced.steps, steps);
  for (int at = 0; at < count; ++at) store(select(mask, x[at], reduced.left[at]), terms[at]);
  for (std::size_t lane = 0; lane < width; ++lane) {
    if (marks[lane] == 0) continue;
    const auto one = reduce_exactly(terms_by<Lane, count>([&](int at) { return terms[at][lane]; }));
    steps[lane] = one.steps.value;
    for (int at = 0; at < count; ++at) terms[at][lane] = one.left[at].value;
  }
  reduced = {load(steps), terms_by<Lanes, count>([&](int at) { return load(terms[at]); })};
}
#else
// Without a fused multiply-add, vectors could not give the same bits.
using Lanes = Lane;
constexpr std::size_t width = 1;
inline Lane load(const double* from) { return *from; }
inline void store(Lane a, double* to) { *to = a.value; }
#endif

template <Operation operation, int count>
HWY_INLINE void apply_in_lanes(Planes<const double> x, Planes<const double> y,
                               Planes<double> result, std::size_t items) {
  for (std::size_t item = 0; item < items; item += width) {
    const auto terms_of = [item](Planes<const double> planes) {
      return terms_by<Lanes, count>(
          [&](int at) { return load(planes.first + at * planes.step + item); });
    };
    const auto value = formulas::evaluate<operation>(terms_of(x), terms_of(y));
    HWY_UNROLL(4)
    for (int at = 0; at < count; ++at) store(value[at], result.first + at * result.step + item);
  }
}

template <Operation operation, int count>
HWY_FLATTEN void apply_in_one_piece(Planes<const double> x, Planes<const double> y,
                                    Planes<double> result, std::size_t items) {
  apply_in_lanes<operation, count>(x, y, result, items);
}

template <int count>
TermKernel kernel_with(Operation operation) {
  TermKernel kernel = nullptr;
  with_constant(operation, [&]<class Constant>(Constant) {
    if constexpr (is_arithmetic(Constant::value)) {
      kernel = apply_in_one_piece<Constant::value, count>;
    } else {
      kernel = apply_in_lanes<Constant::value, count>;
    }
  });
  return kernel;
}

inline TermKernel own_kernel(Operation operation, int terms) {
  return terms == 2 ? kernel_with<2>(operation) : kernel_with<4>(operation);
}
}  // namespace
}  // namespace whorl::precision::detail
