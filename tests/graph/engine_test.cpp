#include "whorl/graph/engine.hpp"

#include "graph/oracle.hpp"
#include "support/failure.hpp"
#include "support/world.hpp"

namespace whorl::test {
namespace {
/// The lowest id that leads to each vertex.
struct Lowest {
  using Message = Id;
  using Combiner = Min;

  [[nodiscard]] Id send(Slot slot) const { return labels[slot]; }
  bool receive(Slot slot, Id label) {
    return label < std::exchange(labels[slot], std::min(label, labels[slot]));
  }

  Buffer<Id> labels;
};

graph::Work spread(const SampleGraph& sample, const graph::BuildOptions& options,
                   std::size_t threads = 2) {
  Context context(world(), {.threads = threads});
  const graph::Graph graph = sample.build(context, options);
  Lowest program{graph::detail::tabulate(
      context, graph.slots(), [&](std::size_t slot) { return graph.layout().ids[slot]; })};
  graph::Engine engine(context, graph, program);
  engine.activate_all();
  engine.run();
  EXPECT_EQ(joined(context, graph.in_id_order(context, std::move(program.labels))),
            Oracle(sample).components());
  return engine.work();
}

TEST(GraphEngine, PullsWhileMostAreActiveAndPushesThroughBinsAfterwards) {
  const SampleGraph sample(2, 60'001, 90'000, 1, false);
  const graph::Work work = spread(sample, {});
  EXPECT_GT(work.pulls, 0);
  EXPECT_LT(work.pulls, work.steps);
  EXPECT_GT(work.binned_updates, 0);
  EXPECT_EQ(work.frontiers.front(), sample.ids.size());
  EXPECT_EQ(work.frontiers,
            spread(sample, {.ways = graph::Ways::push, .hub_degree = 5}, 1).frontiers);
}

TEST(GraphEngine, AHubCostsMessagesByTheRankAndNotByTheEdge) {
  SampleGraph star(2, 5001, 0, 1, false);
  for (Id leaf = 1; leaf <= 5000; ++leaf) star.edges.push_back({0, leaf});
  star.weights.assign(5000, 1);
  const graph::Work mirrored = spread(star, {});
  EXPECT_EQ(mirrored.edge_messages, 0);
  EXPECT_LE(mirrored.hub_messages, 2 * (world().size() - 1) * mirrored.steps);
  EXPECT_EQ(spread(star, {.hub_degree = 0}).edge_messages > 5000, world().size() > 1);
}

TEST(Mail, EveryItemArrivesOnceThroughGroupsOfAnySize) {
  const Threads threads(2);
  const std::size_t ranks = world().size();
  struct Item {
    std::size_t sender, receiver, task;
  };
  for (std::size_t group_size = 1; group_size <= ranks; ++group_size) {
    Mail mail(world(), threads, group_size);
    const auto tasks_of = [](std::size_t rank) { return rank == 1 ? 0 : 100 + rank; };
    std::vector<std::atomic<int>> seen(ranks * 200);
    mail.deliver<Item>(
        tasks_of(world().rank()),
        [&](std::size_t task, Mail::Outbox<Item>& outbox) {
          for (std::size_t rank = 0; rank < ranks; ++rank)
            outbox.post(rank, {world().rank(), rank, task});
        },
        [&](std::span<const Item> items, std::size_t) {
          for (const Item& item : items) {
            EXPECT_EQ(item.receiver, world().rank());
            ++seen[item.sender * 200 + item.task];
          }
        });
    for (std::size_t at = 0; at < seen.size(); ++at)
      ASSERT_EQ(seen[at], at % 200 < tasks_of(at / 200) ? 1 : 0);
    const Traffic& traffic = mail.traffic();
    const bool is_direct = group_size == 1 || group_size == ranks;
    EXPECT_LE(traffic.peers, is_direct ? ranks - 1 : divide_up(ranks, group_size) + group_size - 2);
    EXPECT_EQ(traffic.relayed_bytes == 0, is_direct);
    EXPECT_EQ(traffic.overlapped_waves > 0, ranks > 1 && world().rank() != 1);
  }
}
}  // namespace
}  // namespace whorl::test
