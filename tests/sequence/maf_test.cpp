#include <numeric>

#include "sequence/cohorts.hpp"
#include "support/every_simd.hpp"
#include "support/world.hpp"

namespace whorl::test {
namespace {
using Real = long double;

Real chance_of(std::int64_t cost) { return std::pow(Real{10}, -static_cast<Real>(cost) / 10); }

class Likelihood {
 public:
  explicit Likelihood(const Costs& costs) {
    for (const auto [none, one, two] : costs)
      people_.push_back({chance_of(none), chance_of(one), chance_of(two)});
  }

  [[nodiscard]] Real log_at(Real share) const {
    Real sum = 0;
    for (const auto [none, one, two] : people_)
      sum += std::log(none * (1 - share) * (1 - share) + 2 * one * share * (1 - share) +
                      two * share * share);
    return sum;
  }

  /// Of each count, over the highest. Whole polynomials, which long doubles have the range for.
  [[nodiscard]] std::vector<Real> of_counts() const {
    std::vector<Real> terms{1};
    for (const auto [none, one, two] : people_) {
      std::vector<Real> next(terms.size() + 2);
      const auto all = static_cast<Real>(next.size() - 1);
      for (std::size_t at = 0; at < terms.size(); ++at) {
        const auto own = static_cast<Real>(at);
        next[at] += terms[at] * none * (all - own) * (all - own - 1);
        next[at + 1] += terms[at] * 2 * one * (own + 1) * (all - own - 1);
        next[at + 2] += terms[at] * two * (own + 2) * (own + 1);
      }
      for (const Real highest = std::ranges::max(next); Real& term : next) term /= highest;
      terms = next;
    }
    return terms;
  }

 private:
  std::vector<std::array<Real, 3>> people_;
};

TEST(Frequencies, AreAtTheHighestPeak) {
  std::mt19937_64 random(1);
  Context context(world());
  for (const std::size_t people : {1, 2, 5, 33}) {
    const std::vector sites = any_sites(150, people, random);
    const Estimated found(context, sites, {});
    EXPECT_GT(found.rows.size(), 100);
    for (const maf::Row& row : found.rows) {
      const Likelihood likelihood(sites[row.position]);
      const Real share = row.major == 0 ? row.frequency : 1 - row.frequency;
      const Real top = likelihood.log_at(share);
      for (int step = 0; step <= 200; ++step)
        ASSERT_LE(likelihood.log_at(step / Real{200}), top + 1e-9) << people << " " << row.position;
      for (const Real step : {-2e-6, 2e-6})
        EXPECT_LE(likelihood.log_at(std::clamp<Real>(share + step, 0, 1)), top + 1e-12);
      EXPECT_NEAR(row.ratio, 2 * (top - likelihood.log_at(row.major)), 1e-7);
    }
  }
}

TEST(Frequencies, HaveTheSameBytesAtAnyScale) {
  std::mt19937_64 random(2);
  const std::vector sites = any_sites(2500, 150, random);
  Cluster alone;
  Context plain(alone, {.threads = 1});
  const Estimated expected(plain, sites, {.wants_spectrum = true});
  on_every_simd([&] {
    Context context(world(), {.threads = 2, .memory_bytes = 1 << 20});
    const Estimated found(context, sites, {.wants_spectrum = true});
    EXPECT_EQ(to_bytes(found.rows), to_bytes(expected.rows));
    EXPECT_EQ(found.spectrum, expected.spectrum);
  });
}

TEST(Batches, TakeSmallCostsLikeAnyOthers) {
  std::mt19937_64 random(3);
  on_every_simd([&] {
    for (const Costs& costs : any_sites(20, 1 + random() % 256, random)) {
      maf::SmallCosts small{};
      for (auto& column : small) column.fill(7);
      for (std::size_t at = 0; at < 3 * costs.size(); ++at)
        small[at % 3][at / 3] = static_cast<std::int16_t>(costs[at / 3][at % 3]);
      std::array<maf::Batch, 2> both;
      both[0].add_site(256, [&](auto& people) { add_all(costs, people); });
      both[1].add_site(256, [&](auto& people) { people.add(small, costs.size()); });
      const auto facts = [](const maf::Site& site) {
        return std::tuple(site.people, site.cost_of_none, site.cost_of_all, site.guess,
                          site.may_have_peaks);
      };
      EXPECT_EQ(facts(both[0].sites[0]), facts(both[1].sites[0]));
      EXPECT_EQ(both[0].columns, both[1].columns);
    }
  });
}

TEST(AlleleCounts, AreThoseOfTheWholeProduct) {
  std::mt19937_64 random(4);
  maf::CountSolver solver;
  for (const auto [depth, first, last] : {std::array{2.0, 0.0, 0.0},
                                          {2, 0, 1},
                                          {0.01, 0.3, 0.3},
                                          {0.5, 0.01, 0.01},
                                          {300, 0.5, 0.5},
                                          {1, 1, 1}}) {
    const Costs costs = sequenced(1500, depth, first, last, random);
    maf::Batch batch;
    batch.add_site(costs.size(), [&](auto& people) { add_all(costs, people); });
    maf::Peak peak;
    maf::make_solver(nullptr).solve(batch, {&peak, 1});
    const maf::Site& site = batch.sites[0];
    const auto found = solver.widened(solver.among_informed(batch, site, peak.frequency, 2),
                                      2 * site.people, 2 * costs.size());
    const std::vector expected = Likelihood(costs).of_counts();
    for (std::size_t count = 0; count < expected.size(); ++count) {
      const std::size_t at = count - found.first;
      ASSERT_NEAR(at < found.likelihoods.size() ? found.likelihoods[at] : 0, expected[count], 1e-7)
          << depth << " " << count;
    }
  }
}

TEST(Spectra, AreThoseOfPlainEm) {
  std::mt19937_64 random(5);
  std::vector<Costs> sites;
  std::vector<std::vector<Real>> counts;
  while (sites.size() < 300) {
    const double frequency = std::pow(std::uniform_real_distribution()(random), 2);
    counts.push_back(
        Likelihood(sites.emplace_back(sequenced(4, 4, frequency, frequency, random))).of_counts());
  }
  Context context(world());
  for (const bool is_folded : {false, true}) {
    std::vector<Real> shares(9, 1);
    for (int step = 0; step < 1000; ++step) {
      std::vector<Real> next(9);
      for (const std::vector<Real>& site : counts) {
        const Real sum = std::inner_product(site.begin(), site.end(), shares.begin(), Real{0});
        for (int count = 0; count < 9; ++count) next[count] += site[count] * shares[count] / sum;
      }
      for (int count = 0; count < 9; ++count)
        shares[count] = (next[count] + next[is_folded ? 8 - count : count]) / 2;
    }
    const std::vector found =
        Estimated(context, sites, {.wants_spectrum = true, .is_folded = is_folded}).spectrum;
    ASSERT_EQ(found.size(), is_folded ? 5 : 9);
    for (std::size_t count = 0; count < found.size(); ++count)
      EXPECT_NEAR(found[count], shares[count] * (is_folded && count < 4 ? 2 : 1), 0.05);
  }
}
}  // namespace
}  // namespace whorl::test
