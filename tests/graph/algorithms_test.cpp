#include "graph/oracle.hpp"
#include "support/failure.hpp"
#include "support/world.hpp"
#include "whorl/graph/graph500.hpp"

namespace whorl::test {
namespace {
void expect_true_ranks(Context& context, const graph::Graph& graph, const SampleGraph& sample,
                       const Oracle& oracle) {
  Cluster alone;
  Context lone(alone, {.threads = 1});
  const graph::Graph whole = sample.build(lone);
  const std::map<Id, double> starts{{sample.source(), 3}, {sample.ids.back(), 1e-30}};
  for (const graph::PageRankOptions& options : std::vector<graph::PageRankOptions>{
           {0.85, 6, 0}, {0.85, 6, 0, true}, {0.5, 6, 0, true, starts}, {1, 6, 0}}) {
    const std::vector<double> ranks =
        joined(context, graph::pagerank(context, graph, options).ranks);
    EXPECT_EQ(ranks, joined(lone, graph::pagerank(lone, whole, options).ranks));
    const std::vector<long double> expected = oracle.ranks(options);
    for (std::size_t at = 0; at < ranks.size(); ++at)
      ASSERT_LE(std::abs(ranks[at] - expected[at]), 1e-9 * expected[at]) << options.damping;
  }
}

void expect_the_definitions(const SampleGraph& sample, std::size_t threads,
                            const graph::BuildOptions& options) {
  Context context(world(), {.threads = threads});
  const graph::Graph graph = sample.build(context, options);
  const Oracle oracle(sample);
  ASSERT_EQ(joined(context, graph.vertices(context)), oracle.ids);
  EXPECT_EQ(graph.edge_count() + graph.dropped().loops + graph.dropped().repeats,
            sample.edges.size());
  const graph::Search search = graph::bfs(context, graph, sample.source(), true);
  EXPECT_EQ(std::pair(joined(context, search.depths), joined(context, search.parents)),
            oracle.search(sample.source()));
  EXPECT_EQ(joined(context, graph::sssp(context, graph, sample.source()).values),
            oracle.distances(sample.source(), true));
  EXPECT_EQ(joined(context, graph::wcc(context, graph).values), oracle.components());
  EXPECT_EQ(joined(context, graph::cdlp(context, graph, 7).values), oracle.communities(7));
  EXPECT_EQ(joined(context, graph::lcc(context, graph).values), oracle.coefficients());
  EXPECT_EQ(joined(context, graph::kcore(context, graph).values), oracle.cores());
  expect_true_ranks(context, graph, sample, oracle);
}

TEST(Graph, SmallGraphsFollowTheDefinitions) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const Random random(seed);
    const std::size_t count = 1 + random.below(seed < 12 ? 5 : 200, 9, 0);
    const SampleGraph sample(seed, count, random.below(count * (seed % 7 == 0 ? 20 : 3), 9, 1),
                             static_cast<double>(1 + seed % 5), seed % 2 == 0);
    const std::optional<std::size_t> hub_degrees[] = {std::nullopt, 0, 1, 6};
    expect_the_definitions(sample, 1 + seed % 2,
                           {.hub_degree = hub_degrees[random.below(4, 9, 2)],
                            .group_size = 1 + random.below(3, 9, 3)});
  }
}

TEST(Graph, GraphsThatKeepThreadsBusyDoToo) {
  expect_the_definitions({3, 6000, 70'000, 3, true}, 3, {.group_size = 2});
  expect_the_definitions({1, 40'001, 45'000, 1, false}, 2, {});
}

TEST(Graph, ALongPathWithWeightsOfEverySizeHasExactDistances) {
  SampleGraph sample(2, 3001, 0, 1, true);
  for (Id at = 0; at < 3000; ++at) {
    sample.edges.push_back({at, at + 1});
    sample.weights.push_back(at == 2990 ? INFINITY
                                        : std::pow(1.5, static_cast<double>(at % 2000) - 1000));
  }
  Context context(world());
  EXPECT_EQ(joined(context, graph::sssp(context, sample.build(context), 0).values),
            Oracle(sample).distances(0, true));
}

TEST(Graph, RanksTooSmallForWholeNumbersKeepNineDigits) {
  // Nearly all rank drains into one pair, and what is left passes through one vertex.
  SampleGraph sample(2, 3001, 0, 1, true);
  sample.edges = {{0, 1}, {1, 0}, {2, 0}};
  for (Id at = 3; at <= 3000; ++at) sample.edges.push_back({at, 2});
  sample.weights.assign(sample.edges.size(), 1);
  const graph::PageRankOptions options{0.999999, 4, 0};
  Context context(world());
  const auto ranks =
      joined(context, graph::pagerank(context, sample.build(context), options).ranks);
  const auto expected = static_cast<double>(Oracle(sample).ranks(options)[2]);
  EXPECT_NEAR(ranks[2], expected, 1e-13 * expected);
}

TEST(Graph, BadInputIsRefused) {
  Context context(world());
  const SampleGraph sample(1, 10, 30, 1, true);
  const graph::Graph graph = sample.build(context, {.ways = graph::Ways::push});
  EXPECT_THAT([&] { std::ignore = graph::bfs(context, graph, 99); },
              fails_with<InputError>("source 99"));
  EXPECT_THAT([&] { std::ignore = graph::wcc(context, graph); },
              fails_with<UsageError>("Ways::all"));
  graph::EdgeList list(context, true);
  EXPECT_THAT(([&] { list.add(std::array{graph::Edge{1, -2}}, std::array{1.0}); }),
              fails_with<InputError>("negative"));
  EXPECT_THAT(([&] { list.add(std::array{graph::Edge{1, 2}}, std::array<double, 1>{NAN}); }),
              fails_with<InputError>("not a number"));
}

TEST(Graph500, TheGraphAndItsRootsDependOnTheSeedAlone) {
  Cluster alone;
  Context lone(alone, {.threads = 1});
  Context context(world(), {.threads = 2});
  const auto expected = graph::graph500(lone, {.scale = 9});
  const auto result = graph::graph500(context, {.scale = 9});
  EXPECT_EQ(std::set(result.roots.begin(), result.roots.end()).size(), 64);
  EXPECT_EQ(std::tie(result.roots, result.edges), std::tie(expected.roots, expected.edges));
  EXPECT_NEAR(static_cast<double>(std::ranges::max(result.edges)), 16 << 9, 8);
  // A tuple is a loop if every level draws one of the two quarters on the diagonal.
  EXPECT_NEAR(static_cast<double>(result.graph.dropped().loops), (16 << 9) * std::pow(0.62, 9), 35);
  EXPECT_NE(graph::graph500(lone, {.scale = 9, .seed = 1}).roots, expected.roots);
}

TEST(Graph500, ValidationFindsEachKindOfFault) {
  SampleGraph sample(2, 6, 0, 1, false);
  sample.edges = {{0, 1}, {1, 2}, {2, 3}, {3, 0}, {4, 5}};
  sample.weights.assign(5, 1);
  Context context(world());
  for (const std::size_t hub_degree : {0, 2}) {
    const graph::Graph graph = sample.build(context, {.hub_degree = hub_degree});
    const auto check = [&](const std::vector<Id>& parents) {
      return [&, parents] {
        const auto by_slot = graph::detail::tabulate(context, graph.slots(), [&](std::size_t slot) {
          return parents[graph.layout().ids[slot]];
        });
        graph::detail::validate_search(context, graph, 0, by_slot);
      };
    };
    EXPECT_NO_THROW(check({0, 0, 3, 0, -1, -1})());
    EXPECT_THAT(check({0, 0, 1, 2, -1, -1}), fails_with<Error>("skips a level"));
    EXPECT_THAT(check({0, 0, -1, 0, -1, -1}), fails_with<Error>("span"));
    EXPECT_THAT(check({0, 0, 0, 0, -1, -1}), fails_with<Error>("real edges"));
    EXPECT_THAT(check({0, 0, 1, 0, 5, 4}), fails_with<Error>("no tree"));
  }
}
}  // namespace
}  // namespace whorl::test
