#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "whorl/core/error.hpp"
#include "whorl/core/simd.hpp"
#include "whorl/precision/mpfr_number.hpp"
#include "whorl/precision_arrays/engine.hpp"
#include "whorl/precision_arrays/term_kernels.hpp"

namespace whorl::precision {
namespace {
using detail::kernel_items;
using detail::Planes;

detail::TermKernel kernel_in_use(Operation operation, int terms) {
#ifdef __x86_64__
  if (active_simd() >= Simd::avx512) return detail::avx512_kernel(operation, terms);
  if (active_simd() >= Simd::avx2) return detail::avx2_kernel(operation, terms);
#endif
  return detail::baseline_kernel(operation, terms);
}

/// Planes for numbers that don't lie in any, or are too few for a kernel.
class Stage {
 public:
  static constexpr std::size_t capacity = 8 * kernel_items;

  /// The kernel may read on to the next multiple of its items.
  Planes<const double> hold(ConstView numbers) {
    if (lie_in_planes(numbers))
      return {reinterpret_cast<const double*>(numbers.words), numbers.word_step};
    // A number that goes with all is copied once. The first tile is the longest.
    if (numbers.item_step != 0 || !is_filled_) {
      const View own = view(numbers.format, round_up(numbers.size, kernel_items));
      detail::copy_words(numbers, own.part(0, numbers.size));
      const std::size_t rest = own.size - numbers.size;
      detail::copy_words(numbers.part(0, rest, 0), own.part(numbers.size, rest));
    }
    is_filled_ = true;
    return {terms_.data(), capacity};
  }

  Planes<double> room_for(View result) {
    if (lie_in_planes(result)) return {reinterpret_cast<double*>(result.words), result.word_step};
    return {terms_.data(), capacity};
  }
  void deliver(View result) {
    if (!lie_in_planes(result)) detail::copy_words(view(result.format, result.size), result);
  }

 private:
  static bool lie_in_planes(ConstView numbers) {
    return numbers.item_step == 1 && numbers.size % kernel_items == 0;
  }
  View view(Format format, std::size_t size) {
    return {format, size, reinterpret_cast<std::uint64_t*>(terms_.data()), 1, capacity};
  }

  alignas(64) std::array<double, 4 * capacity> terms_;
  bool is_filled_ = false;
};

void apply_by_kernel(Operation operation, ConstView x, ConstView y, View result) {
  const auto kernel = kernel_in_use(operation, result.format.terms);
  const bool are_in_planes = x.item_step == 1 && y.item_step == 1 && result.item_step == 1;
  std::array<Stage, 3> stages;  // NOLINT(*-member-init): scratch
  for (std::size_t first = 0, count = 0; first < result.size; first += count) {
    count = std::min(result.size - first, Stage::capacity);
    if (are_in_planes && count >= kernel_items)
      count = (result.size - first) / kernel_items * kernel_items;
    const auto one = stages[0].hold(x.part(first, count));
    const auto other = is_binary(operation) ? stages[1].hold(y.part(first, count)) : one;
    const View target = result.part(first, count);
    kernel(one, other, stages[2].room_for(target), round_up(count, kernel_items));
    stages[2].deliver(target);
  }
}

/// About a tenth of a millisecond of work, or one number.
std::size_t items_per_task(Operation operation, Format format) {
  const bool is_slow = detail::is_approximated(operation);
  if (format.terms > 0) return (is_slow ? 1 << 14 : 1 << 18) / (format.terms * format.terms);
  return std::max((is_slow ? 1 << 7 : 1 << 13) / format.words(), 1);
}

void apply_to_all(Processor processor, Operation operation, ConstView x, ConstView y, View result) {
  detail::require_alike(processor, {x, y, result});
  x = detail::spread_to(result.size, x);
  y = detail::spread_to(result.size, y);
  const auto [bits, terms] = result.format;
  if (processor.gpu != nullptr) {
    if (bits > detail::most_bits_on_gpu) {
      throw UsageError(fmt::format("a GPU takes numbers of at most {} bits, not {}",
                                   detail::most_bits_on_gpu, bits));
    }
    return detail::apply_on_gpu(*processor.gpu, operation, x, y, result);
  }
  const auto work = terms > 0 ? apply_by_kernel : detail::apply_by_mpfr;
  processor.threads->for_ranges(
      result.size, items_per_task(operation, result.format), [&](Range run, std::size_t) {
        work(operation, x.part(run.begin, run.size()), y.part(run.begin, run.size()),
             result.part(run.begin, run.size()));
      });
}
}  // namespace

void apply(Processor processor, Operation operation, ConstView x, View result) {
  if (is_binary(operation)) throw UsageError("this operation takes two arrays");
  apply_to_all(processor, operation, x, x, result);
}

void apply(Processor processor, Operation operation, ConstView x, ConstView y, View result) {
  if (!is_binary(operation)) throw UsageError("this operation takes one array");
  apply_to_all(processor, operation, x, y, result);
}
}  // namespace whorl::precision
