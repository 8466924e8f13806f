// Partitions beyond the 2 GiB that one MPI call can count. Runs on two ranks, among the long tests.
#include <gtest/gtest.h>

#include "support/world.hpp"
#include "whorl/cluster/push_pull.hpp"

namespace whorl::test {
namespace {
using Numbers = ArrayTable<std::int64_t>;
constexpr std::int64_t length = (std::int64_t{1} << 28) + 1000;

Numbers counting_on(std::size_t rank) {
  Numbers table;
  if (world().rank() == rank) {
    const auto values = table.array(1, length);
    std::iota(values.begin(), values.end(), 0);
  }
  return table;
}

void expect_multiples(Numbers& table, std::int64_t factor, bool held_here = true) {
  ASSERT_EQ(table.partitions().size(), held_here ? 1 : 0);
  if (!held_here) return;
  std::int64_t index = 0;
  EXPECT_TRUE(std::ranges::all_of(table.array(1, length),
                                  [&](std::int64_t value) { return value == factor * index++; }));
}

TEST(LargeTables, BroadcastThenAllreduceThenReduce) {
  const auto ranks = static_cast<std::int64_t>(world().size());
  Numbers table = counting_on(0);
  broadcast(world(), table);
  expect_multiples(table, 1);
  allreduce(world(), table);
  expect_multiples(table, ranks);
  reduce(world(), table);
  expect_multiples(table, ranks * ranks, world().is_root());
}

TEST(LargeTables, RegroupThenRotateThenAllgather) {
  Numbers table = counting_on(0);
  regroup(world(), table);
  expect_multiples(table, 1, world().rank() == 1 % world().size());
  rotate(world(), table);
  expect_multiples(table, 1, world().rank() == 2 % world().size());
  allgather(world(), table);
  expect_multiples(table, 1);
}

TEST(LargeTables, PushThenPull) {
  Numbers local = counting_on(0);
  Numbers global = counting_on(world().size() - 1);
  Routes routes;
  push(world(), local, global, routes);
  pull(world(), local, global, routes);
  expect_multiples(local, 2, world().is_root());
}
}  // namespace
}  // namespace whorl::test
