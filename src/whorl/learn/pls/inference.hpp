#pragma once
#include "whorl/learn/pls/population.hpp"

/// What takes many fits. All of it is collective, and needs Population::estimate to have run.
namespace whorl::pls {
/// Adds errors, tests and intervals to the `estimates` of Assessment, and counts to the `sample`.
void bootstrap(Population& population, std::span<Estimate> estimates, Sample& sample);

/// PLSpredict.
[[nodiscard]] std::vector<Estimate> cross_validate(Population& population);

/// Differences and MICOM, with permutation tests. `both` has the rows of the two groups.
[[nodiscard]] std::vector<Estimate> compare(Population& both, const Population& first,
                                            const Population& second);
}  // namespace whorl::pls
