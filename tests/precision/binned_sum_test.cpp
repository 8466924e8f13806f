#include "whorl/precision/binned_sum.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cfloat>
#include <vector>

#include "whorl/core/random.hpp"
#include "whorl/precision/exact_sum.hpp"

namespace whorl::test {
namespace {
BinnedSum sum_of(std::span<const double> terms) {
  BinnedSum sum;
  for (const double term : terms) sum += term;
  return sum;
}

TEST(BinnedSum, OneTermComesBackAsItWas) {
  for (const double term :
       {0.0, DBL_TRUE_MIN, -DBL_MIN, 1.0, -1 / 3.0, 0x1.fffffffffffffp31, DBL_MAX}) {
    EXPECT_EQ(sum_of({&term, 1}).value(), term);
  }
  EXPECT_TRUE(std::isnan(sum_of(std::vector<double>{1, INFINITY, 2}).value()));
}

TEST(BinnedSum, AnyOrderAndGroupingGiveOneValueNearTheTrueSum) {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    const Random random(seed);
    const int lowest = static_cast<int>(random.below(1800, 0, 0)) - 1080;
    std::vector<double> terms(2 + random.below(100, 1, 0));
    double largest = 0;
    for (std::size_t at = 0; at < terms.size(); ++at) {
      terms[at] = std::ldexp(random.uniform(2, at) - 0.5,
                             lowest + static_cast<int>(random.below(1 + seed % 200, 3, at)));
      largest = std::max(largest, std::abs(terms[at]));
    }
    const double value = sum_of(terms).value();
    const double exact = (ExactSum() += terms).value();
    EXPECT_NEAR(value, exact, 0x1p-57 * largest + 0x1p-52 * std::abs(exact));
    std::ranges::sort(terms);
    const std::size_t cut = random.below(terms.size(), 4, 0);
    EXPECT_EQ(
        (sum_of(std::span(terms).subspan(cut)) += sum_of(std::span(terms).first(cut))).value(),
        value);
  }
}
}  // namespace
}  // namespace whorl::test
