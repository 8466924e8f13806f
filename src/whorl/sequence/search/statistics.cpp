#include "whorl/sequence/search/statistics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace whorl::search {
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
