#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <atomic>
#include <chrono>
#include <map>
#include <set>
#include <thread>

#include "support/failure.hpp"
#include "whorl/core/bytes.hpp"
#include "whorl/core/machine.hpp"
#include "whorl/core/matrix.hpp"
#include "whorl/core/random.hpp"
#include "whorl/core/threads.hpp"

namespace whorl::test {
namespace {
TEST(Buffer, IsZeroedAndAlignedAtEverySize) {
  for (const std::size_t size : {1, 1000, 1 << 20}) {
    const Buffer<float> buffer(size);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.data()) % 64, 0);
    EXPECT_EQ(std::ranges::count(buffer, 0), size);
  }
}

TEST(Buffer, RefusesAnImpossibleSize) {
  for (const std::size_t size : {std::size_t{1} << 58, std::size_t{1} << 63}) {
    EXPECT_THAT([&] { return Buffer<double>(size); }, fails_with<Error>("out of memory"));
  }
}

RC_GTEST_PROP(Range, EvenSharesCoverAllItemsInOrder, (std::uint16_t count)) {
  const auto parts = *rc::gen::inRange<std::size_t>(1, 50);
  std::size_t next = 0;
  for (std::size_t part = 0; part < parts; ++part) {
    const Range share = even_share(count, part, parts);
    RC_ASSERT(share.begin == next);
    RC_ASSERT(share.size() - count / parts <= 1U);
    next = share.end;
  }
  RC_ASSERT(next == count);
}

using Nested = std::map<std::string, std::vector<std::vector<int>>>;

RC_GTEST_PROP(Bytes, RoundTripAndNoticeTruncation, (const Nested& value)) {
  const Bytes bytes = to_bytes(value);
  RC_ASSERT(from_bytes<Nested>(bytes) == value);
  const auto length = *rc::gen::inRange<std::size_t>(0, bytes.size());
  RC_ASSERT_THROWS_AS(static_cast<void>(from_bytes<Nested>(std::span(bytes).first(length))), Error);
}

TEST(Bytes, CarryAMatrix) {
  Matrix<float> matrix(2, 3);
  matrix.row(1)[2] = 7;
  const auto copy = from_bytes<Matrix<float>>(to_bytes(matrix));
  EXPECT_EQ(copy.columns(), 3);
  EXPECT_THAT(std::vector(copy.values().begin(), copy.values().end()),
              testing::ElementsAre(0, 0, 0, 0, 0, 7));
}

TEST(Random, IsPhilox) {
  // The first two words of Random123's known answer for a key and a counter of zeros.
  EXPECT_EQ(Random(0).bits(0, 0), 0x6627e8d5e169c58dU);
}

TEST(Random, DiffersBySeedBranchStepAndItem) {
  const Random random(1);
  constexpr std::uint64_t high = std::uint64_t{1} << 40;
  const std::set values{random.bits(0, 0),         random.bits(0, 1),        random.bits(1, 0),
                        random.bits(0, high),      random.bits(high, 0),     Random(2).bits(0, 0),
                        random.fork(0).bits(0, 0), random.fork(1).bits(0, 0)};
  EXPECT_EQ(values.size(), 8);
}

TEST(Random, IsUniform) {
  std::array<int, 7> counts{};
  double sum = 0;
  for (std::uint64_t item = 0; item < 70'000; ++item) {
    ++counts.at(Random(3).below(counts.size(), 0, item));
    sum += Random(3).uniform(1, item);
  }
  for (const int count : counts) EXPECT_NEAR(count, 10'000, 400);
  EXPECT_NEAR(sum / 70'000, 0.5, 0.005);
}

TEST(Threads, RunEachItemOnceAndNeverShareAThreadNumber) {
  for (const std::size_t count : {1, 2, 5}) {
    std::vector<std::atomic<int>> visits(1003);
    std::vector<std::atomic<bool>> busy(count);
    Threads(count).for_ranges(visits.size(), 10, [&](Range range, std::size_t thread) {
      EXPECT_FALSE(busy.at(thread).exchange(true));
      for (std::size_t item = range.begin; item < range.end; ++item) ++visits[item];
      busy[thread] = false;
    });
    for (const auto& visit : visits) EXPECT_EQ(visit.load(), 1);
  }
}

TEST(Threads, PassOnTheErrorOfTheLowestIndex) {
  const auto fail_late_then_early = [](std::size_t index, std::size_t) {
    if (index == 3) std::this_thread::sleep_for(std::chrono::milliseconds(30));
    if (index >= 3) throw Error("task " + std::to_string(index) + " failed");
  };
  EXPECT_THAT([&] { Threads(4).for_each(100, fail_late_then_early); },
              fails_with<Error>("task 3 "));
  EXPECT_THROW(Threads(0), UsageError);
}

TEST(Machine, PeakMemoryCountsWhatWasWritten) {
  Buffer<char> buffer(machine::peak_memory_bytes() + (16 << 20));
  std::ranges::fill(buffer, 1);
  EXPECT_GE(machine::peak_memory_bytes(), buffer.size());
  EXPECT_LT(machine::peak_memory_bytes(), machine::memory_limit_bytes());
}
}  // namespace
}  // namespace whorl::test
