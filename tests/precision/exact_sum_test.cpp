#include "whorl/precision/exact_sum.hpp"

#include <gtest/gtest.h>
#include <mpfr.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "precision/doubles.hpp"
#include "support/every_simd.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace whorl::test {
namespace {
constexpr double largest = std::numeric_limits<double>::max();
constexpr double infinity = std::numeric_limits<double>::infinity();

double sum_by_mpfr(const std::vector<double>& terms) {
  mpfr_t sum;
  mpfr_init2(sum, 2300);
  mpfr_set_zero(sum, 1);
  for (const double term : terms) mpfr_add_d(sum, sum, term, MPFR_RNDN);
  const double value = mpfr_get_d(sum, MPFR_RNDN);
  mpfr_clear(sum);
  return value;
}

/// Padded with zeros, so that the vector path sees the terms.
double sum_of(std::vector<double> terms) {
  terms.resize(terms.size() + 256);
  return (ExactSum() += terms).value();
}

RC_GTEST_PROP(ExactSum, MatchesMpfrInAnyOrderAndGrouping, (std::uint64_t seed)) {
  std::mt19937_64 random(seed);
  const int spread = *rc::gen::element(1, 30, 120, 2090);
  const int lowest = -1070 + static_cast<int>(random() % (2091 - spread));
  std::vector<double> terms(random() % 900);
  for (double& term : terms) {
    term = std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random),
                      lowest + static_cast<int>(random() % spread));
  }
  // Let most of the sum cancel.
  for (std::size_t index = terms.size(); index-- > 3 && seed % 2 == 0;)
    terms.push_back(-terms[index]);
  std::ranges::shuffle(terms, random);

  const double expected = sum_by_mpfr(terms);
  on_every_simd([&] { RC_ASSERT(sum_of(terms) == expected); });
  std::array<ExactSum, 3> parts;
  for (const double term : terms) parts.at(random() % 3) += term;
  RC_ASSERT(((parts[2] += parts[0]) += parts[1]).value() == expected);
}

TEST(ExactSum, RoundsTiesToEvenUnlessAFarBitDecides) {
  for (const double sign : {1, -1}) {
    EXPECT_EQ(sum_of({sign, sign * 0x1p-53}), sign);
    EXPECT_EQ(sum_of({sign, sign * 0x1p-53, sign * 0x1p-1074}), sign * (1 + 0x1p-52));
    EXPECT_EQ(sum_of({sign, sign * 0x3p-53}), sign * (1 + 0x1p-51));
    EXPECT_EQ(sum_of({sign, sign * 0x3p-53, -sign * 0x1p-1074}), sign * (1 + 0x1p-52));
  }
}

TEST(ExactSum, HandlesTheEndsOfTheRange) {
  on_every_simd([] {
    EXPECT_EQ(sum_of({largest, largest, -largest}), largest);
    EXPECT_EQ(sum_of({-largest, -largest}), -infinity);
    EXPECT_EQ(sum_of({0x1p-1022, -0x1p-1074}), 0x1p-1022 - 0x1p-1074);
    EXPECT_EQ(sum_of({1, infinity}), infinity);
    EXPECT_TRUE(std::isnan(sum_of({infinity, 1, -infinity})));
    EXPECT_TRUE(std::isnan(sum_of({1, std::nan(""), 2})));
    EXPECT_FALSE(std::signbit(sum_of({-1, 1, -0.0})));
  });
}

TEST(ExactSum, CarriesOverMoreTermsThanADigitHasRoomFor) {
  constexpr double all_ones = 0x1.fffffffffffffp0;
  ExactSum sum(all_ones);
  for (int doubling = 0; doubling < 70; ++doubling) sum += ExactSum(sum);
  EXPECT_EQ(sum.value(), all_ones * 0x1p70);
}

RC_GTEST_PROP(ExactSum, FollowsAScaleThatChangesFromBlockToBlock, (std::uint64_t seed)) {
  const auto terms = drifting_doubles(seed, 9000, 1000);
  const double expected = sum_by_mpfr(terms);
  on_every_simd([&] { RC_ASSERT((ExactSum() += terms).value() == expected); });
}

RC_GTEST_PROP(ExactDot, MatchesMpfrThoughProductsOverflowAndUnderflow, (std::uint64_t seed)) {
  const int reach = *rc::gen::element(20, 520, 1000);
  auto x = drifting_doubles(seed, 1500, reach);
  auto y = drifting_doubles(seed + 1, 1500, reach);
  for (std::size_t index = x.size(); index-- > 40 && seed % 2 == 0;) {
    x.push_back(-x[index]);
    y.push_back(y[index]);
  }
  mpfr_t sum;
  mpfr_t product;
  mpfr_init2(sum, 4400);
  mpfr_init2(product, 106);
  mpfr_set_zero(sum, 1);
  for (std::size_t index = 0; index < x.size(); ++index) {
    mpfr_set_d(product, x[index], MPFR_RNDN);
    mpfr_mul_d(product, product, y[index], MPFR_RNDN);
    mpfr_add(sum, sum, product, MPFR_RNDN);
  }
  const double expected = mpfr_get_d(sum, MPFR_RNDN);
  mpfr_clears(sum, product, nullptr);
  on_every_simd([&] {
    ExactDot total;
    total.add_products(x, y);
    RC_ASSERT(total.value() == expected);
  });
}

RC_GTEST_PROP(ExactSum, DividesBeforeItRounds, (std::uint64_t seed)) {
  const auto terms = drifting_doubles(seed, 3, seed % 2 == 0 ? 1023 : 5);
  const std::uint64_t count = 1 + (seed * 0x9e3779b97f4a7c15 >> (1 + seed % 63));
  for (const double scale : {1.0, 0x1p-1060}) {
    mpfr_t mean;
    mpfr_init2(mean, 2400);
    mpfr_set_zero(mean, 1);
    ExactSum sum;
    for (const double term : terms) {
      sum += term * scale;
      mpfr_add_d(mean, mean, term * scale, MPFR_RNDN);
    }
    mpfr_div_ui(mean, mean, count, MPFR_RNDN);
    const double expected = mpfr_get_d(mean, MPFR_RNDN);
    mpfr_clear(mean);
    RC_ASSERT(sum.divided_by(count) == expected);
  }
}

TEST(ExactDot, RoundsBelowTheSmallestDouble) {
  ExactDot total;
  total.add_product(0x1p-600, 0x1p-475);
  EXPECT_EQ(total.value(), 0);
  total.add_product(0x1p-1074, 0x1p-1074);
  EXPECT_EQ(total.value(), 0x1p-1074);
  total.add_product(infinity, 0);
  EXPECT_TRUE(std::isnan(total.value()));
}

#ifdef __x86_64__
TEST(ExactSum, IsRightWhereSubnormalsAreFlushedOrRoundingIsUpward) {
  const std::vector<double> tiny(640, 0x1p-1074);
  const auto terms = drifting_doubles(1, 4000, 100);
  const double expected = sum_by_mpfr(terms);
  const unsigned standard = _mm_getcsr();
  for (const unsigned mode : std::array<unsigned, 2>{0x8040, _MM_ROUND_UP}) {
    _mm_setcsr(standard | mode);
    const std::array found{sum_of(tiny), sum_of(terms)};
    _mm_setcsr(standard);
    EXPECT_EQ(found, (std::array{640 * 0x1p-1074, expected}));
  }
}
#endif
}  // namespace
}  // namespace whorl::test
