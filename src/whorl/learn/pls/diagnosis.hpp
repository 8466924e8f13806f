#pragma once
#include "whorl/learn/pls/population.hpp"

/// Warnings of what would spoil a result in silence.
namespace whorl::pls {
/// Missing values, and what look like codes for them. `head` has the table's first rows.
void diagnose_data(Study& study, const Survey& survey, const Sieve& sieve,
                   MatrixView<const double> head);

/// Mixed signs in a block, an inadmissible consistent solution, and weights that still moved.
void diagnose_fit(Study& study, const std::string& group, const Fit& fit);

/// Whether no loading or reliability is above 1, and the constructs' correlations are possible.
[[nodiscard]] bool is_admissible(const Fit& fit, Inverse& scratch);
}  // namespace whorl::pls
