#include "whorl/pipeline/pipeline.hpp"

#include <bit>

#include "pipeline/sample_graph.hpp"
#include "support/failure.hpp"

namespace whorl::test {
namespace {
using namespace pipeline;

TEST(Pipeline, EveryTopologyGivesWhatNestedLoopsGive) {
  check_every_topology([](Topology topology) { return Pipeline(sample_graph(), topology); },
                       900'000);
}

struct NoteRuns {
  using In = Number;
  static constexpr std::size_t gain = 1;
  void operator()(Number /*number*/, auto&& sizes) const { sizes(1); }
  void run(std::span<const Number> numbers, auto&& sizes) const { sizes(numbers.size()); }
};

TEST(Pipeline, OnlyTheLastRunIsShort) {
  Pipeline pipeline(node("sevens", Multiples{7}, node("runs", NoteRuns{}, Sink<Number>{})),
                    Topology::separate);
  std::vector<Number> expected(100, run_items);
  expected.push_back(5);
  EXPECT_EQ(std::get<0>(pipeline.run({0, 7 * (100 * run_items + 5)})), expected);
}

struct Boastful : Spread {
  static constexpr std::size_t gain = 2;
};

TEST(Pipeline, AGainThatIsExceededIsAnError) {
  Pipeline pipeline(node("spread", Boastful{}, Sink<Pair>{}, Sink<Number>{}));
  EXPECT_THAT([&] { pipeline.run({0, 10}); },
              fails_with<UsageError>("'spread' gave more than its gain of 2"));
}

TEST(Plan, ItKeepsTheQueuesThatPay) {
  constexpr Cuts best = 0b100100;
  Plan plan(sample_graph(), Topology::automatic, 1);
  for (std::size_t input = 0; input < 70; input += 5) {
    plan.run({input, input + 5}, [](Range, Cuts cuts) { return 1.0 + std::popcount(cuts ^ best); });
  }
  EXPECT_EQ(plan.cuts(), best);
}
}  // namespace
}  // namespace whorl::test
