#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "precision/oracle.hpp"
#include "precision/scalars.hpp"
#include "support/every_simd.hpp"

namespace whorl::test {
namespace {
using precision::DoubleDouble;
using precision::QuadDouble;

/// Empty if all results are within their bounds, and their terms don't overlap.
std::string first_fault(const NamedOperation& named, ConstView x, ConstView y) {
  const Array array = applied(one_thread(), named.operation, x, y);
  const ConstView result = array;
  for (std::size_t at = 0; at < x.size; ++at) {
    const double error = error_of(named.operation, x, y, result, at);
    bool is_right = error <= error_bound(named.operation, x.format.terms);
    for (int place = 1; place < x.format.terms; ++place) {
      const double last = std::abs(result.term(at, place - 1));
      const double term = std::abs(result.term(at, place));
      is_right = is_right && (term == 0 || term <= (last - std::nextafter(last, INFINITY)) / -2);
    }
    if (is_right) continue;
    return fmt::format("{}({}, {}) at {} bits is {}: off by 2^{}", named.name,
                       to_hexadecimal(x, at), to_hexadecimal(y, at), x.format.bits,
                       to_hexadecimal(result, at), error);
  }
  return "";
}

RC_GTEST_PROP(Terms, KeepTheirErrorBounds, (std::uint64_t seed)) {
  for (const int bits : {106, 212}) {
    Sampler sampler(seed, bits);
    for (const auto& named : all_operations) {
      const auto [x, y] = sampler.operands(named.operation, 32);
      RC_ASSERT(first_fault(named, x, y) == "");
    }
  }
}

TEST(Terms, HaveTheSpecialValuesOfC) {
  for (const int bits : {106, 212}) {
    const auto [x, y] = special_pairs(bits);
    for (const auto& named : all_operations) EXPECT_EQ(first_fault(named, x, y), "");
  }
}

TEST(Terms, WorkAtTheEndsOfTheRange) {
  const std::vector<std::string> x{
      "0x1p-1074", "0x1.8p-1040", "0x1.fffffffffffffp1023", "0x1.23p-1000",           "709.7",
      "-745",      "710.4",       "0x1.6ac5b262ca1ffp+849", "-0x1.fffffffffffffp1023"};
  const std::vector<std::string> y{"0x3p-1074", "0x7p-1060", "3",
                                   "0x3p-1000", "1e308",     "1e-320",
                                   "-107",      "-1",        "0x1.fffffffffffffp1023"};
  for (const int bits : {106, 212}) {
    for (const auto& named : all_operations)
      EXPECT_EQ(first_fault(named, array_of(bits, x), array_of(bits, y)), "");
  }
}

TEST(Terms, HaveTheSameBitsOnEveryInstructionSetAndInEveryBuild) {
  for (const int bits : {106, 212}) {
    Sampler sampler(1, bits);
    for (const auto& [operation, name] : all_operations) {
      SCOPED_TRACE(name);
      for (const auto& [x, y] : {sampler.operands(operation, 300), special_pairs(bits)}) {
        const auto expected = words_of(applied(one_thread(), operation, x, y));
        on_every_simd([&, &x = x, &y = y, operation = operation] {
          EXPECT_EQ(words_of(applied(one_thread(), operation, x, y)), expected);
        });
        Array by_values(one_thread(), x.format(), x.size());
        apply_with_contraction(operation, x, y, by_values);
        EXPECT_EQ(words_of(by_values), expected);
      }
    }
  }
  const double third = 1.0 / 3;
  EXPECT_EQ(sum_with_product(1, third, third), DoubleDouble(1) + third * third);
}

RC_GTEST_PROP(Terms, AddAndMultiplyAlikeBothWays, (std::uint64_t seed)) {
  for (const int bits : {106, 212}) {
    for (const Operation operation : {Operation::add, Operation::multiply}) {
      const auto [x, y] = Sampler(seed, bits).operands(operation, 32);
      const Array sides =
          applied(one_thread(), Operation::compare, applied(one_thread(), operation, x, y),
                  applied(one_thread(), operation, y, x));
      for (std::size_t at = 0; at < sides.size(); ++at)
        RC_ASSERT(!(std::abs(sides.view().term(at, 0)) > 0));
    }
  }
}

template <class T>
void check_exact_results() {
  T power = 1;
  for (int times = 0; times < T::bits * 3 / 10; ++times, power *= 10) {
    EXPECT_EQ(pow(T(10), times), power);
    EXPECT_EQ(log10(power), times);
  }
  for (int times = -1074; times < 1024; times += 7) {
    EXPECT_EQ(exp2(T(times)), std::ldexp(1, times));
    EXPECT_EQ(log2(T(std::ldexp(1, times))), times);
  }
  for (int whole = 1; whole < 3000; ++whole) {
    const T x = whole;
    EXPECT_EQ(sqrt(x * x), x);
    EXPECT_EQ(pow(x * x, 0.5), x);
    EXPECT_EQ(cbrt(-x * x * x), -x);
    EXPECT_EQ(x * 0.1 / 0.1, x);
    EXPECT_EQ(hypot(3 * x, 4 * x), 5 * x);
  }
  EXPECT_EQ(pow(T::pi(), 2), T::pi() * T::pi());
  EXPECT_EQ(T(UINT64_MAX) - T(INT64_MIN), ldexp(T(3), 63) - 1);
}

TEST(Terms, GiveExactResultsExactly) {
  check_exact_results<DoubleDouble>();
  check_exact_results<QuadDouble>();
}

TEST(Terms, CompareByValueHoweverTheyAreSpelled) {
  std::array<double, 8> terms{1, 0x1p-53, 0x1p-106, 0x1p-170, 1 + 0x1p-52, 0x1p-106 - 0x1p-53,
                              0, 0};
  const auto [one, other] = std::bit_cast<std::array<QuadDouble, 2>>(terms);
  EXPECT_GT(one, other);
  EXPECT_EQ(one - 0x1p-170, other);
  EXPECT_EQ(static_cast<double>(one), 1 + 0x1p-52);
}

TEST(Terms, HaveConstantsAndLimits) {
  using Limits = std::numeric_limits<QuadDouble>;
  EXPECT_EQ(to_string(QuadDouble::pi(), 62),
            "3.1415926535897932384626433832795028841971693993751058209749446");
  EXPECT_LT(abs(log(QuadDouble::e()) - 1), 4 * Limits::epsilon());
  EXPECT_LT(abs(exp(QuadDouble::ln10() - QuadDouble::ln2()) - 5), 50 * Limits::epsilon());
  EXPECT_TRUE(isfinite(Limits::max()) && isinf(Limits::max() * 2));
  EXPECT_EQ(Limits::min() * Limits::epsilon(), 0x1p-1074);
  EXPECT_TRUE(isnan(Limits::quiet_NaN()) && signbit(Limits::lowest()));
}
}  // namespace
}  // namespace whorl::test
