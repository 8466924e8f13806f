#include <cmath>
#include <queue>

#include "whorl/graph/algorithms.hpp"
#include "whorl/graph/engine.hpp"
#include "whorl/graph/on_gpu.hpp"

namespace whorl::graph {
namespace {
constexpr double unreached = std::numeric_limits<double>::infinity();
using Bucket = std::uint64_t;
constexpr Bucket no_bucket = UINT64_MAX;

/// Wide enough that the vertex at the end of a typical edge has a few lighter edges.
double bucket_width(Context& context, const detail::Layout& layout) {
  constexpr std::size_t samples = 1024;
  std::vector<double> weights;
  double degrees = 0;
  const auto sample = [&](const auto& table) {
    const std::size_t edges = table.weights.size();
    for (std::size_t edge = 0; edge < edges; edge += divide_up(edges, samples)) {
      if (table.weights[edge] == 0 || table.weights[edge] == unreached) continue;
      weights.push_back(table.weights[edge]);
      const auto end = std::ranges::upper_bound(table.offsets, edge);
      degrees += static_cast<double>(*end - *(end - 1));
    }
  };
  sample(layout.out);
  sample(layout.far_out);
  double width = std::numeric_limits<double>::min();
  if (!weights.empty()) {
    std::ranges::sort(weights);
    const double degree = degrees / static_cast<double>(weights.size());
    width = std::max(width, weights[weights.size() / 4] * (16 / degree));
  }
  return std::min(context.cluster().allreduce(width, Max{}), std::numeric_limits<double>::max());
}

/// The vertices that one thread has put off, by bucket.
class alignas(64) Agenda {
 public:
  void file(Slot slot, Bucket bucket, Bucket current) {
    if (bucket - current >= window) {
      later_.emplace(bucket, slot);
      return;
    }
    soon_[bucket % window].push_back(slot);
    ++filed_soon_;
  }

  [[nodiscard]] Bucket first_after(Bucket current) const {
    const Bucket later = later_.empty() ? no_bucket : later_.top().first;
    if (filed_soon_ == 0) return later;
    while (soon_[++current % window].empty()) {
    }
    return std::min(current, later);
  }

  [[nodiscard]] std::size_t size_of(Bucket bucket) const { return soon_[bucket % window].size(); }

  template <class Take>
  void take_out(Bucket bucket, const Take& take) {
    std::vector<Slot>& slots = soon_[bucket % window];
    for (const Slot slot : slots) take(slot);
    filed_soon_ -= slots.size();
    slots.clear();
    for (; !later_.empty() && later_.top().first == bucket; later_.pop()) take(later_.top().second);
  }

 private:
  static constexpr std::size_t window = 1024;
  using Entry = std::pair<Bucket, Slot>;

  std::vector<std::vector<Slot>> soon_{window};
  std::size_t filed_soon_ = 0;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> later_;
};

/// Delta-stepping: only vertices in the current bucket of distances are active.
struct Distances {
  using Message = double;
  using Combiner = Min;
  static constexpr Receiving receiving = Receiving::piecewise;

  /// After 2^14 buckets of one width they widen with the distance, so no range of weights makes
  /// too many.
  [[nodiscard]] Bucket bucket_of(double distance) const {
    return std::bit_cast<Bucket>(distance * per_width + 0x1p14) >> (52 - 14);
  }

  [[nodiscard]] double send(Slot slot, double weight) const { return distances[slot] + weight; }
  [[nodiscard]] bool wants(Slot slot, double distance) const { return distance < distances[slot]; }
  bool receive(Slot slot, double distance, std::size_t thread) {
    if (!wants(slot, distance)) return false;
    const double before = std::exchange(distances[slot], distance);
    const Bucket bucket = bucket_of(distance);
    if (bucket == current) return true;
    if (bucket != bucket_of(before) || before == unreached)
      agendas[thread].file(slot, bucket, current);
    return false;
  }

  double* distances;
  double per_width;
  std::vector<Agenda> agendas;
  Bucket current = bucket_of(0);
};

/// Collective. Returns false if there is none.
bool start_next_bucket(Context& context, Distances& program, Engine<Distances>& engine) {
  Bucket next = no_bucket;
  for (const Agenda& agenda : program.agendas)
    next = std::min(next, agenda.first_after(program.current));
  program.current = next = context.cluster().allreduce(next, Min{});
  if (next == no_bucket) return false;
  const std::size_t lanes = program.agendas.size();
  const std::size_t grain = program.agendas.front().size_of(next) < 4096 ? lanes : 1;
  context.threads().for_ranges(lanes, grain, [&](Range some, std::size_t thread) {
    for (std::size_t lane = some.begin; lane < some.end; ++lane) {
      program.agendas[lane].take_out(next, [&](Slot slot) {
        if (program.bucket_of(program.distances[slot]) == next) engine.activate(slot, thread);
      });
    }
  });
  return true;
}
}  // namespace

Result<double> sssp(Context& context, const Graph& graph, Id source) {
  if (!graph.layout().is_weighted) {
    Search search = bfs(context, graph, source);
    return {detail::tabulate(context, search.depths.size(),
                             [&](std::size_t at) {
                               return search.depths[at] < 0 ? unreached : search.depths[at];
                             }),
            std::move(search.work)};
  }
  const std::optional<Slot> start = detail::require_vertex(context, graph, source, "source");
  const double width = bucket_width(context, graph.layout());
  Result<double> result;
  if (Gpu* const gpu = detail::gpu_for(context)) {
    result.values = detail::distances_on_gpu(*gpu, graph, start.value_or(0), width, result.work);
  } else {
    result.values = detail::filled(context, graph.slots(), unreached);
    Distances program{result.values.data(), 1 / width,
                      std::vector<Agenda>(context.threads().count())};
    Engine engine(context, graph, program);
    if (start) {
      result.values[*start] = 0;
      engine.activate(*start);
    }
    do {
      engine.run();
    } while (start_next_bucket(context, program, engine));
    result.work = engine.work();
  }
  result.values = graph.in_id_order(context, std::move(result.values));
  return result;
}
}  // namespace whorl::graph
