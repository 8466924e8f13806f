#include "whorl/sequence/search/statistics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

namespace whorl::search {
namespace {
/// The sum of Karlin and Altschul's series for K, as far as BLAST+ takes it. `steps` are the
/// chances of the scores from `lowest` up.
double series(const std::vector<double>& steps, int lowest, double lambda) {
  const double decay = std::exp(-lambda);
  std::vector<double> walks{1};  // The chances of the sums so far, from the lowest up.
  double sum = 0;
  double term = 1;
  for (int letters = 1; letters <= 100 && term > 1e-4; ++letters) {
    std::vector<double> longer(walks.size() + steps.size() - 1);
    for (std::size_t step = 0; step < steps.size(); ++step) {
      for (std::size_t at = 0; at < walks.size(); ++at)
        longer[at + step] += walks[at] * steps[step];
    }
    walks = std::move(longer);
    const auto zero = walks.begin() - std::ptrdiff_t{lowest} * letters;
    const double below = std::accumulate(walks.begin(), zero, 0.0, [&](double less, double chance) {
      return (less + chance) * decay;
    });
    term = std::accumulate(zero, walks.end(), below) / letters;
    sum += term;
  }
  return sum;
}
}  // namespace

std::optional<ScoreStatistics> statistics_of(const std::map<int, double>& chances) {
  int unit = 0;
  double mean = 0;
  for (const auto& [score, chance] : chances) {
    unit = std::gcd(unit, score);
    mean += score * chance;
  }
  if (mean >= 0 || chances.rbegin()->first <= 0) return std::nullopt;
  const int lowest = chances.begin()->first / unit;
  const int highest = chances.rbegin()->first / unit;
  std::vector<double> steps(static_cast<std::size_t>(highest - lowest) + 1);
  for (const auto& [score, chance] : chances)
    steps[static_cast<std::size_t>(score / unit - lowest)] = chance;

  // Newton's method falls to the root from here.
  double lambda = -std::log(steps.back()) / highest;
  double slope = 0;
  // NOLINTNEXTLINE(*-float-loop-counter)
  for (double change = 1; change > 1e-14; lambda -= change) {
    double moment = 0;
    slope = 0;
    for (int score = lowest; const double chance : steps) {
      const double term = chance * std::exp(lambda * score);
      moment += term;
      slope += term * score++;
    }
    change = (moment - 1) / slope;
  }
  const double lattice = -std::expm1(-lambda);
  const double k = highest == 1 ? slope * lattice
                                : std::exp(-2 * series(steps, lowest, lambda)) / slope / lattice;
  return ScoreStatistics{lambda / unit, k, lambda * slope, 1 / slope / unit};
}

double ScoreStatistics::bits(int score) const {
  return (lambda * score - std::log(k)) / std::numbers::ln2;
}

SearchSpace::SearchSpace(const ScoreStatistics& statistics, std::size_t query_letters,
                         std::size_t database_letters, std::size_t records)
    : statistics_(statistics) {
  const auto query = static_cast<double>(query_letters);
  const auto database = static_cast<double>(database_letters);
  // An alignment that chance gives has some length, and can't begin that near the end of a
  // sequence.
  const auto size_without = [&](double edge) {
    return std::max(query - edge, 0.0) * (database - static_cast<double>(records) * edge);
  };
  const auto allows = [&](double edge) {
    const double scaled = statistics.k * size_without(edge);
    return scaled >= std::max({query, database, 1.0}) &&
           edge <= statistics.alpha / statistics.lambda * std::log(scaled) + statistics.beta;
  };
  double edge = 0;
  while (allows(edge + 1)) ++edge;
  size_ = size_without(edge);
}

double SearchSpace::evalue(int score) const {
  if (statistics_.rounds_down_to_even) score &= ~1;
  return size_ * std::exp(std::log(statistics_.k) - statistics_.lambda * score);
}

int SearchSpace::least_score(double evalue) const {
  return static_cast<int>(std::max(
      1.0, std::ceil((std::log(statistics_.k * size_) - std::log(evalue)) / statistics_.lambda)));
}

std::string evalue_text(double evalue) {
  if (evalue < 1e-180) return "0.0";
  if (evalue < 0.0009) return fmt::format("{:.2e}", evalue);
  return fmt::format("{:.{}f}", evalue, evalue < 0.1 ? 3 : evalue < 1 ? 2 : evalue < 10 ? 1 : 0);
}

std::string bits_text(double bits) {
  if (bits > 99'999) return fmt::format("{:.3e}", bits);
  return bits > 99.9 ? fmt::format("{:.0f}", std::floor(bits)) : fmt::format("{:.1f}", bits);
}
}  // namespace whorl::search
