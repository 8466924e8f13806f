#pragma once
#include "whorl/precision/multi_term.hpp"
#include "whorl/precision/view.hpp"

/// The value types, in a file that lets the compiler fuse all that it can.
namespace whorl::test {
void apply_with_contraction(precision::Operation operation, precision::ConstView x,
                            precision::ConstView y, precision::View result);
precision::DoubleDouble sum_with_product(double term, double one, double other);
}  // namespace whorl::test
