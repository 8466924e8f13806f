#pragma once
#include <span>

#include "whorl/precision/exact_sum.hpp"
#include "whorl/precision/operation.hpp"
#include "whorl/precision_arrays/array.hpp"

/// Work on whole arrays. No result depends on the threads or the instruction set, nor on the device
/// but for the functions of many digits. Arrays that meet must have one format and lie where the
/// work is done; else it is a UsageError.
namespace whorl::precision {
/// An operand has the result's size, or one number that goes with all. The result may be an
/// operand, but must not overlap one otherwise.
void apply(Processor processor, Operation operation, ConstView x, View result);
void apply(Processor processor, Operation operation, ConstView x, ConstView y, View result);

/// `x` is a matrix with a column for each number of the result. Combines its rows in pairs, by add,
/// multiply, minimum or maximum.
void reduce(Processor processor, Operation operation, ConstView x, View result);

/// In place: each row of the matrix becomes itself combined with those before it.
void scan(Processor processor, Operation operation, View x, std::size_t columns = 1);

/// The result is one number, on the host. For terms it is the true sum, rounded once; many digits
/// are added in pairs.
void sum(Processor processor, ConstView x, View result);
/// The sum of the rounded products.
void dot(Processor processor, ConstView x, ConstView y, View result);

/// The indices of the numbers in ascending order, on the host. Equal ones keep their order, and NaN
/// is last.
[[nodiscard]] Buffer<std::uint64_t> order(Processor processor, ConstView x);
/// The result must not overlap `x`.
void sort(Processor processor, ConstView x, View result);

/// Totals that may be added to those of other ranks before they are rounded.
[[nodiscard]] ExactSum exact_sum(Processor processor, std::span<const double> terms);
[[nodiscard]] ExactDot exact_dot(Processor processor, std::span<const double> x,
                                 std::span<const double> y);
/// For numbers of terms.
[[nodiscard]] ExactSum exact_sum(Processor processor, ConstView x);
/// Rounds a total to one number of terms on the host.
void round_to(ExactSum total, View result);

// These are for the host only. Each gives the nearest number.
void convert(const Threads& threads, ConstView from, View to);
void convert(const Threads& threads, std::span<const double> from, View to);
void convert(const Threads& threads, ConstView from, std::span<double> to);
/// The remainder of x / y with the sign of x, as C's fmod.
void remainders(const Threads& threads, ConstView x, ConstView y, View result);
}  // namespace whorl::precision
