#pragma once
#include "whorl/core/random.hpp"
#include "whorl/learn/kmeans/problem.hpp"

/// Ways to start. Each is collective, and returns the centers that this rank holds.
namespace whorl::kmeans {
/// `given` is all the centers, or this rank's share of them.
[[nodiscard]] Matrix<double> start_from(const Problem& problem, RealMatrixView given);

/// Greedy k-means++ (Arthur and Vassilvitskii, 2007): each next center is the best of a few draws
/// from `points`, which `searcher` covers. If they run out, the rest repeat the last center.
[[nodiscard]] Matrix<double> start_greedily(const Problem& problem, const Points& points,
                                            Searcher& searcher, const Random& random);

/// k-means|| (Bahmani and others, 2012): a few passes draw a few times too many candidates, each
/// weighted by the points nearest to it, and start_greedily() chooses among those.
[[nodiscard]] Matrix<double> start_by_oversampling(const Problem& problem, Searcher& searcher,
                                                   const Random& random);
}  // namespace whorl::kmeans
