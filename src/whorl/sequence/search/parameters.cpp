#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "whorl/core/error.hpp"
#include "whorl/sequence/search/statistics.hpp"

namespace whorl::search {
namespace {
struct Simulated {
  Costs costs;
  ScoreStatistics statistics;
};

/// The figures that NCBI publishes with BLAST+.
constexpr auto simulated =
    std::to_array<Simulated>({{{1, 1, 0, 2}, {0.8, 0.064, 0.17, 4.8, -16}},
                              {{1, 1, 1, 2}, {1.02, 0.21, 0.36, 2.8, -6}},
                              {{1, 1, 2, 1}, {0.99, 0.17, 0.3, 3.3, -10}},
                              {{1, 1, 2, 2}, {1.07, 0.27, 0.49, 2.2, -3}},
                              {{1, 1, 3, 1}, {1.06, 0.25, 0.46, 2.3, -4}},
                              {{1, 1, 3, 2}, {1.09, 0.31, 0.55, 2, -2}},
                              {{1, 1, 4, 1}, {1.08, 0.28, 0.54, 2, -2}},
                              {{1, 2, 0, 0}, {1.28, 0.46, 0.85, 1.5, -2}},
                              {{1, 2, 0, 2}, {1.19, 0.34, 0.66, 1.8, -3}},
                              {{1, 2, 1, 1}, {1.14, 0.26, 0.52, 2.2, -5}},
                              {{1, 2, 1, 2}, {1.3, 0.52, 0.93, 1.4, -2}},
                              {{1, 2, 2, 1}, {1.29, 0.49, 0.92, 1.4, -1}},
                              {{1, 2, 2, 2}, {1.33, 0.62, 1.1, 1.2, 0}},
                              {{1, 2, 3, 1}, {1.32, 0.57, 1, 1.3, -1}},
                              {{1, 3, 0, 0}, {1.374, 0.711, 1.31, 1.05, 0}},
                              {{1, 3, 0, 2}, {1.25, 0.42, 0.83, 1.5, -2}},
                              {{1, 3, 1, 1}, {1.21, 0.34, 0.71, 1.7, -2}},
                              {{1, 3, 1, 2}, {1.35, 0.64, 1.1, 1.2, -1}},
                              {{1, 3, 2, 1}, {1.34, 0.6, 1.1, 1.2, -1}},
                              {{1, 3, 2, 2}, {1.37, 0.7, 1.2, 1.1, 0}},
                              {{1, 4, 0, 0}, {1.383, 0.738, 1.36, 1.02, 0}},
                              {{1, 4, 0, 2}, {1.26, 0.43, 0.9, 1.4, -1}},
                              {{1, 4, 1, 1}, {1.22, 0.35, 0.72, 1.7, -3}},
                              {{1, 4, 1, 2}, {1.36, 0.67, 1.2, 1.1, 0}},
                              {{1, 4, 2, 1}, {1.35, 0.61, 1.1, 1.2, -1}},
                              {{1, 5, 0, 0}, {1.39, 0.747, 1.38, 1, 0}},
                              {{1, 5, 3, 3}, {1.39, 0.747, 1.38, 1, 0}},
                              {{2, 3, 0, 0}, {0.55, 0.21, 0.46, 1.2, -5}},
                              {{2, 3, 0, 4}, {0.55, 0.21, 0.46, 1.2, -5}},
                              {{2, 3, 2, 2}, {0.515, 0.14, 0.33, 1.55, -9}},
                              {{2, 3, 2, 4}, {0.615, 0.37, 0.72, 0.85, -3}},
                              {{2, 3, 3, 3}, {0.615, 0.37, 0.68, 0.9, -3}},
                              {{2, 3, 4, 2}, {0.61, 0.35, 0.68, 0.9, -3}},
                              {{2, 3, 4, 4}, {0.63, 0.42, 0.84, 0.75, -2}},
                              {{2, 3, 5, 2}, {0.625, 0.41, 0.78, 0.8, -2}},
                              {{2, 3, 6, 2}, {0.63, 0.42, 0.84, 0.75, -2}},
                              {{2, 5, 0, 0}, {0.675, 0.65, 1.1, 0.6, -1}},
                              {{2, 5, 0, 4}, {0.62, 0.39, 0.78, 0.8, -2}},
                              {{2, 5, 2, 2}, {0.56, 0.32, 0.59, 0.95, -4}},
                              {{2, 5, 2, 4}, {0.67, 0.59, 1.1, 0.6, -1}},
                              {{2, 5, 4, 2}, {0.67, 0.61, 1, 0.65, -2}},
                              {{2, 7, 0, 0}, {0.69, 0.73, 1.34, 0.515, 0}},
                              {{2, 7, 0, 4}, {0.63, 0.43, 0.9, 0.7, -1}},
                              {{2, 7, 2, 2}, {0.61, 0.35, 0.72, 1.7, -3}},
                              {{2, 7, 2, 4}, {0.68, 0.67, 1.2, 0.55, 0}},
                              {{2, 7, 4, 2}, {0.675, 0.62, 1.1, 0.6, -1}},
                              {{3, 2, 5, 5}, {0.208, 0.03, 0.072, 2.9, -47}},
                              {{3, 4, 4, 2}, {0.281, 0.046, 0.16, 1.8, -23}},
                              {{3, 4, 4, 3}, {0.351, 0.14, 0.35, 1, -9}},
                              {{3, 4, 5, 2}, {0.33, 0.092, 0.28, 1.2, -13}},
                              {{3, 4, 5, 3}, {0.375, 0.21, 0.47, 0.8, -6}},
                              {{3, 4, 6, 2}, {0.362, 0.16, 0.45, 0.8, -4}},
                              {{3, 4, 6, 3}, {0.389, 0.25, 0.56, 0.7, -5}},
                              {{4, 5, 0, 0}, {0.22, 0.061, 0.22, 1, -15}},
                              {{4, 5, 3, 5}, {0.23, 0.065, 0.25, 0.9, -11}},
                              {{4, 5, 4, 5}, {0.25, 0.1, 0.31, 0.8, -10}},
                              {{4, 5, 5, 5}, {0.27, 0.17, 0.39, 0.7, -9}},
                              {{4, 5, 6, 5}, {0.28, 0.21, 0.47, 0.6, -7}},
                              {{5, 4, 10, 6}, {0.163, 0.068, 0.16, 1, -19}},
                              {{5, 4, 8, 6}, {0.146, 0.039, 0.11, 1.3, -29}}});

/// For each pair of scores, the gap costs from which on gaps are too rare to matter.
constexpr auto prohibitive = std::to_array<Costs>({{1, 1, 4, 2},
                                                   {1, 2, 2, 2},
                                                   {1, 3, 2, 2},
                                                   {1, 4, 2, 2},
                                                   {1, 5, 3, 3},
                                                   {2, 3, 6, 4},
                                                   {2, 5, 4, 4},
                                                   {2, 7, 4, 4},
                                                   {3, 2, 5, 5},
                                                   {3, 4, 6, 3},
                                                   {4, 5, 12, 8},
                                                   {5, 4, 25, 10}});

}  // namespace

ScoreStatistics ungapped_statistics(const Costs& costs) {
  ScoreStatistics statistics =
      statistics_of({{-costs.mismatch, 0.75}, {costs.match, 0.25}}).value_or(ScoreStatistics());
  const bool is_shortened =
      (costs.match == 1 && costs.mismatch == 1) || (costs.match == 2 && costs.mismatch == 3);
  statistics.beta = is_shortened ? -2 : 0;
  return statistics;
}

ScoreStatistics gapped_statistics(const Costs& costs) {
  const int unit = std::gcd(costs.match, costs.mismatch);
  const auto has_its_scores = [&](const Costs& other) {
    return other.match * unit == costs.match && other.mismatch * unit == costs.mismatch;
  };
  const auto* const limit = std::ranges::find_if(prohibitive, has_its_scores);
  std::vector<std::string> known;
  if (limit == prohibitive.end()) {
    for (const Costs& other : prohibitive)
      known.push_back(fmt::format("{}/-{}", other.match, other.mismatch));
    throw UsageError(
        fmt::format("E-values are unknown for the reward and penalty {}/-{}; use {} or a multiple",
                    costs.match, costs.mismatch, fmt::join(known, ", ")));
  }
  const bool rounds = limit->match == 2 || (limit->match == 3 && limit->mismatch == 4);
  for (const auto& [other, of] : simulated) {
    if (!has_its_scores(other)) continue;
    if (other.gap_open * unit == costs.gap_open && other.gap_extend * unit == costs.gap_extend)
      return {of.lambda / unit, of.k, of.entropy, of.alpha / unit, of.beta, rounds};
    known.push_back(fmt::format("{}/{}", other.gap_open * unit, other.gap_extend * unit));
  }
  if (costs.gap_open < limit->gap_open * unit || costs.gap_extend < limit->gap_extend * unit) {
    throw UsageError(
        fmt::format("with the reward and penalty {}/-{}, E-values are unknown for the costs {}/{} "
                    "of opening and extending a gap; use {}, or at least {}/{}",
                    costs.match, costs.mismatch, costs.gap_open, costs.gap_extend,
                    fmt::join(known, ", "), limit->gap_open * unit, limit->gap_extend * unit));
  }
  ScoreStatistics statistics = ungapped_statistics(costs);
  statistics.rounds_down_to_even = rounds;
  return statistics;
}
}  // namespace whorl::search
