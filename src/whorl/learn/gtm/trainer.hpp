#pragma once
#include "whorl/learn/gtm/gtm.hpp"
#include "whorl/learn/maps/sample.hpp"

namespace whorl::gtm {
/// Collective. Runs EM on the sample, and fills in all of the `result` but its rows and its
/// log-likelihood.
void train(Context& context, RealMatrixView rows, const maps::Sample& sample,
           const Options& options, Result& result);
}  // namespace whorl::gtm
