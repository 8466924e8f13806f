#include "primitives/checks.hpp"
#include "whorl/core/simd.hpp"
#include "whorl/primitives/networks.hpp"

namespace whorl::test {
namespace {
/// WHORL_SIMD picks the instruction set.
class OnCpu : public testing::Test {
 protected:
  void SetUp() override { use_simd(widest_simd()); }

  [[nodiscard]] const Threads& device() const { return threads_; }
  template <class T>
  static std::vector<T> put(std::vector<T> items) {
    return items;
  }
  template <class T>
  static std::vector<T> get(std::vector<T> items) {
    return items;
  }

 private:
  Threads threads_{3};
};
}  // namespace

INSTANTIATE_TYPED_TEST_SUITE_P(Cpu, Primitives, OnCpu);

TEST(CpuPrimitives, FloatSumsDoNotDependOnThreads) {
  auto terms = random_words<float>(300'001, 40);
  for (float& term : terms) term = std::sin(term);
  const auto sums_on = [&](std::size_t count) {
    const Threads threads(count);
    std::vector<float> sums(terms.size());
    primitives::inclusive_scan(threads, terms, sums);
    sums.push_back(primitives::reduce(threads, terms));
    return sums;
  };
  EXPECT_TRUE(sums_on(1) == sums_on(5));
}

TEST(CpuPrimitives, PlainFunctionsWillDo) {
  const Threads threads(1);
  std::vector<int> numbers{-3, 0, 2};
  std::vector<int> kept(3);
  int (&absolute)(int) = std::abs;
  primitives::map(threads, numbers, numbers, absolute);
  EXPECT_EQ(primitives::compact(threads, numbers, kept, absolute), 2);
  EXPECT_THAT(kept, testing::ElementsAre(3, 2, 0));
}

TEST(CpuPrimitives, AnExceptionLeavesNoTileWaiting) {
  std::vector<std::uint32_t> items(1'000'000);
  std::vector<std::uint32_t> kept(items.size());
  items[100'000] = 1;
  const auto keep = [](std::uint32_t item) { return item == 0 ? true : throw Error("a one"); };
  EXPECT_THAT([&] { primitives::compact(Threads(4), items, kept, keep); },
              fails_with<Error>("a one"));
}

// A network that sorts all zeros and ones sorts anything.
TEST(CpuPrimitives, NetworksSortAllZerosAndOnes) {
  for (std::size_t size = 1; size <= 14; ++size) {
    for (unsigned input = 0; input < 1U << size; ++input) {
      unsigned bits = input;
      primitives::detail::for_each_exchange(size, [&](auto exchange) {
        if ((bits >> exchange.low & 1) <= (bits >> exchange.high & 1)) return;
        bits ^= 1U << exchange.low | 1U << exchange.high;
      });
      ASSERT_EQ(bits, (1U << size) - (1U << (size - std::popcount(input))));
    }
  }
}
}  // namespace whorl::test
