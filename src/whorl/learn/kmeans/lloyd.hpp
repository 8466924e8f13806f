#pragma once
#include "whorl/learn/kmeans/model.hpp"
#include "whorl/runtime/iterate.hpp"

namespace whorl::kmeans {
struct Clustering {
  Outcome outcome;
  Nearest nearest;  ///< Among the final centers.
};

constexpr Progress labelling{.phase = "labelling", .total = 1};

/// Collective. `centers` are those that this rank holds.
[[nodiscard]] Nearest nearest_among(const Problem& problem, Searcher& searcher,
                                    Matrix<double>& centers, const Progress& progress);

/// Collective. Advances `model`, fresh or not, until the centers' squared drifts add up to no more
/// than `threshold`. Only points that change cluster touch the sums.
[[nodiscard]] Clustering run_lloyd(const Problem& problem, Searcher& searcher, Model& model,
                                   const Schedule& schedule, double threshold);
}  // namespace whorl::kmeans
