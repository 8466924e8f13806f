#include <array>
#include <vector>

#include "whorl/core/error.hpp"
#include "whorl/precision/mpfr_number.hpp"
#include "whorl/precision_arrays/engine.hpp"

namespace whorl::precision {
namespace {
/// Calls add(total, run) for runs of the items, and adds up the totals.
template <class Total, class Add>
Total total_over(const Threads& threads, std::size_t items, const Add& add) {
  constexpr std::size_t run_items = 1 << 17;
  std::vector<Total> totals(items > run_items ? threads.count() : 1);
  threads.for_ranges(items, run_items, [&](Range run, std::size_t thread) {
    Total own;
    add(own, run);
    totals[thread] += own;
  });
  for (const Total& total : std::span(totals).subspan(1)) totals.front() += total;
  return totals.front();
}

void require_foldable(Operation operation) {
  if (operation != Operation::add && operation != Operation::multiply &&
      operation != Operation::minimum && operation != Operation::maximum)
    throw UsageError("only add, multiply, minimum and maximum combine many numbers");
}

std::size_t rows_of(ConstView matrix, std::size_t columns) {
  const std::size_t rows = columns == 0 ? 0 : matrix.size / columns;
  detail::require_size(matrix.size, rows * columns);
  return rows;
}

void fill_with_identity(Processor processor, Operation operation, View result) {
  if (operation != Operation::add && operation != Operation::multiply)
    throw UsageError("no numbers have no minimum and no maximum");
  const Array zero(processor, result.format, 1);
  apply(processor, operation == Operation::add ? Operation::copy : Operation::exp, zero, result);
}

/// The network of Brent and Kung: up a tree, and down again.
void scan_column(Processor processor, Operation operation, View x) {
  const auto combine = [&](std::size_t first, std::size_t distance) {
    if (first >= x.size) return;
    const std::size_t count = divide_up(x.size - first, 2 * distance);
    const auto step = static_cast<std::ptrdiff_t>(2 * distance);
    const View later = x.part(first, count, step);
    apply(processor, operation, x.part(first - distance, count, step), later, later);
  };
  std::size_t distance = 1;
  for (; 2 * distance <= x.size; distance *= 2) combine(2 * distance - 1, distance);
  while ((distance /= 2) > 0) combine(3 * distance - 1, distance);
}

void require_one_on_host(View result, Format format) {
  detail::require_size(result.size, 1);
  if (result.is_on_gpu || result.format != format)
    throw UsageError("a total goes to the host's memory, in the format of its numbers");
}
}  // namespace

void reduce(Processor processor, Operation operation, ConstView x, View result) {
  require_foldable(operation);
  detail::require_alike(processor, {x, result});
  const std::size_t columns = result.size;
  std::size_t rows = rows_of(x, columns);
  if (columns == 0) return;
  if (rows == 0) return fill_with_identity(processor, operation, result);
  Array halves(processor, x.format, divide_up(rows, 2) * columns);
  const View target = halves;
  for (; rows > 1; rows -= rows / 2, x = target) {
    const std::size_t pairs = rows / 2 * columns;
    apply(processor, operation, x.part(0, pairs), x.part(rows * columns - pairs, pairs),
          target.part(0, pairs));
    if (rows % 2 != 0)
      apply(processor, Operation::copy, x.part(pairs, columns), target.part(pairs, columns));
  }
  apply(processor, Operation::copy, x.part(0, columns), result);
}

void scan(Processor processor, Operation operation, View x, std::size_t columns) {
  require_foldable(operation);
  detail::require_alike(processor, {x});
  const std::size_t rows = rows_of(x, columns);
  if (rows > 16 * columns) {
    for (std::size_t column = 0; column < columns; ++column)
      scan_column(processor, operation, x.part(column, rows, static_cast<std::ptrdiff_t>(columns)));
    return;
  }
  for (std::size_t row = 1; row < rows; ++row) {
    const View later = x.part(row * columns, columns);
    apply(processor, operation, x.part((row - 1) * columns, columns), later, later);
  }
}

void sum(Processor processor, ConstView x, View result) {
  require_one_on_host(result, x.format);
  if (x.format.terms > 0) return round_to(exact_sum(processor, x), result);
  if (processor.gpu == nullptr) return reduce(processor, Operation::add, x, result);
  Array total(processor, x.format, 1);
  reduce(processor, Operation::add, x, total);
  download(*processor.gpu, total, result);
}

void dot(Processor processor, ConstView x, ConstView y, View result) {
  detail::require_size(y.size, x.size);
  Array products(processor, x.format, x.size);
  apply(processor, Operation::multiply, x, y, products);
  sum(processor, products, result);
}

ExactSum exact_sum(Processor processor, std::span<const double> terms) {
  if (processor.gpu != nullptr)
    return detail::exact_sum_on_gpu(*processor.gpu, terms.data(), terms.size(), 1);
  return total_over<ExactSum>(*processor.threads, terms.size(), [&](ExactSum& total, Range run) {
    total += terms.subspan(run.begin, run.size());
  });
}

ExactDot exact_dot(Processor processor, std::span<const double> x, std::span<const double> y) {
  detail::require_size(y.size(), x.size());
  if (processor.gpu != nullptr) return detail::exact_dot_on_gpu(*processor.gpu, x, y.data());
  return total_over<ExactDot>(*processor.threads, x.size(), [&](ExactDot& total, Range run) {
    total.add_products(x.subspan(run.begin, run.size()), y.subspan(run.begin, run.size()));
  });
}

ExactSum exact_sum(Processor processor, ConstView x) {
  detail::require_alike(processor, {x});
  if (x.format.terms == 0) throw UsageError("exact sums take doubles and numbers of terms");
  ExactSum total;
  for (int at = 0; at < x.format.terms && x.size > 0; ++at) {
    const auto* plane = reinterpret_cast<const double*>(x.words + at * x.word_step);
    if (processor.gpu != nullptr) {
      total += detail::exact_sum_on_gpu(*processor.gpu, plane, x.size, x.item_step);
    } else if (x.item_step == 1) {
      total += exact_sum(processor, {plane, x.size});
    } else {
      total += total_over<ExactSum>(*processor.threads, x.size, [&](ExactSum& own, Range run) {
        std::vector<double> terms(run.size());
        for (std::size_t item = 0; item < run.size(); ++item)
          terms[item] = x.term(run.begin + item, at);
        own += terms;
      });
    }
  }
  return total;
}

void round_to(ExactSum total, View result) {
  require_one_on_host(result, Format::of(result.format.terms == 2 ? 106 : 212));
  std::array<double, 4> terms{total.value()};
  for (int at = 1; at < result.format.terms && std::isfinite(terms[0]); ++at)
    terms[at] = (total += -terms[at - 1]).value();
  detail::renormalize(terms);
  for (int at = 0; at < result.format.terms; ++at) result.set_term(0, at, terms[at]);
}
}  // namespace whorl::precision
