#pragma once
#include <algorithm>
#include <array>
#include <cstdint>
#include <numbers>
#include <vector>

#include "whorl/core/range.hpp"

namespace whorl::maf {
/// A cost is −10 log10 of a likelihood, as PL is.
constexpr double nats_per_cost = std::numbers::ln10 / 10;
/// Sums over people are made in so many lanes on any device, so they round alike.
constexpr std::size_t lanes = 32;

/// Of costs from 0 to 1,000. A higher one is as good as that.
extern const std::array<double, 1001> likelihoods_of_costs;

[[nodiscard]] inline double likelihood_of(std::int64_t cost) {
  return likelihoods_of_costs[std::min<std::uint64_t>(cost, 1000)];
}

[[nodiscard]] inline double likelihood_of(double cost) {
  cost = std::min(cost, 1000.0);
  const auto whole = static_cast<int>(cost + 0.5);  // NOLINT(bugprone-incorrect-roundings)
  const double rest = (whole - cost) * nats_per_cost;
  double power = 1.0 / 5040;
  for (const double term : {1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1.0, 1.0})
    power = power * rest + term;
  return likelihoods_of_costs[whole] * power;
}

/// Two alleles, and the people who have information on them. A person's best genotype costs 0.
struct Site {
  std::size_t first = 0;  ///< Among the people of its Batch.
  std::size_t people = 0;
  double cost_of_none = 0;  ///< If nobody had the second allele.
  double cost_of_all = 0;
  double guess = 0;  ///< Of its frequency.
  /// Otherwise the log of the likelihood is concave, as it is for costs that come from reads.
  bool may_have_peaks = false;
};

/// A heterozygote that costs more than the mean of the homozygotes bends the log of a likelihood
/// the wrong way. Less is rounding, and a further bend is closer to 0 or 1 than a frequency is
/// sought.
constexpr int least_bend = 2;
constexpr int furthest_bend = 150;

/// Of no, one and two copies, for some people.
using SmallCosts = std::array<std::array<std::int16_t, 256>, 3>;

/// Some sites, with each person's likelihoods of no, one and two copies of the second allele. Each
/// site is padded to whole `lanes` with people who have no information.
class Batch {
 public:
  class People {
   public:
    /// A `Cost` is std::int64_t or double.
    template <class Cost>
    void add(Cost none, Cost one, Cost two) {
      const Cost least = std::min(none, std::min(one, two));
      none -= least;
      one -= least;
      two -= least;
      is_bent_ |= (2 * one > none + two + least_bend) & (std::max(none, two) < furthest_bend);
      put(none, likelihood_of(one), two, none + one + two > 0);
    }
    /// Such a person has the likelihood of a diploid whose other chromosome is unknown.
    template <class Cost>
    void add_haploid(Cost none, Cost one) {
      const Cost least = std::min(none, one);
      put(none - least, (likelihood_of(none - least) + likelihood_of(one - least)) / 2, one - least,
          none != one);
    }
    /// Does what add() does for the first `count` of some diploids, several times as fast. No cost
    /// may be negative, and they are changed.
    void add(SmallCosts& costs, std::size_t count);

   private:
    friend class Batch;
    explicit People(const std::array<double*, 3>& room) : room_(room) {}

    template <class Cost>
    void put(Cost none, double middle, Cost two, bool is_informed) {
      room_[0][count_] = likelihood_of(none);
      room_[1][count_] = middle;
      room_[2][count_] = likelihood_of(two);
      count_ += is_informed;
      copies_ += (none > 0) + (two < none && two == 0);
      if constexpr (std::is_integral_v<Cost>) {
        whole_costs_[0] += none;
        whole_costs_[1] += two;
      } else {
        costs_[0] += none;
        costs_[1] += two;
      }
    }

    std::array<double*, 3> room_;
    std::size_t count_ = 0;
    std::size_t copies_ = 0;
    std::array<std::int64_t, 2> whole_costs_{};
    std::array<double, 2> costs_{};
    bool is_bent_ = false;
  };

  /// fill(People&) adds at most so many.
  template <class Fill>
  void add_site(std::size_t most_people, const Fill& fill) {
    for (std::vector<double>& column : columns)
      column.resize(std::max(column.size(), size_ + most_people + lanes));
    People people({&columns[0][size_], &columns[1][size_], &columns[2][size_]});
    fill(people);
    const std::size_t padded = round_up(people.count_, lanes);
    for (double* const column : people.room_) std::fill(column + people.count_, column + padded, 1);
    sites.push_back({size_, people.count_,
                     people.costs_[0] + static_cast<double>(people.whole_costs_[0]),
                     people.costs_[1] + static_cast<double>(people.whole_costs_[1]),
                     static_cast<double>(people.copies_) /
                         static_cast<double>(std::max<std::size_t>(2 * people.count_, 1)),
                     people.is_bent_});
    size_ += padded;
  }
  void clear() {
    sites.clear();
    size_ = 0;
  }
  /// With the padding.
  [[nodiscard]] std::size_t people() const { return size_; }

  std::vector<Site> sites;
  std::array<std::vector<double>, 3> columns;

 private:
  std::size_t size_ = 0;
};
}  // namespace whorl::maf
