#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "support/failure.hpp"
#include "support/world.hpp"
#include "whorl/core/random.hpp"
#include "whorl/precision/exact_sum.hpp"
#include "whorl/runtime/map_reduce.hpp"

namespace whorl::test {
namespace {
TEST(Blocks, SharesHaveTheSameEdgesOnAnyRanks) {
  const auto blocks = Blocks::share(world(), 25, 10);
  std::vector<Range> mine;
  for (std::size_t index = 0; index < blocks.size(); ++index) mine.push_back(blocks[index].items);
  EXPECT_THAT(world().concatenate(mine),
              testing::ElementsAre(Range{0, 10}, Range{10, 20}, Range{20, 25}));
}

TEST(MapBlocks, CombinesMorePartitionsThanAThreadKeeps) {
  for (const std::size_t threads : {1, 2, 5}) {
    Context context(world(), {.threads = threads});
    auto table = map_blocks<ArrayTable<int>>(
        context, Blocks({0, 9000}, 50), [](const Block& block, ArrayTable<int>& result) {
          for (auto item = block.items.begin; item < block.items.end; ++item) {
            ++result.array(item % 3000, 1)[0];
          }
        });
    EXPECT_THAT(table.partitions(), testing::SizeIs(3000));
    EXPECT_THAT(table.partitions(), testing::Each(testing::Pair(testing::_, std::vector{3})));
  }
}

/// Moves the model half way to the mean of some numbers, which it adds plainly within a block.
struct ApproachMean {
  using Model = double;
  using Result = ArrayTable<ExactSum>;
  static constexpr std::size_t items = 1000;

  Cluster& cluster;
  std::size_t first_bad_item = items;

  [[nodiscard]] Blocks blocks() const { return Blocks::share(cluster, items, 64); }
  void map(double model, const Block& block, Result& result) const {
    double gaps = 0;
    for (auto item = block.items.begin; item < block.items.end; ++item) {
      if (item >= first_bad_item) throw InputError("item " + std::to_string(item) + " is bad");
      gaps += Random(0).uniform(0, item) - model;
    }
    result.array(0, 1)[0] += gaps;
  }
  Verdict collect(Result result, double& model) const {
    allreduce(cluster, result);
    const double step = result.array(0, 1)[0].value() / items / 2;
    model += step;
    return std::abs(step) < 1e-6 ? Verdict::stop : Verdict::go_on;
  }
};

std::pair<double, Outcome> approach_mean(Cluster& cluster, std::size_t threads, std::size_t most) {
  Context context(cluster, {.threads = threads});
  ApproachMean job{cluster};
  double model = 0;
  const Outcome outcome = iterate(context, job, model, {most});
  return {model, outcome};
}

TEST(Iterate, StopsWhenToldAndGivesTheSameBitsAtAnyScale) {
  Cluster alone;
  const auto [expected, outcome] = approach_mean(alone, 1, 100);
  EXPECT_NEAR(expected, 0.5, 0.03);
  EXPECT_EQ(outcome.iterations, 19);
  EXPECT_TRUE(outcome.converged);
  for (const std::size_t threads : {1, 2, 5}) {
    EXPECT_EQ(approach_mean(world(), threads, 100).first, expected);
  }
  const Outcome cut_short = approach_mean(world(), 1, 3).second;
  EXPECT_EQ(cut_short.iterations, 3);
  EXPECT_FALSE(cut_short.converged);
}

TEST(Iterate, EveryRankThrowsTheEarliestStepsError) {
  Context context(world(), {.threads = 3});
  ApproachMean job{world(), 700};
  double model = 0;
  EXPECT_THAT([&] { iterate(context, job, model, {5}); }, fails_with<InputError>("item 700 "));
}

TEST(Checkpoint, LoopsInARowGoOnWhereTheyWereStopped) {
  std::string folder = testing::TempDir() + "whorl-checkpoint-" + std::to_string(getpid());
  world().broadcast(folder);
  int steps = 0;
  const auto run_until = [&](int stop) {
    steps = 0;
    Context context(world(), {.checkpoint = {folder},
                              .wants_stop = [&] { return steps == stop && world().is_root(); }});
    std::vector<int> totals;
    for (const int factor : {2, 3}) {
      int& model = totals.emplace_back(totals.empty() ? 1 : totals.back());
      repeat(context, model, {4}, [&](int& value, const Progress&) {
        value *= factor;
        ++steps;
        return Verdict::go_on;
      });
    }
    return totals;
  };
  EXPECT_THROW(run_until(3), Interrupted);
  EXPECT_THROW(run_until(2), Interrupted);
  EXPECT_THAT(run_until(-1), testing::ElementsAre(16, 16 * 81));
  EXPECT_EQ(steps, 3);
  world().barrier();
  if (world().is_root()) std::filesystem::remove_all(folder);
}

/// Labels each vertex of three interleaved paths (v to v + 3) with the lowest vertex of its path.
struct Components {
  using Model = std::vector<std::size_t>;
  using Pairs = KeyValueTable<std::size_t, std::size_t, Min>;
  static constexpr std::size_t vertices = 30;

  std::atomic<int>& loads;

  [[nodiscard]] std::vector<Range> load(const Block& block) const {
    ++loads;
    std::vector<Range> edges;
    for (auto from = block.items.begin; from < block.items.end; ++from)
      edges.push_back({from, from + 3});
    return edges;
  }
  static void map(const Model& labels, const std::vector<Range>& edges, Pairs& offers) {
    for (const auto& [from, to] : edges) {
      offers.insert(from, labels[to]);
      offers.insert(to, labels[from]);
    }
  }
  static std::size_t reduce(const Model& labels, std::size_t vertex, std::size_t offer) {
    return std::min(labels[vertex], offer);
  }
  static Model merge(Model labels, const std::map<std::size_t, std::size_t>& outputs) {
    for (const auto& [vertex, label] : outputs) labels[vertex] = label;
    return labels;
  }
  static bool done(const Model& before, const Model& after) { return before == after; }
};

TEST(MapReduce, IteratesFromTheRootsModelAndLoadsEachBlockOnce) {
  Context context(world(), {.threads = 2});
  std::atomic<int> loads = 0;
  Components::Model labels(world().is_root() ? Components::vertices : 0);
  std::iota(labels.begin(), labels.end(), 0);
  const Outcome outcome =
      map_reduce(context, Components{loads}, Blocks::share(world(), Components::vertices - 3, 7),
                 labels, {99});
  ASSERT_EQ(labels.size(), Components::vertices);
  for (std::size_t vertex = 0; vertex < labels.size(); ++vertex)
    EXPECT_EQ(labels[vertex], vertex % 3);
  EXPECT_EQ(outcome.iterations, 10);
  EXPECT_EQ(world().allreduce(loads.load(), Sum{}), 4);
}
}  // namespace
}  // namespace whorl::test
