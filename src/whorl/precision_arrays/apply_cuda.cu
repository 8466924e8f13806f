#include "whorl/core/simt.cuh"
#include "whorl/precision_arrays/engine.hpp"

namespace whorl::precision::detail {
namespace {
/// A kernel has the registers of its hungriest operation, and a kernel for each would take too long
/// to compile.
enum class Group : std::uint8_t { arithmetic, exact, approximated };

WHORL_PORTABLE constexpr Group group_of(Operation operation) {
  if (is_arithmetic(operation)) return Group::arithmetic;
  return is_approximated(operation) ? Group::approximated : Group::exact;
}

struct Job {
  Operation operation;
  ConstView x;
  ConstView y;
  View result;
};

template <int count>
struct InTerms {
  template <Operation operation>
  WHORL_INLINE static void apply(const Job& job, std::size_t item) {
    const auto value = formulas::evaluate<operation>(load_terms<count>(job.x, item),
                                                     load_terms<count>(job.y, item));
    for (int at = 0; at < count; ++at) job.result.set_term(item, at, value[at].value);
  }
};

template <int count>
struct InLimbs {
  template <Operation operation>
  WHORL_INLINE static void apply(const Job& job, std::size_t item) {
    constexpr int working = working_limbs(operation, count);
    const int bits = job.result.format.bits;
    store_limbs(
        evaluate_limbs<operation>(load_limbs<working>(job.x.at(item), job.x.word_step, bits),
                                  load_limbs<working>(job.y.at(item), job.y.word_step, bits)),
        job.result.at(item), job.result.word_step, bits);
  }
};

/// The operations' stack frames then don't add up.
template <class Numbers, Operation operation>
WHORL_OUTLINE void apply_apart(const Job& job, std::size_t item) {
  Numbers::template apply<operation>(job, item);
}

template <class Numbers, Group group>
struct Apply {
  WHORL_PORTABLE void operator()(std::size_t item) const {
    with_constant(job.operation, [&]<class Constant>(Constant) {
      constexpr Operation operation = Constant::value;
      if constexpr (group_of(operation) != group) {
      } else if constexpr (group == Group::arithmetic) {
        Numbers::template apply<operation>(job, item);
      } else {
        apply_apart<Numbers, operation>(job, item);
      }
    });
  }

  Job job;
};

/// With the first of the limb counts that is enough.
template <Group group, int... counts>
void launch(Gpu& gpu, const Job& job) {
  const auto start = [&]<class Numbers>(Numbers) {
    simt::launch_each(gpu, job.result.size, Apply<Numbers, group>{job});
    return true;
  };
  const Format format = job.result.format;
  if (format.terms == 0) {
    (void)((format.bits <= 64 * counts && start(InLimbs<counts>{})) || ...);
  } else {
    format.terms == 2 ? start(InTerms<2>{}) : start(InTerms<4>{});
  }
}
}  // namespace

void apply_on_gpu(Gpu& gpu, Operation operation, ConstView x, ConstView y, View result) {
  const Job job{operation, x, y, result};
  switch (group_of(operation)) {
    case Group::arithmetic:
      return launch<Group::arithmetic, 2, 4, 8, 16, 32, 64>(gpu, job);
    case Group::exact:
      return launch<Group::exact, 4, 16, 64>(gpu, job);
    case Group::approximated:
      return launch<Group::approximated, 4, 16, 64>(gpu, job);
  }
}
}  // namespace whorl::precision::detail
