#include <cuda/atomic>

#include "whorl/precision/exact_digits.hpp"
#include "whorl/precision_arrays/engine.hpp"
#include "whorl/primitives/primitives.cuh"

namespace whorl::precision::detail {
namespace {
/// Threads share this many long integers, so that few wait for one word.
constexpr std::size_t copies = 128;
/// After a copy's digits come its counts of +inf, -inf and NaN.
constexpr int special_counts = 3;
/// No digit can overflow in a launch.
constexpr std::size_t most_items = std::size_t{1} << 34;

/// A thread's share of a total. It keeps three doubles in registers, and only what they can't hold
/// goes to the long integer.
template <class Total>
class Share {
 public:
  WHORL_PORTABLE explicit Share(std::int64_t* words) : words_(words) {}

  WHORL_PORTABLE void add(double term) {
    // The registers can't overflow, as a thread has fewer than 2^24 terms.
    if (!(::fabs(term) < 0x1p990)) return spill(term);
    Lane rest = term;
    WHORL_UNROLL
    for (Lane& held : held_) {
      const auto sum = two_sum(held, rest);
      held = sum[0];
      rest = sum[1];
    }
    spill(rest.value);
  }

  WHORL_PORTABLE void add_product(double x, double y) {
    const auto product = two_product<Lane>(x, y);
    if (is_finite(product[0]) && abs(product[0]) > +whorl::detail::smallest_split_product) {
      add(product[0].value);
      add(product[1].value);
    } else if (!is_finite(Lane(x)) || !is_finite(Lane(y))) {
      spill(product[0].value);
    } else {
      whorl::detail::spread_product(x, y, Total::lowest_exponent, *this);
    }
  }

  WHORL_PORTABLE void finish() const {
    for (const Lane& held : held_) spill(held.value);
  }

  WHORL_PORTABLE void operator()(std::size_t word, std::int64_t amount) const {
    if (amount == 0) return;
    cuda::atomic_ref<std::int64_t, cuda::thread_scope_device>(words_[word])
        .fetch_add(amount, cuda::memory_order_relaxed);
  }

 private:
  WHORL_PORTABLE void spill(double term) const {
    if (term == 0) return;
    if (is_finite(Lane(term)))
      return whorl::detail::spread_term(term, Total::lowest_exponent, *this);
    (*this)(Total::digit_count + (term > 0 ? 0 : term < 0 ? 1 : 2), 1);
  }

  std::int64_t* words_;
  Lane held_[3] = {0.0, 0.0, 0.0};
};

/// Of products, if there is a `y`.
template <class Total>
struct AddShare {
  static constexpr std::size_t words_per_copy = Total::digit_count + special_counts;

  WHORL_PORTABLE void operator()(std::size_t thread) const {
    Share<Total> share(words + thread % copies * words_per_copy);
    for (std::size_t at = items.begin + thread; at < items.end; at += threads) {
      if constexpr (std::is_same_v<Total, ExactDot>) {
        share.add_product(x[at], y[at]);
      } else {
        share.add(x[static_cast<std::ptrdiff_t>(at) * step]);
      }
    }
    share.finish();
  }

  const double* x;
  const double* y;
  std::ptrdiff_t step;
  Range items = {};
  std::size_t threads = 0;
  std::int64_t* words = nullptr;
};

template <class Total>
Total total_on_gpu(Gpu& gpu, std::size_t count, AddShare<Total> kernel) {
  constexpr double specials[special_counts] = {infinity, -infinity, not_a_number};
  const GpuBuffer<std::int64_t> words(gpu, copies * kernel.words_per_copy);
  kernel.words = words.data();
  Total total;
  for (std::size_t first = 0; first < count; first += most_items) {
    kernel.items = {first, std::min(count, first + most_items)};
    kernel.threads = copies * std::min<std::size_t>(divide_up(kernel.items.size(), 64 * copies),
                                                    16 * gpu.facts().multiprocessors);
    gpu.clear(words.data(), words.size() * sizeof(std::int64_t));
    simt::launch_each(gpu, kernel.threads, kernel);
    const auto found = to_host(gpu, words);
    for (std::size_t at = 0; at < found.size(); ++at) {
      const auto word = static_cast<int>(at % kernel.words_per_copy);
      if (found[at] == 0) continue;
      if (word >= Total::digit_count) {
        total += specials[word - Total::digit_count];
      } else {
        total.add_scaled(found[at],
                         Total::lowest_exponent + whorl::detail::exact_digit_bits * word);
      }
    }
  }
  return total;
}

struct NoteIndex {
  WHORL_PORTABLE void operator()(std::size_t at) const { indices[at] = at; }
  std::uint64_t* indices;
};
}  // namespace

ExactSum exact_sum_on_gpu(Gpu& gpu, const double* terms, std::size_t count, std::ptrdiff_t step) {
  return total_on_gpu<ExactSum>(gpu, count, {terms, nullptr, step});
}

ExactDot exact_dot_on_gpu(Gpu& gpu, std::span<const double> x, const double* y) {
  return total_on_gpu<ExactDot>(gpu, x.size(), {x.data(), y, 1});
}

GpuBuffer<std::uint64_t> order_on_gpu(Gpu& gpu, ConstView x) {
  GpuBuffer<std::uint64_t> indices(gpu, x.size);
  primitives::for_each(gpu, x.size, NoteIndex{indices.data()});
  primitives::sort(gpu, indices, ComesBefore{x});
  return indices;
}

void take_on_gpu(Gpu& gpu, const TakeNumber& take) {
  primitives::for_each(gpu, take.to.size, take);
}
}  // namespace whorl::precision::detail
