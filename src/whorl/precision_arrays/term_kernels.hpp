#pragma once
#include <cstddef>

#include "whorl/precision/operation.hpp"

namespace whorl::precision::detail {
/// Kernels take multiples of this many numbers.
constexpr std::size_t kernel_items = 32;

/// Term t of number i is at first[t * step + i].
template <class T>
struct Planes {
  T* first;
  std::ptrdiff_t step;
};

using TermKernel = void (*)(Planes<const double> x, Planes<const double> y, Planes<double> result,
                            std::size_t count);

// Each is compiled for its instruction set.
[[nodiscard]] TermKernel baseline_kernel(Operation operation, int terms);
[[nodiscard]] TermKernel avx2_kernel(Operation operation, int terms);
[[nodiscard]] TermKernel avx512_kernel(Operation operation, int terms);
}  // namespace whorl::precision::detail
