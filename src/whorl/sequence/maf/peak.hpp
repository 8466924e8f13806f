#pragma once
#include <cmath>

#include "whorl/core/portable.hpp"
#include "whorl/sequence/maf/batch.hpp"

/// The search for the frequency of the highest likelihood, on either device.
namespace whorl::maf {
/// A peak closer to 0 or 1 is taken to be there.
constexpr double edge = 1e-7;

/// The derivatives of the log of a likelihood.
struct Slopes {
  WHORL_PORTABLE static Slopes of(double none, double one, double two, double frequency) {
    const double rest = 1 - frequency;
    const double if_first = none * rest + one * frequency;
    const double if_second = one * rest + two * frequency;
    const double inverse = 2 / (if_first * rest + if_second * frequency);
    const double slope = (if_second - if_first) * inverse;
    return {slope, (none - one + (two - one)) * inverse - slope * slope};
  }
  [[nodiscard]] WHORL_PORTABLE Slopes with(const Slopes& other) const {
    return {first + other.first, second + other.second};
  }

  double first = 0;
  double second = 0;
};

/// A likelihood too small for a double: `value` times 2 to the power of −500 `scales`.
struct Product {
  WHORL_PORTABLE static Product of(double none, double one, double two, double frequency) {
    const double rest = 1 - frequency;
    return {(none * rest + one * frequency) * rest + (one * rest + two * frequency) * frequency, 0};
  }
  [[nodiscard]] WHORL_PORTABLE Product with(const Product& other) const {
    const double both = value * other.value;
    const bool is_small = both < 0x1p-500;
    return {both * (is_small ? 0x1p500 : 1), scales + other.scales + (is_small ? 1 : 0)};
  }
  [[nodiscard]] WHORL_PORTABLE bool exceeds(const Product& other) const {
    return scales != other.scales ? scales < other.scales : value > other.value;
  }
  [[nodiscard]] double log() const { return std::log(value) - 500 * std::numbers::ln2 * scales; }

  double value = 1;
  double scales = 0;
};

struct Peak {
  double frequency = 0;
  Product likelihood;  ///< Unless it is at an edge.
};

/// Newton's steps on f (1 − f) times the slope, which is nearly straight even for a rare allele.
/// They keep between `low` and `high`, where the slope points inward unless that is an edge.
template <class Team>
WHORL_DEVICE double climb(const Team& team, double low, double high, double at) {
  bool has_seen_low = low > edge;
  bool has_seen_high = high < 1 - edge;
  for (int step = 0; step < 100; ++step) {
    const auto [slope, bend] = team.template total<Slopes>(at);
    if (slope > 0 ? at >= 1 - edge : at <= edge) return at;
    (slope > 0 ? low : high) = at;
    (slope > 0 ? has_seen_low : has_seen_high) = true;
    const double spread = at * (1 - at);
    const double fall = (2 * at - 1) * slope - spread * bend;
    double next = fall > 0 ? at + spread * slope / fall : slope > 0 ? high : low;
    // The error after such a step is about its square.
    if (fall > 0 && std::abs(next - at) < 1e-5 * spread) return next;
    if (next <= low) next = has_seen_low ? (low + high) / 2 : low;
    if (next >= high) next = has_seen_high ? (low + high) / 2 : high;
    if (high - low < 1e-12) break;
    at = next;
  }
  return at;
}

/// team.total<Sum>(frequency) joins the Slopes or the Products of the site's people.
template <class Team>
WHORL_DEVICE Peak find_peak(const Team& team, const Site& site) {
  const auto peak_at = [&](double at) { return Peak{at, team.template total<Product>(at)}; };
  if (!site.may_have_peaks) {
    const double start = site.guess < edge ? edge : site.guess > 1 - edge ? 1 - edge : site.guess;
    const double top = climb(team, edge, 1 - edge, start);
    return top > edge && top < 1 - edge ? peak_at(top) : Peak{top, {}};
  }
  // The odds go up in steps, which are finer in the middle.
  Peak best = peak_at(edge);
  const double last_odds = 8.0 * static_cast<double>(site.people);
  double low = edge;
  bool rises = team.template total<Slopes>(low).first > 0;
  for (double odds = 1 / last_odds; low < 1 - edge;
       odds *= odds > 0.05 && odds < 20 ? 1.6 : 3) {  // NOLINT(*-flp30-c,*FloatLoopCounter)
    const double high = odds > last_odds ? 1 - edge : odds / (1 + odds);
    const bool rose = rises;
    rises = team.template total<Slopes>(high).first > 0;
    if (rose && !rises) {
      const Peak peak = peak_at(climb(team, low, high, (low + high) / 2));
      if (peak.likelihood.exceeds(best.likelihood)) best = peak;
    }
    low = high;
  }
  return best;
}
}  // namespace whorl::maf
