#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <Eigen/Dense>
#include <numeric>

#include "precision/oracle.hpp"
#include "support/world.hpp"
#include "whorl/precision/eigen.hpp"
#include "whorl/primitives/primitives.hpp"

namespace whorl::test {
namespace {
using precision::DoubleDouble;
using precision::ManyDigits;
using precision::QuadDouble;
using testing::ElementsAre;

std::vector<std::string> texts_of(ConstView numbers) {
  std::vector<std::string> texts;
  for (std::size_t at = 0; at < numbers.size; ++at) texts.push_back(to_string(numbers, at));
  return texts;
}

Array counting(int bits, std::size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 1);
  Array array(one_thread(), Format::of(bits), count);
  convert(one_thread(), values, array);
  return array;
}

TEST(ManyDigits, AreRoundedCorrectly) {
  for (const int bits : {2, 53, 64, 128, 333}) {
    Sampler sampler(bits, bits);
    for (const auto& [operation, name] : all_operations) {
      for (const auto& [x, y] : {sampler.operands(operation, 20), special_pairs(bits)}) {
        const Array result = applied(one_thread(), operation, x, y);
        for (std::size_t at = 0; at < x.size(); ++at) {
          Real truth(bits);
          find_truth(operation, truth.value, Real(x, at).value, Real(y, at).value);
          const Real found(result, at);
          const bool is_same = mpfr_total_order_p(truth.value, found.value) != 0 &&
                               mpfr_total_order_p(found.value, truth.value) != 0;
          ASSERT_TRUE(is_same || (mpfr_nan_p(truth.value) && mpfr_nan_p(found.value)))
              << name << ' ' << to_string(x, at) << ' ' << to_string(y, at);
        }
      }
    }
  }
}

RC_GTEST_PROP(Numbers, SurviveTextAndRoundToTheNearestDouble, (std::uint64_t seed)) {
  for (const int bits : {7, 106, 212, 200}) {
    auto [x, y] = Sampler(seed, bits).operands(Operation::add, 16);
    apply(one_thread(), Operation::multiply, x, y, x);
    const auto texts = texts_of(x);
    const Array again = array_of(bits, texts);
    std::vector<double> nearest(x.size());
    convert(one_thread(), x, nearest);
    for (std::size_t at = 0; at < x.size(); ++at) {
      RC_ASSERT(to_hexadecimal(again, at) == to_hexadecimal(x, at));
      RC_ASSERT(nearest[at] == mpfr_get_d(Real(x, at).value, MPFR_RNDN));
    }
  }
}

TEST(Numbers, ReadTextAsPeopleWriteIt) {
  for (const int bits : {106, 212, 1000}) {
    EXPECT_THAT(
        texts_of(array_of(bits, {"0.1", " +2.\n", ".5", "-1D-5", "6.02E+23", "\u22121e\u22123",
                                 "0x1.8p1", "-0", "Infinity", "NaN", "1e-310", "1200"})),
        ElementsAre("0.1", "2.0", "0.5", "-1e-05", "6.02e+23", "-0.001", "3.0", "-0.0", "inf",
                    "nan", "1e-310", "1200.0"));
    for (const char* text :
         {"", " ", "1,5", "1 2", "1e", "e5", "--1", "1@2", "0x", "x1", "1.2.3", "one"})
      EXPECT_THROW(array_of(bits, {text}), InputError) << text;
  }
  const auto tenth = precision::parse<DoubleDouble>("0.1");
  EXPECT_EQ(tenth.term(1), -0x1.999999999999ap-58);
  // A digit far down decides a tie in the second term.
  const std::string tie = "0x1.00000000000001000000000000080";
  EXPECT_EQ(precision::parse<DoubleDouble>(tie).term(1), 0x1p-56);
  EXPECT_EQ(precision::parse<DoubleDouble>(tie + std::string(900, '0') + "1").term(1),
            0x1.0000000000001p-56);
  EXPECT_THAT(texts_of(array_of(106, {"1e309", "-1e-400", "1e99999999999999999999"})),
              ElementsAre("inf", "-0.0", "inf"));
}

TEST(Arrays, GiveTheSameInAnyLayoutAndOnAnyThreads) {
  const Threads three(3);
  for (const int bits : {106, 212, 300}) {
    constexpr std::size_t count = 70'001;
    const Array x = applied(three, Operation::sqrt, counting(bits, 2 * count), counting(bits, 1));
    const ConstView backwards = x.view().part(2 * count - 1, count, -2);
    Array packed(three, x.format(), count);
    apply(three, Operation::copy, backwards, packed);
    const ConstView one = x.view().part(6, 1);
    const auto expected = words_of(applied(three, Operation::divide, backwards, one));
    apply(one_thread(), Operation::divide, packed, one, packed);
    EXPECT_EQ(words_of(packed), expected);
    EXPECT_EQ(to_string(packed, count - 4, 20), "1.0690449676496975387");
  }
}

TEST(Arrays, ReduceAndScanAnyShape) {
  for (const int bits : {106, 212, 100}) {
    for (const std::size_t rows : {0, 1, 2, 7, 33, 100, 129}) {
      for (const std::size_t columns : {1, 3}) {
        Array x = counting(bits, rows * columns);
        Array totals(one_thread(), x.format(), columns);
        reduce(one_thread(), Operation::add, x, totals);
        scan(one_thread(), Operation::add, x, columns);
        std::vector<double> expected(columns);
        std::vector<double> found(x.size());
        convert(one_thread(), x, found);
        for (std::size_t at = 0; at < x.size(); ++at)
          ASSERT_EQ(found[at], expected[at % columns] += static_cast<double>(at + 1));
        found.resize(columns);
        convert(one_thread(), totals, found);
        EXPECT_EQ(found, expected);
      }
    }
  }
}

TEST(Arrays, SumTermsExactly) {
  const Array x = array_of(106, {"1e300", "0.1", "1e-200", "-1e300", "-0.1"});
  DoubleDouble total;
  sum(one_thread(), x, view_of(&total));
  EXPECT_EQ(to_string(total), "1e-200");
  const std::vector<DoubleDouble> values(100, DoubleDouble(1) + 0x1p-90);
  dot(one_thread(), view_of(values.data(), 100), view_of(values.data(), 100), view_of(&total));
  EXPECT_EQ(total, DoubleDouble(100) + 200 * 0x1p-90);
}

RC_GTEST_PROP(Arrays, SortByValueWithNanLast, (std::uint64_t seed)) {
  for (const int bits : {106, 212, 150}) {
    const auto [x, y] = seed % 9 == 0 ? special_pairs(bits) : Sampler(seed, bits).operands({}, 60);
    std::vector<std::uint64_t> expected(y.size());
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::stable_sort(expected, [&y = y](std::size_t one, std::size_t other) {
      const Real a(y, one);
      const Real b(y, other);
      return mpfr_less_p(a.value, b.value) || (mpfr_nan_p(b.value) && !mpfr_nan_p(a.value));
    });
    RC_ASSERT(std::ranges::equal(order(one_thread(), y), expected));
  }
}

TEST(Arrays, RefuseWhatDoesNotMatch) {
  Array x = counting(106, 4);
  EXPECT_THROW(apply(one_thread(), Operation::add, x, counting(212, 4), x), UsageError);
  EXPECT_THROW(apply(one_thread(), Operation::add, x, counting(106, 3), x), UsageError);
  EXPECT_THROW(apply(one_thread(), Operation::add, x, x), UsageError);
  EXPECT_THROW(scan(one_thread(), Operation::add, x, 3), UsageError);
  EXPECT_THROW(scan(one_thread(), Operation::pow, x), UsageError);
  EXPECT_THROW(reduce(one_thread(), Operation::minimum, counting(106, 0), x), UsageError);
  EXPECT_THROW((void)Format::of(1), UsageError);
  EXPECT_THROW((void)Format::of(Format::most_bits + 1), UsageError);
}

template <class T>
class Values : public testing::Test {};
using ValueTypes = testing::Types<DoubleDouble, QuadDouble, ManyDigits<300>>;
TYPED_TEST_SUITE(Values, ValueTypes);

TYPED_TEST(Values, GoThroughThePrimitives) {
  using T = TypeParam;
  const Threads threads(3);
  constexpr int count = 20'011;
  std::vector<int> wholes(count);
  for (int at = 0; at < count; ++at) wholes[at] = at * 7919 % count;
  std::vector<T> x(count);
  primitives::map(threads, wholes, x, [](int whole) { return 1 + ldexp(T(whole), -80); });
  const T total = count + ldexp(T(count * (count - 1) / 2), -80);
  EXPECT_EQ(primitives::reduce(threads, x), total);
  EXPECT_EQ(primitives::dot(threads, x, std::vector<T>(count, 2)), 2 * total);
  x[5] = std::numeric_limits<T>::quiet_NaN();
  primitives::sort(threads, x);
  EXPECT_TRUE(isnan(x.back()));
  x.back() = 1 + ldexp(T(wholes[5]), -80);
  EXPECT_TRUE(std::is_sorted(x.begin(), x.end() - 1));
  EXPECT_EQ(primitives::inclusive_scan(threads, x, x), total);
  EXPECT_EQ(x[2], 3 + ldexp(T(3), -80));
}

TYPED_TEST(Values, GoThroughAllreduce) {
  using T = TypeParam;
  const std::size_t ranks = world().size();
  const T own = 1 + ldexp(T(world().rank()), -90);
  EXPECT_EQ(world().allreduce(own, Sum{}), ranks + ldexp(T(ranks * (ranks - 1) / 2), -90));
  EXPECT_EQ(world().allreduce(own, Max{}), 1 + ldexp(T(ranks - 1), -90));
  EXPECT_EQ(world().allreduce(own, Min{}), 1);
}

// Doubles get no digit of this right.
TYPED_TEST(Values, SolveHilbertsMatrixInEigen) {
  using T = TypeParam;
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  const Matrix hilbert =
      Matrix::NullaryExpr(14, 14, [](auto row, auto column) { return 1 / T(row + column + 1); });
  const Eigen::Vector<T, Eigen::Dynamic> ones = Eigen::Vector<T, Eigen::Dynamic>::Ones(14);
  const Eigen::Vector<T, Eigen::Dynamic> found = hilbert.partialPivLu().solve(hilbert * ones);
  EXPECT_LT((found - ones).norm(), 1e21 * std::numeric_limits<T>::epsilon());
}

TEST(ManyDigits, ConvertToAndFromOtherNumbers) {
  using Wide = ManyDigits<500>;
  EXPECT_EQ(to_string(Wide(INT64_MIN) + UINT64_MAX), "9223372036854775807.0");
  EXPECT_EQ(ManyDigits<3>(Wide::pi()), 3);
  EXPECT_EQ(precision::convert<QuadDouble>(Wide::pi()), QuadDouble::pi());
  EXPECT_EQ(precision::convert<Wide>(DoubleDouble(1) + 0x1p-400) - 1, 0x1p-400);
  EXPECT_EQ(static_cast<double>(ldexp(Wide(3), -1076)), 0x1p-1074);
  EXPECT_EQ(static_cast<double>(ldexp(Wide(1), -1075)), 0);
  EXPECT_TRUE(isinf(std::numeric_limits<Wide>::max() * 2) && isfinite(exp(Wide(1e8))));
  EXPECT_TRUE(isnan(sin(exp(Wide(1e8)))));
}
}  // namespace
}  // namespace whorl::test
