#include "whorl/sequence/search/protein/composition.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace whorl::search::protein {
namespace {
using sequence::AcidTable;
using sequence::amino_acids;
using sequence::residue;

constexpr double wanted_entropy = 0.44;
constexpr double pseudocounts = 20;

/// The root of the Jensen-Shannon divergence.
double distance(const Shares& one, const Shares& other) {
  double sum = 0;
  for (std::size_t acid = 0; acid < amino_acids; ++acid) {
    for (const double share : {one[acid], other[acid]})
      sum += share > 0 ? share * std::log(2 * share / (one[acid] + other[acid])) / 2 : 0;
  }
  return std::sqrt(std::max(sum, 0.0));
}

bool has_two_dominant_letters(const Composition& composition) {
  Shares highest = composition.shares;
  std::ranges::partial_sort(highest, highest.begin() + 2, std::greater{});
  return composition.letters_in_all > 50 && highest[0] + highest[1] > 0.4;
}

Shares times(const AcidTable& symmetric, const Shares& factors) {
  Shares sums{};
  for (std::size_t row = 0; row < amino_acids; ++row) {
    for (std::size_t column = 0; column < amino_acids; ++column)
      sums[column] += symmetric[row][column] * factors[row];
  }
  return sums;
}

double dot(const Shares& one, const Shares& other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

/// Gives odds(i, j) across(i) down(j) the margins `rows` and `columns`, if it can.
bool balance(const AcidTable& odds, const Shares& rows, const Shares& columns, Shares& across,
             Shares& down) {
  for (int round = 0; round < 1000; ++round) {
    double change = 0;
    const auto rescale = [&](Shares& factors, const Shares& margins, const Shares& sums) {
      for (std::size_t acid = 0; acid < amino_acids; ++acid) {
        change += std::abs(margins[acid] - factors[acid] * sums[acid]);
        factors[acid] = margins[acid] / sums[acid];
      }
    };
    rescale(across, rows, times(odds, down));
    rescale(down, columns, times(odds, across));
    if (change < 1e-6) return true;
  }
  return false;
}

/// The shares of both sides that the scores of other letters are means over.
struct Weights {
  Shares rows;
  Shares columns;
};

/// `points` is the score for a nat. B, J and Z are each one of two acids, and X is any.
sequence::ScoreTable<std::int16_t> rounded(const AcidTable& log_odds, double points,
                                           const Weights& for_twos, const Weights& for_any,
                                           const sequence::ScoreTable<std::int8_t>& plain) {
  constexpr std::array<std::string_view, 3> twos{"BDN", "JIL", "ZEQ"};
  constexpr std::size_t any = residue('X');
  sequence::ScoreTable<double> exact{};
  for (std::size_t row = 0; row < amino_acids; ++row)
    std::ranges::copy(log_odds[row], exact[row].begin());
  const auto pool = [](std::string_view two, const Shares& shares, const auto& cell) {
    const std::size_t one = residue(two[1]);
    const std::size_t other = residue(two[2]);
    cell(residue(two[0])) =
        cell(one) + std::log((shares[one] + shares[other] * std::exp(cell(other) - cell(one))) /
                             (shares[one] + shares[other]));
  };
  const auto average = [](const Shares& shares, const auto& cell) {
    for (std::size_t acid = 0; acid < amino_acids; ++acid) cell(any) += shares[acid] * cell(acid);
  };
  for (std::size_t row = 0; row < amino_acids; ++row) {
    for (const auto two : twos)
      pool(two, for_twos.columns, [&](std::size_t at) -> double& { return exact[row][at]; });
  }
  for (std::size_t column = 0; column < any; ++column) {
    const auto cell = [&](std::size_t at) -> double& { return exact[at][column]; };
    for (const auto two : twos) pool(two, for_twos.rows, cell);
    average(for_any.rows, cell);
  }
  for (std::size_t row = 0; row <= any; ++row)
    average(for_any.columns, [&](std::size_t at) -> double& { return exact[row][at]; });

  sequence::ScoreTable<std::int16_t> scores{};
  const auto place = [](std::size_t letter) {
    return letter == residue('U') ? residue('C') : letter == residue('O') ? any : letter;
  };
  for (std::size_t row = 0; row < scores.size(); ++row) {
    for (std::size_t column = 0; column < scores.size(); ++column) {
      const std::size_t last = std::max(place(row), place(column));
      const double score =
          last > any ? fineness * plain[row][column] : exact[place(row)][place(column)] * points;
      const double limited = std::clamp(score, -4096.0, last == any ? -1.0 : 1000.0);
      scores[row][column] = static_cast<std::int16_t>(limited + std::copysign(0.5, limited));
    }
  }
  return scores;
}
}  // namespace

Composition::Composition(Letters letters) : letters_in_all(letters.size()) {
  std::array<std::size_t, sequence::residue_names.size()> counts{};
  for (const std::uint8_t letter : letters) ++counts[letter];
  counts[residue('C')] += counts[residue('U')];
  known = std::accumulate(counts.begin(), counts.begin() + amino_acids, std::size_t{0});
  for (std::size_t acid = 0; acid < amino_acids && known > 0; ++acid)
    shares[acid] = static_cast<double>(counts[acid]) / static_cast<double>(known);
}

Adjuster::Adjuster(const Rules& rules) : rules_(rules), log_odds_(rules.matrix.log_chances) {
  for (std::size_t row = 0; row < amino_acids; ++row) {
    for (const double log_chance : log_odds_[row]) background_[row] += std::exp(log_chance);
  }
  for (std::size_t row = 0; row < amino_acids; ++row) {
    for (std::size_t column = 0; column < amino_acids; ++column)
      log_odds_[row][column] -= std::log(background_[row] * background_[column]);
  }
}

bool Adjuster::are_too_unlike(const Composition& query, const Composition& subject) const {
  const auto [shorter, longer] = std::minmax(query.letters_in_all, subject.letters_in_all);
  if (longer <= 3 * shorter || has_two_dominant_letters(query) || has_two_dominant_letters(subject))
    return false;
  const double apart = distance(query.shares, subject.shares);
  const double one = distance(query.shares, background_);
  const double other = distance(subject.shares, background_);
  return apart > 0.16 && one * one + other * other - apart * apart <
                             2 * one * other * std::cos(70 * std::numbers::pi / 180);
}

Shares Adjuster::with_pseudocounts(const Composition& composition) const {
  const double weight = pseudocounts / (static_cast<double>(composition.known) + pseudocounts);
  Shares shares{};
  for (std::size_t acid = 0; acid < amino_acids; ++acid)
    shares[acid] = std::lerp(composition.shares[acid], background_[acid], weight);
  return shares;
}

// The solution is a power of the odds with its rows and columns scaled. The secant method finds the
// power.
std::optional<AcidTable> Adjuster::fit(const Shares& rows, const Shares& columns) const {
  Shares across = rows;
  Shares down = columns;
  double power = 1;
  double last_power = 0;
  double last_root = 0;
  for (int step = 0; step < 30; ++step) {
    AcidTable odds{};
    AcidTable weighted{};
    for (std::size_t row = 0; row < amino_acids; ++row) {
      for (std::size_t column = 0; column <= row; ++column) {
        odds[row][column] = odds[column][row] = std::exp(power * log_odds_[row][column]);
        weighted[row][column] = weighted[column][row] = odds[row][column] * log_odds_[row][column];
      }
    }
    if (!balance(odds, rows, columns, across, down)) break;
    Shares row_logs{};
    Shares column_logs{};
    for (std::size_t acid = 0; acid < amino_acids; ++acid) {
      row_logs[acid] = std::log(across[acid] / rows[acid]);
      column_logs[acid] = std::log(down[acid] / columns[acid]);
    }
    // Its root is nearly in proportion to the power.
    const double root = std::sqrt(std::max(0.0, dot(rows, row_logs) + dot(columns, column_logs) +
                                                    power * dot(across, times(weighted, down))));
    const double lack = std::sqrt(wanted_entropy) - root;
    if (std::abs(lack) < 1e-5) {
      for (std::size_t row = 0; row < amino_acids; ++row) {
        for (std::size_t column = 0; column < amino_acids; ++column)
          odds[row][column] = row_logs[row] + column_logs[column] + power * log_odds_[row][column];
      }
      return odds;
    }
    const double next =
        power + lack * (power - last_power) / (root - std::exchange(last_root, root));
    if (!std::isfinite(next)) break;
    last_power = std::exchange(power, std::clamp(next, power / 2, power * 2));
  }
  return std::nullopt;
}

double Adjuster::scale_for(const Shares& rows, const Shares& columns) const {
  const double points = fineness / rules_.lambda;
  double scale = 1;
  // Newton's method falls to the root, if that is below 1.
  // NOLINTNEXTLINE(*-float-loop-counter)
  for (double change = 1; change > 1e-6 && scale > 0.5; scale -= change) {
    double moment = 0;
    double slope = 0;
    for (std::size_t row = 0; row < amino_acids; ++row) {
      for (std::size_t column = 0; column < amino_acids; ++column) {
        const double score = std::round(log_odds_[row][column] * points) / points;
        const double term = rows[row] * columns[column] * std::exp(scale * score);
        moment += term;
        slope += term * score;
      }
    }
    change = moment > 1 ? (moment - 1) / slope : 0;
  }
  return std::max(scale, 0.5);
}

std::optional<AdjustedMatrix> Adjuster::adjust(const Composition& query,
                                               const Composition& subject) const {
  if (query.known == 0 || subject.known == 0) return std::nullopt;
  const double points = fineness / rules_.lambda;
  if (rules_.adjustment == Adjustment::always ||
      (rules_.adjustment == Adjustment::conditional && !are_too_unlike(query, subject))) {
    const Weights margins{with_pseudocounts(query), with_pseudocounts(subject)};
    if (const auto fitted = fit(margins.rows, margins.columns))
      return AdjustedMatrix{rounded(*fitted, points, margins, margins, rules_.matrix.scores),
                            Adjustment::always};
  }
  return AdjustedMatrix{
      rounded(log_odds_, points * scale_for(query.shares, subject.shares),
              {background_, background_}, {query.shares, subject.shares}, rules_.matrix.scores),
      Adjustment::scale};
}
}  // namespace whorl::search::protein
