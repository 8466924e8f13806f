#include "whorl/graph/algorithms.hpp"
#include "whorl/graph/engine.hpp"
#include "whorl/graph/on_gpu.hpp"

namespace whorl::graph {
namespace {
/// A vertex leaves when its degree falls to the level, which is then its core number.
struct Peeling {
  using Message = std::uint32_t;
  using Combiner = Sum;
  static constexpr Receiving receiving = Receiving::piecewise;

  [[nodiscard]] bool listens(Slot slot) const { return degrees[slot] > level; }
  [[nodiscard]] static Message send(Slot) { return 1; }
  [[nodiscard]] bool receive(Slot slot, Message leavers) const {
    degrees[slot] = std::max(level, degrees[slot] - leavers);
    return degrees[slot] == level;
  }

  std::int64_t* degrees;
  std::int64_t level = -1;
};
}  // namespace

Result<std::int64_t> kcore(Context& context, const Graph& graph) {
  detail::refuse_gpu(context, "kcore");
  const Graph undirected = as_undirected(context, graph);
  Buffer<std::int64_t> degrees = out_degrees(context, undirected);
  Peeling program{degrees.data()};
  Engine engine(context, undirected, program);

  // The vertices that are left, in runs that each shrink by themselves.
  constexpr std::size_t run = std::size_t{1} << 14;
  Buffer<Slot> left = detail::tabulate(context, graph.slots(),
                                       [](std::size_t slot) { return static_cast<Slot>(slot); });
  std::vector<std::span<Slot>> runs;
  for (std::size_t first = 0; first < left.size(); first += run)
    runs.emplace_back(&left[first], std::min(run, left.size() - first));
  constexpr std::int64_t none = Min::identity<std::int64_t>;
  std::vector<std::int64_t> lowest(runs.size() + 1, none);
  while (true) {
    context.threads().for_each(runs.size(), [&](std::size_t index, std::size_t) {
      std::size_t kept = 0;
      std::int64_t least = none;
      for (const Slot slot : runs[index]) {
        const bool stays = program.listens(slot);
        runs[index][kept] = slot;
        kept += stays ? 1 : 0;
        least = std::min(least, stays ? degrees[slot] : none);
      }
      runs[index] = runs[index].first(kept);
      lowest[index] = least;
    });
    program.level = context.cluster().allreduce(std::ranges::min(lowest), Min{});
    if (program.level == none) break;
    context.threads().for_each(runs.size(), [&](std::size_t index, std::size_t thread) {
      if (lowest[index] != program.level) return;
      for (const Slot slot : runs[index]) {
        if (degrees[slot] == program.level) engine.activate(slot, thread);
      }
    });
    engine.run();
  }
  return {graph.in_id_order(context, std::move(degrees)), engine.work()};
}
}  // namespace whorl::graph
