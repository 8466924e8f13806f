#pragma once
#include "whorl/learn/pls/population.hpp"

/// Warnings of what would spoil a result in silence.
namespace whorl::pls {
/// Missing values, and what look like codes for them. `head` has the table's first rows.
void diagnose_data(Study& study, const Survey& survey, const Sieve& sieve,
                   MatrixView<const double> head);

/// Mixed signs in a block, an inadmissible consistent solution, and weights that still moved.
void diagnose_fit(Study& study, const std::string& group, const Fit& fit);

/// Sets a 1 for each construct whose `other` weights give a score that opposes that of `full`.
void mark_flips(const Fit& full, const Fit& other, std::span<double> marks);
/// Each row of `trials` ends in such marks. Warns of their `harm`, and returns the rows with one.
std::size_t count_flips(Population& population, MatrixView<const double> trials,
                        std::string_view noun, std::string_view harm);

/// Whether no loading or reliability is above 1, and the constructs' correlations are possible.
[[nodiscard]] bool is_admissible(const Fit& fit, Inverse& scratch);
}  // namespace whorl::pls
