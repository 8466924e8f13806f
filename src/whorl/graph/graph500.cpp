#include "whorl/graph/graph500.hpp"

#include <fmt/format.h>

#include <chrono>

#include "whorl/core/random.hpp"
#include "whorl/graph/engine.hpp"
#include "whorl/graph/listed.hpp"
#include "whorl/graph/on_gpu.hpp"
#include "whorl/graph/sweep.hpp"

namespace whorl::graph {
namespace {
/// A permutation of the numbers below 2^bits that needs no table.
class Shuffle {
 public:
  Shuffle(const Random& random, int bits) : mask_((1ULL << bits) - 1), shift_((bits + 1) / 2) {
    for (std::size_t round = 0; round < keys_.size(); ++round) keys_[round] = random.bits(0, round);
  }

  [[nodiscard]] Id operator()(std::uint64_t number) const {
    for (const std::uint64_t key : keys_) {
      number = (number * (key | 1) + (key >> 20)) & mask_;
      number ^= number >> shift_;
    }
    return static_cast<Id>(number);
  }

 private:
  std::array<std::uint64_t, 4> keys_{};
  std::uint64_t mask_;
  int shift_;
};

/// Tuples are drawn independently, so their order is as good as shuffled.
EdgeList kronecker(Context& context, const Graph500Options& options) {
  const Random random(options.seed);
  const Shuffle shuffle(random.fork(0), options.scale);
  const Range own = even_share(options.edge_factor << options.scale, context.cluster().rank(),
                               context.cluster().size());
  context.cluster().together([&] { detail::require_room(context.memory(), 12 * own.size()); });
  EdgeList list(context, false, own.size());
  context.threads().for_ranges(own.size(), 8192, [&](Range some, std::size_t thread) {
    context.report(
        {"generating", "edges", static_cast<double>(some.begin), static_cast<double>(own.size())});
    std::vector<Edge> edges;
    for (std::size_t tuple = own.begin + some.begin; tuple < own.begin + some.end; ++tuple) {
      std::uint64_t source = 0;
      std::uint64_t target = 0;
      std::uint64_t bits = 0;
      for (int level = 0; level < options.scale; ++level, bits >>= 16) {
        if (level % 4 == 0) bits = random.bits(level, tuple);
        const auto is_past = [&](double share) {
          return (bits & 0xffff) >= static_cast<std::uint64_t>(share * 131072 + 1) / 2 ? 1U : 0U;
        };
        source = 2 * source + is_past(0.76);
        target = 2 * target + (is_past(0.57) ^ is_past(0.76) ^ is_past(0.95));
      }
      edges.push_back({shuffle(source), shuffle(target)});
    }
    list.add(edges, {}, thread);
  });
  return list;
}

std::vector<Id> choose_roots(Context& context, const Graph& graph, const Graph500Options& options) {
  const Buffer<std::int64_t> degrees = out_degrees(context, graph);
  const Shuffle shuffle(Random(options.seed).fork(1), options.scale);
  std::vector<Id> roots;
  for (std::uint64_t next = 0; next >> options.scale == 0 && roots.size() < options.roots; ++next) {
    const std::optional<Slot> slot = graph.slot_of(shuffle(next));
    if (context.cluster().allreduce(slot ? degrees[*slot] : 0, Max{}) > 0)
      roots.push_back(shuffle(next));
  }
  return roots;
}

struct AnyParent {
  using Message = Id;
  using Combiner = Min;
  static constexpr Receiving receiving = Receiving::first;

  [[nodiscard]] bool listens(Slot slot) const { return parents[slot] < 0; }
  [[nodiscard]] Id send(Slot slot) const { return ids[slot]; }
  [[nodiscard]] bool receive(Slot slot, Id parent) const {
    parents[slot] = parent;
    return true;
  }

  const Id* ids;
  Id* parents;
};

constexpr std::int32_t unreached = Min::identity<std::int32_t>;

/// Goes down the tree along real edges.
struct Descent {
  using Message = Id;
  using Combiner = Min;
  static constexpr Receiving receiving = Receiving::piecewise;

  [[nodiscard]] bool listens(Slot slot) const { return depths[slot] == unreached; }
  [[nodiscard]] Id send(Slot slot) const { return ids[slot]; }
  [[nodiscard]] bool wants(Slot slot, Id sender) const { return parents[slot] == sender; }
  [[nodiscard]] bool receive(Slot slot, Id sender) const {
    if (wants(slot, sender)) depths[slot] = depth;
    return wants(slot, sender);
  }

  const Id* ids;
  const Id* parents;
  std::int32_t* depths;
  std::int32_t depth = 1;
};

struct OwnDepth {
  [[nodiscard]] std::int32_t send(Slot slot) const { return depths[slot]; }
  const std::int32_t* depths;
};

class Stopwatch {
 public:
  explicit Stopwatch(Cluster& cluster) : cluster_(cluster) { std::ignore = lap(); }

  /// Of the slowest rank.
  [[nodiscard]] double lap() {
    const std::chrono::duration<double> own = std::chrono::steady_clock::now() - start_;
    const double seconds = cluster_.allreduce(own.count(), Max{});
    start_ = std::chrono::steady_clock::now();
    return seconds;
  }

 private:
  Cluster& cluster_;
  std::chrono::steady_clock::time_point start_;
};
}  // namespace

void detail::validate_search(Context& context, const Graph& graph, Id root,
                             const Buffer<Id>& parents) {
  Buffer<std::int32_t> depths = filled(context, graph.slots(), unreached);
  Descent descent{graph.layout().ids.data(), parents.data(), depths.data()};
  Engine engine(context, graph, descent);
  if (const auto slot = graph.slot_of(root); slot && parents[*slot] == root) {
    depths[*slot] = 0;
    engine.activate(*slot);
  }
  while (engine.step()) ++descent.depth;

  const std::array<const char*, 4> faults{nullptr, "an edge skips a level",
                                          "its tree doesn't span the component",
                                          "its parents are no tree of real edges"};
  std::atomic<int> fault = 0;
  Sweep<std::int32_t, Min>(context, graph)
      .run(OwnDepth{depths.data()}, [&](Slot slot, std::span<const std::int32_t> all, std::size_t) {
        for (const std::int32_t nearest : all) {
          if (depths[slot] != unreached) {
            if (nearest < depths[slot] - 1) fault = 1;
          } else if (parents[slot] >= 0 || graph.id_of(slot) == root) {
            fault = 3;
          } else if (nearest != unreached) {
            fault = 2;
          }
          ++slot;
        }
      });
  if (const char* cause = faults.at(context.cluster().allreduce(fault.load(), Max{})))
    throw Error(fmt::format("the search from {} is not valid: {}", root, cause));
}

Graph500Result graph500(Context& context, const Graph500Options& options) {
  if (options.scale < 1 || options.scale > 42) throw UsageError("the scale must be from 1 to 42");
  if (options.edge_factor < 1 || options.edge_factor > 1024)
    throw UsageError("the edge factor must be from 1 to 1024");
  detail::refuse_gpu(context, "graph500");
  Stopwatch stopwatch(context.cluster());
  EdgeList tuples = kronecker(context, options);
  const double generation_seconds = stopwatch.lap();
  Buffer<std::size_t> ends;
  Graph500Result result{
      detail::build_and_count(context, std::move(tuples),
                              {false, Ways::all, options.hub_degree, options.group_size}, ends),
      generation_seconds, stopwatch.lap()};
  const Graph& graph = result.graph;
  result.roots = choose_roots(context, graph, options);
  double seconds_per_edge = 0;
  for (const Id root : result.roots) {
    std::ignore = stopwatch.lap();
    Buffer<Id> parents = detail::filled<Id>(context, graph.slots(), -1);
    AnyParent program{graph.layout().ids.data(), parents.data()};
    Engine engine(context, graph, program);
    if (const std::optional<Slot> slot = graph.slot_of(root)) {
      parents[*slot] = root;
      engine.activate(*slot);
    }
    engine.run();
    result.seconds.push_back(stopwatch.lap());
    result.work = engine.work();
    detail::validate_search(context, graph, root, parents);
    std::int64_t reached_ends = 0;
    for (const Slot slot : graph.layout().order)
      reached_ends += parents[slot] < 0 ? 0 : static_cast<std::int64_t>(ends[slot]);
    result.edges.push_back(context.cluster().allreduce(reached_ends, Sum{}) / 2);
    result.teps.push_back(static_cast<double>(result.edges.back()) / result.seconds.back());
    seconds_per_edge += 1 / result.teps.back();
  }
  if (!result.roots.empty())
    result.harmonic_mean_teps = static_cast<double>(result.roots.size()) / seconds_per_edge;
  return result;
}
}  // namespace whorl::graph
