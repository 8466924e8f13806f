// The CPU is the oracle.
#include "gpu/on_gpu.hpp"
#include "graph/samples.hpp"
#include "support/failure.hpp"

namespace whorl::test {
namespace {
using GpuGraph = OnGpu;

auto results_of(Context& context, const graph::Graph& graph, Id source) {
  return std::tuple(joined(context, graph::bfs(context, graph, source).depths),
                    joined(context, graph::sssp(context, graph, source).values),
                    joined(context, graph::wcc(context, graph).values),
                    joined(context, graph::pagerank(context, graph, {0.85, 3, 0}).ranks),
                    joined(context, graph::pagerank(context, graph, {0.85, 3, 0, true}).ranks),
                    graph::pagerank(context, graph, {0.5, 3, 0, true, {{source, 1}}}).changes);
}

TEST_F(GpuGraph, ResultsAreTheCpus) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const SampleGraph sample(seed, seed == 7 ? 1 : 1501, seed < 4 ? 12'000 : 1600, seed < 4 ? 5 : 1,
                             seed % 2 == 0);
    Context context = open();
    Context on_cpu(context.cluster());
    const graph::Graph graph = sample.build(on_cpu);
    EXPECT_EQ(results_of(context, graph, sample.source()),
              results_of(on_cpu, graph, sample.source()))
        << seed;
    EXPECT_GT(context.gpu()->uploaded_bytes(), 4 * graph.edge_count());
    EXPECT_EQ(context.gpu()->free_bytes(), context.gpu()->budget_bytes());
  }
}

TEST_F(GpuGraph, WhatItCannotDoIsRefused) {
  Context context = open(1 << 14);
  const graph::Graph graph = SampleGraph(1, 3001, 9000, 1, true).build(context);
  EXPECT_THAT([&] { std::ignore = graph::lcc(context, graph); },
              fails_with<UsageError>("no GPU path"));
  EXPECT_THAT([&] { std::ignore = graph::wcc(context, graph); }, fails_with<Error>("GPU"));
}
}  // namespace
}  // namespace whorl::test
