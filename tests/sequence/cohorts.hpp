#pragma once
#include <cmath>
#include <random>

#include "whorl/runtime/tasks.hpp"
#include "whorl/sequence/maf/estimator.hpp"

namespace whorl::test {
/// Each person's costs of no, one and two copies.
using Costs = std::vector<std::array<std::int64_t, 3>>;

/// From reads of quality 20. The two halves of the people have frequencies of their own.
inline Costs sequenced(std::size_t people, double depth, double first, double last,
                       std::mt19937_64& random) {
  Costs costs;
  for (std::size_t person = 0; person < people; ++person) {
    const int copies = std::binomial_distribution(2, 2 * person < people ? first : last)(random);
    const int reads = std::poisson_distribution(depth)(random);
    const std::int64_t others = std::binomial_distribution(reads, 0.005 + 0.495 * copies)(random);
    costs.push_back({25 * others, 3 * std::int64_t{reads}, 25 * (reads - others)});
  }
  return costs;
}

inline void add_all(const Costs& costs, maf::Batch::People& people) {
  for (const auto [none, one, two] : costs) people.add(none, one, two);
}

struct Estimated {
  /// In tasks of ten sites.
  Estimated(Context& context, const std::vector<Costs>& sites, const maf::Options& options) {
    maf::Gatherer gatherer(context, options, sites[0].size(), [&](const maf::Rows& some) {
      rows.insert(rows.end(), some.rows.begin(), some.rows.end());
    });
    const auto work = [&](std::size_t task, std::size_t thread) {
      maf::Estimator& estimator = gatherer.estimator(thread);
      for (std::size_t site = 10 * task; site < std::min(10 * task + 10, sites.size()); ++site) {
        estimator.begin_site("c", static_cast<std::int64_t>(site));
        estimator.add_pair([&](maf::Batch::People& people) {
          add_all(sites[site], people);
          return maf::Estimator::Pair{0, 1};
        });
      }
      return estimator.finish();
    };
    run_tasks(context, {.count = divide_up(sites.size(), 10),
                        .work = work,
                        .take = [&](std::size_t,
                                    std::span<const std::byte> result) { gatherer.take(result); },
                        .meet = [&] { gatherer.meet(); }});
    spectrum = gatherer.finish().spectrum;
    context.cluster().broadcast(rows);
  }

  std::vector<maf::Row> rows;
  std::vector<double> spectrum;
};

/// Half of them have costs that no reads could give.
inline std::vector<Costs> any_sites(std::size_t count, std::size_t people,
                                    std::mt19937_64& random) {
  std::vector<Costs> sites;
  while (sites.size() < count) {
    const double frequency = std::pow(std::uniform_real_distribution()(random), 3);
    Costs& costs = sites.emplace_back(
        sequenced(people, 0.5 + static_cast<double>(random() % 6), frequency, frequency, random));
    for (std::size_t odd = sites.size() % 2 * (1 + random() % people); odd > 0; --odd) {
      for (std::int64_t& cost : costs[odd - 1])
        cost = static_cast<std::int64_t>(random() % (random() % 9 == 0 ? 5000 : 90));
    }
  }
  return sites;
}
}  // namespace whorl::test
