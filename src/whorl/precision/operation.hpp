#pragma once
#include <cstdint>
#include <type_traits>

#include "whorl/core/portable.hpp"

/// The functions of one and of two numbers. They mean what they do in C, and in MPFR.
// clang-format off
#define WHORL_UNARY_FUNCTIONS(X)                                                             \
  X(abs) X(floor) X(ceil) X(trunc) X(rint) X(round) X(sqrt) X(cbrt)                          \
  X(exp) X(exp2) X(expm1) X(log) X(log2) X(log10) X(log1p)                                   \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh)
#define WHORL_BINARY_FUNCTIONS(X) X(pow) X(atan2) X(hypot) X(copysign) X(minimum) X(maximum)
#define WHORL_OPERATIONS(X)                                                                  \
  X(copy) X(negate) WHORL_UNARY_FUNCTIONS(X)                                                 \
  X(add) X(subtract) X(multiply) X(divide) X(compare) WHORL_BINARY_FUNCTIONS(X)
// clang-format on

namespace whorl::precision {
/// `compare` gives -1, 0 or 1. Like `minimum` and `maximum`, it gives NaN if either number is.
enum class Operation : std::uint8_t {
#define WHORL_ENTRY(name) name,
  WHORL_OPERATIONS(WHORL_ENTRY)
#undef WHORL_ENTRY
};

WHORL_PORTABLE constexpr bool is_binary(Operation operation) { return operation >= Operation::add; }

namespace detail {
WHORL_PORTABLE constexpr bool is_arithmetic(Operation operation) {
  return operation == Operation::sqrt ||
         (Operation::add <= operation && operation <= Operation::divide);
}

/// The others are exact, or correctly rounded where numbers have limbs.
WHORL_PORTABLE constexpr bool is_approximated(Operation operation) {
  return (Operation::cbrt <= operation && operation <= Operation::atanh) ||
         (Operation::pow <= operation && operation <= Operation::hypot);
}

/// Calls use(constant), whose type knows the operation.
template <class Use>
WHORL_PORTABLE void with_constant(Operation operation, const Use& use) {
  switch (operation) {
#define WHORL_CASE(name) \
  case Operation::name:  \
    return use(std::integral_constant<Operation, Operation::name>{});
    WHORL_OPERATIONS(WHORL_CASE)
#undef WHORL_CASE
  }
}
}  // namespace detail
}  // namespace whorl::precision
