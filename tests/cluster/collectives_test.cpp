// Each rank can work out every rank's table, so it knows what a collective must leave it with.
#include "whorl/cluster/collectives.hpp"

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "support/failure.hpp"
#include "support/world.hpp"
#include "whorl/cluster/key_value_table.hpp"
#include "whorl/cluster/push_pull.hpp"
#include "whorl/precision/exact_sum.hpp"

namespace whorl::test {
namespace {
using Numbers = ArrayTable<std::int64_t>;

struct Case {
  PartitionId ids;
  std::size_t longest;
  unsigned one_in;  ///< A rank holds about one in this many ids.
  std::size_t piece_bytes;
};

class Collectives : public testing::TestWithParam<Case> {
 protected:
  void SetUp() override { cluster.set_piece_bytes(GetParam().piece_bytes); }
  void TearDown() override { cluster.set_piece_bytes(1 << 30); }

  /// Rank 2 holds nothing.
  static Numbers table_of(std::size_t rank, unsigned salt = 0) {
    std::mt19937 random(static_cast<unsigned>(rank) * 31 + salt);
    Numbers table;
    for (PartitionId id = 0; id < GetParam().ids && rank != 2; ++id) {
      if (random() % GetParam().one_in != 0) continue;
      for (auto& value : table.array(id * 7, GetParam().longest / (1 + id % 5)))
        value = static_cast<std::int64_t>(random() % 1000);
    }
    return table;
  }

  [[nodiscard]] Numbers::Partitions total() const {
    Numbers::Partitions sums;
    for (std::size_t other = 0; other < ranks; ++other) {
      for (const auto& [id, values] : table_of(other).take()) {
        sums[id].resize(values.size());
        std::ranges::transform(sums[id], values, sums[id].begin(), std::plus{});
      }
    }
    return sums;
  }

  // NOLINTBEGIN(readability-identifier-naming): tests read them as locals.
  Cluster& cluster = world();
  std::size_t rank = cluster.rank();
  std::size_t ranks = cluster.size();
  Numbers table = table_of(rank);
  // NOLINTEND(readability-identifier-naming)
};

INSTANTIATE_TEST_SUITE_P(Sizes, Collectives,
                         testing::Values(Case{0, 0, 1, 1 << 30}, Case{2, 3, 1, 1 << 30},
                                         Case{40, 4, 9, 1 << 30}, Case{12, 30, 2, 24},
                                         Case{6, 150'000, 1, 1 << 30}));

TEST_P(Collectives, BroadcastReplaces) {
  for (std::size_t root = 0; root < ranks; ++root) {
    table = table_of(rank);
    broadcast(cluster, table, root);
    EXPECT_TRUE(table.partitions() == table_of(root).partitions());
  }
}

TEST_P(Collectives, ReduceLeavesAllOnTheRoot) {
  for (std::size_t root = 0; root < ranks; ++root) {
    table = table_of(rank);
    reduce(cluster, table, root);
    EXPECT_TRUE(table.partitions() == (rank == root ? total() : Numbers::Partitions{}));
  }
}

TEST_P(Collectives, AllreduceCountsEachContributionOnce) {
  allreduce(cluster, table);
  EXPECT_TRUE(table.partitions() == total());
}

TEST_P(Collectives, AllgatherCombinesEqualIds) {
  allgather(cluster, table);
  EXPECT_TRUE(table.partitions() == total());
}

TEST_P(Collectives, RegroupLeavesEachIdOnItsOwner) {
  auto expected = total();
  std::erase_if(expected, [&](const auto& entry) { return entry.first % ranks != rank; });
  regroup(cluster, table);
  EXPECT_TRUE(table.partitions() == expected);

  regroup(cluster, table, [&](PartitionId) { return ranks - 1; });
  EXPECT_TRUE(table.partitions() == (rank == ranks - 1 ? total() : Numbers::Partitions{}));
}

TEST_P(Collectives, RotationComesHome) {
  for (std::size_t turn = 1; turn <= ranks; ++turn) {
    rotate(cluster, table);
    EXPECT_TRUE(table.partitions() == table_of((rank + ranks - turn) % ranks).partitions());
  }
  std::vector<std::size_t> mirrored;
  for (std::size_t other = ranks; other-- > 0;) mirrored.push_back(other);
  rotate(cluster, table, mirrored);
  EXPECT_TRUE(table.partitions() == table_of(ranks - 1 - rank).partitions());
}

TEST_P(Collectives, PushAddsToEveryHolderAndPlacesNewIds) {
  Numbers global = table_of(rank, 1);
  auto expected = global.partitions();
  std::set<PartitionId> held;
  for (std::size_t other = 0; other < ranks; ++other) {
    for (const PartitionId id : table_of(other, 1).ids()) held.insert(id);
  }
  Routes routes;
  for (int round = 0; round < 3; ++round) {
    for (const auto& [id, values] : total()) {
      if (!expected.contains(id) && (held.contains(id) || id % ranks != rank)) continue;
      expected[id].resize(values.size());
      std::ranges::transform(expected[id], values, expected[id].begin(), std::plus{});
    }
    push(cluster, table, global, routes);
    EXPECT_TRUE(global.partitions() == expected);
  }
}

TEST_P(Collectives, PullReplacesWhatIsListedAndFollowsNewIds) {
  Routes routes;
  for (const unsigned salt : {1, 1, 2}) {
    table = table_of(rank == 2 ? 0 : rank);
    auto expected = table.partitions();
    for (std::size_t other = ranks; other-- > 0;) {
      for (const auto& [id, values] : table_of(other, salt).take()) {
        if (expected.contains(id)) expected[id] = values;
      }
    }
    pull(cluster, table, table_of(rank, salt), routes);
    EXPECT_TRUE(table.partitions() == expected);
  }
}

TEST(Tables, CombineByMinimumAndMaximum) {
  const auto rank = static_cast<double>(world().rank());
  ArrayTable<double, Min> lowest;
  ArrayTable<double, Max> highest;
  lowest.add(0, {5 + rank});
  highest.add(world().rank() % 2, {-5 - rank});
  allreduce(world(), lowest);
  allreduce(world(), highest);
  EXPECT_EQ(lowest.array(0, 1)[0], 5);
  EXPECT_EQ(highest.array(0, 1)[0], -5);
}

TEST(Tables, ExactSumsLoseNothingBetweenRanks) {
  ArrayTable<ExactSum> table;
  const std::array terms{1e100, 1.0, -1e100, 0.25, 0.5};
  for (std::size_t index = world().rank(); index < terms.size(); index += world().size()) {
    table.array(3, 1)[0] += terms[index];
  }
  allreduce(world(), table);
  EXPECT_EQ(table.array(3, 1)[0].value(), 1.75);
}

TEST(Tables, KeysCombineAsTheyAreInsertedAndAsTheyTravel) {
  KeyValueTable<std::string, std::size_t> table;
  std::map<std::string, std::size_t> expected{{"", 3 * world().size()}};
  table.insert("", 1);
  table.insert("", 2);
  table.insert(std::to_string(world().rank()), 9);
  EXPECT_EQ(table.sorted().at(""), 3);
  for (std::size_t rank = 0; rank < world().size(); ++rank) expected[std::to_string(rank)] = 9;
  allreduce(world(), table);
  EXPECT_EQ(table.sorted(), expected);
}

TEST(Tables, UnequalLengthsFailOnEveryRank) {
  const auto uneven = [](auto collective) {
    return [=] {
      Numbers table;
      table.add(1, std::vector<std::int64_t>(world().is_root() ? 2 : 3));
      if (world().size() == 1) table.add(1, {1, 2, 3});
      collective(table);
    };
  };
  const auto fails = fails_with<Error>("can't combine arrays of");
  EXPECT_THAT(uneven([](Numbers& table) { allreduce(world(), table); }), fails);
  EXPECT_THAT(uneven([](Numbers& table) { reduce(world(), table); }), fails);
  EXPECT_THAT(uneven([](Numbers& table) { regroup(world(), table); }), fails);
}

TEST(Tables, BadDestinationsFailOnEveryRank) {
  Numbers table;
  if (world().is_root()) table.add(1, {1});
  EXPECT_THAT([&] { regroup(world(), table, [](PartitionId) { return 99; }); },
              fails_with<Error>("doesn't exist"));
  const std::vector<std::size_t> destinations(world().size(), 1);
  EXPECT_THAT([&] { rotate(world(), table, destinations); }, fails_with<Error>("every rank once"));
}

TEST(Cluster, TogetherThrowsTheLowestRanksErrorEverywhere) {
  const std::size_t first_to_fail = world().size() / 2;
  const auto work = [&] {
    if (world().rank() == first_to_fail) throw InputError("the first");
    if (world().rank() > first_to_fail) throw UsageError("a later one");
  };
  EXPECT_THAT([&] { world().together(work); }, fails_with<InputError>("the first"));
  const auto placement = world().place(world().rank() + 1);
  EXPECT_EQ(placement.first, world().rank() * (world().rank() + 1) / 2);
  EXPECT_EQ(placement.total, world().size() * (world().size() + 1) / 2);
}
}  // namespace
}  // namespace whorl::test
