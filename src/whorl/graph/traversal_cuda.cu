#include <array>
#include <bit>
#include <cstring>

#include "whorl/graph/forest.hpp"
#include "whorl/graph/on_gpu.hpp"
#include "whorl/graph/resident.cuh"

namespace whorl::graph::detail {
namespace on_gpu {
struct Counts {
  unsigned long long thin;
  unsigned long long pieces;
  unsigned long long thick;
  unsigned long long edges;
};

/// Where kernels list the vertices of the next step, each once.
struct Listing {
  WHORL_DEVICE void add(Slot slot) const {
    const std::size_t degree = edges.degree(slot);
    atomic(counts->edges).fetch_add(degree, relaxed);
    if (degree <= thin_edges) {
      thin[atomic(counts->thin).fetch_add(1, relaxed)] = slot;
      return;
    }
    atomic(counts->thick).fetch_add(1, relaxed);
    const std::size_t count = divide_up(degree, piece_edges);
    Piece* const own = pieces + atomic(counts->pieces).fetch_add(count, relaxed);
    for (std::uint32_t number = 0; number < count; ++number) own[number] = {slot, number};
  }

  Edges edges;
  Slot* thin;
  Piece* pieces;
  Counts* counts;
};

template <class Visit>
struct Expand {
  WHORL_DEVICE void operator()(std::size_t index) const {
    if (index < piece_lanes) {
      const Piece piece = listing.pieces[index / simt::warp_lanes];
      piece.for_edges(listing.edges, index % simt::warp_lanes,
                      [&](std::size_t edge) { visit(piece.row, edge); });
      return;
    }
    const Slot row = listing.thin[index - piece_lanes];
    for (std::size_t edge = listing.edges.offsets[row]; edge < listing.edges.offsets[row + 1];
         ++edge)
      visit(row, edge);
  }

  Listing listing;
  std::size_t piece_lanes;
  Visit visit;
};

/// The active vertices, and the next ones.
class Frontiers {
 public:
  Frontiers(Gpu& gpu, const Graph& graph, Edges edges) : gpu_(gpu), edges_(edges), counts_(gpu, 1) {
    for (Lists* lists : {&active_, &next_})
      *lists = {{gpu, graph.slots()}, {gpu, graph.layout().out.targets.size() / thin_edges + 1}};
    gpu.clear(counts_.data(), sizeof(Counts));
  }

  [[nodiscard]] Listing next() const { return listing(next_); }
  [[nodiscard]] std::size_t edges() const { return size_.edges; }

  /// Makes the next ones active. Returns whether there are any.
  bool turn(Work& work) {
    std::swap(active_, next_);
    size_ = to_host(gpu_, counts_).front();
    gpu_.clear(counts_.data(), sizeof(Counts));
    if (size_.thin + size_.thick == 0) return false;
    if (++work.steps <= std::size_t{1} << 20) work.frontiers.push_back(size_.thin + size_.thick);
    return true;
  }

  /// Starts visit(source, edge) for the edges of the active ones.
  template <class Visit>
  void expand(const Visit& visit) const {
    const std::size_t lanes = size_.pieces * simt::warp_lanes;
    simt::launch_each(gpu_, lanes + size_.thin, Expand<Visit>{listing(active_), lanes, visit});
  }

 private:
  struct Lists {
    GpuBuffer<Slot> thin;
    GpuBuffer<Piece> pieces;
  };

  [[nodiscard]] Listing listing(const Lists& lists) const {
    return {edges_, lists.thin.data(), lists.pieces.data(), counts_.data()};
  }

  Gpu& gpu_;
  Edges edges_;
  GpuBuffer<Counts> counts_;
  Lists active_;
  Lists next_;
  Counts size_{};
};

template <class T>
struct Start {
  WHORL_DEVICE void operator()(std::size_t slot) const {
    values[slot] = slot == source ? 0 : unreached;
    if (slot == source) next.add(source);
  }

  T* values;
  T unreached;
  Slot source;
  Listing next;
};

struct PushDepth {
  WHORL_DEVICE void operator()(Slot, std::size_t edge) const {
    const Slot target = next.edges.targets[edge];
    if (atomic(depths[target]).load(relaxed) < 0 &&
        atomic(depths[target]).exchange(depth, relaxed) < 0)
      next.add(target);
  }

  std::int32_t* depths;
  std::int32_t depth;
  Listing next;
};

struct PullDepth {
  WHORL_DEVICE void operator()(std::size_t slot) const {
    if (depths[slot] >= 0) return;
    for (std::size_t edge = in.offsets[slot]; edge < in.offsets[slot + 1]; ++edge) {
      if (atomic(depths[in.targets[edge]]).load(relaxed) != depth - 1) continue;
      atomic(depths[slot]).store(depth, relaxed);
      next.add(static_cast<Slot>(slot));
      return;
    }
  }

  Edges in;
  std::int32_t* depths;
  std::int32_t depth;
  Listing next;
};

/// Doubles that aren't negative are in the order of their bits.
using Bits = unsigned long long;

WHORL_DEVICE Bits sum_of(Bits distance, double weight) {
  double sum = 0;
  std::memcpy(&sum, &distance, sizeof sum);
  sum += weight;
  std::memcpy(&distance, &sum, sizeof sum);
  return distance;
}

/// The vertices that were reached beyond the limit.
struct Waiting {
  Slot* slots;
  unsigned* count;
};

struct Relax {
  WHORL_DEVICE void operator()(Slot source, std::size_t edge) const {
    const Slot target = next.edges.targets[edge];
    const Bits distance = sum_of(atomic(distances[source]).load(relaxed), next.edges.weight(edge));
    if (distance >= atomic(distances[target]).load(relaxed)) return;
    const Bits before = atomic(distances[target]).fetch_min(distance, relaxed);
    if (distance >= before) return;
    if (distance <= limit) {
      if (atomic(listed_in[target]).exchange(step, relaxed) != step) next.add(target);
    } else if (before == unreached) {
      waiting.slots[atomic(*waiting.count).fetch_add(1, relaxed)] = target;
    }
  }

  Bits* distances;
  Bits unreached;
  Bits limit;
  Bits* listed_in;
  Bits step;
  Listing next;
  Waiting waiting;
};

struct FindNearest {
  WHORL_DEVICE void operator()(std::size_t index) const {
    const Bits distance = distances[slots[index]];
    if (distance > passed && distance < atomic(*nearest).load(relaxed))
      atomic(*nearest).fetch_min(distance, relaxed);
  }

  const Bits* distances;
  const Slot* slots;
  Bits passed;
  Bits* nearest;
};

struct Wake {
  WHORL_DEVICE void operator()(std::size_t index) const {
    const Slot slot = slots[index];
    if (distances[slot] > limit) {
      waiting.slots[atomic(*waiting.count).fetch_add(1, relaxed)] = slot;
    } else if (distances[slot] > passed) {
      next.add(slot);
    }
  }

  const Bits* distances;
  const Slot* slots;
  Bits passed;
  Bits limit;
  Listing next;
  Waiting waiting;
};

struct DeviceAtomics {
  WHORL_PORTABLE static Slot load(Slot& word) { return atomic(word).load(relaxed); }
  WHORL_PORTABLE static void store(Slot& word, Slot value) { atomic(word).store(value, relaxed); }
  WHORL_PORTABLE static bool replace(Slot& word, Slot expected, Slot value) {
    return atomic(word).compare_exchange_strong(expected, value, relaxed);
  }
};

struct Plant {
  WHORL_DEVICE void operator()(std::size_t index) const {
    const auto slot = static_cast<Slot>(index);
    const Slot first =
        next.edges.degree(slot) > 0 ? next.edges.targets[next.edges.offsets[slot]] : slot;
    parents[slot] = first < slot ? first : slot;
    next.add(slot);
  }

  Slot* parents;
  Listing next;
};

struct Join {
  WHORL_DEVICE void operator()(Slot source, std::size_t edge) const {
    if (is_directed || targets[edge] < source) forest.join(source, targets[edge]);
  }

  Forest<DeviceAtomics> forest;
  const Slot* targets;
  bool is_directed;
};

struct Flatten {
  WHORL_DEVICE void operator()(std::size_t slot) const {
    roots[slot] = forest.root_of(static_cast<Slot>(slot));
  }

  Forest<DeviceAtomics> forest;
  Slot* roots;
};
}  // namespace on_gpu

Buffer<std::int32_t> depths_on_gpu(Gpu& gpu, const Graph& graph, Slot source, Work& work) {
  using namespace on_gpu;
  const Layout& layout = graph.layout();
  const ResidentEdges out(gpu, layout.out, false);
  const ResidentEdges own_in(gpu, layout.is_directed ? layout.in : EdgeTable<Slot>(), false);
  const Edges in = (layout.is_directed ? own_in : out).view();
  Frontiers frontiers(gpu, graph, out.view());
  const GpuBuffer<std::int32_t> depths(gpu, graph.slots());
  simt::launch_each(gpu, depths.size(),
                    Start<std::int32_t>{depths.data(), -1, source, frontiers.next()});
  std::size_t unexplored = layout.out.targets.size();
  for (std::int32_t depth = 1; frontiers.turn(work); ++depth) {
    const std::size_t edges = frontiers.edges();
    if (layout.in.exists() && 15 * edges > unexplored && 8 * edges > depths.size()) {
      ++work.pulls;
      simt::launch_each(gpu, depths.size(), PullDepth{in, depths.data(), depth, frontiers.next()});
    } else {
      frontiers.expand(PushDepth{depths.data(), depth, frontiers.next()});
    }
    unexplored -= edges;
  }
  return fetched(gpu, depths);
}

Buffer<double> distances_on_gpu(Gpu& gpu, const Graph& graph, Slot source, double bucket_width,
                                Work& work) {
  using namespace on_gpu;
  const ResidentEdges out(gpu, graph.layout().out, true);
  Frontiers frontiers(gpu, graph, out.view());
  const std::size_t slots = graph.slots();
  const GpuBuffer<Bits> distances(gpu, slots);
  const GpuBuffer<Bits> listed_in(gpu, slots);
  gpu.clear(listed_in.data(), slots * sizeof(Bits));
  GpuBuffer<Slot> waiting(gpu, slots);
  GpuBuffer<Slot> woken(gpu, slots);
  const GpuBuffer<unsigned> waiting_count = to_gpu(gpu, std::array{0U});
  const auto unreached = std::bit_cast<Bits>(std::numeric_limits<double>::infinity());
  simt::launch_each(gpu, slots, Start<Bits>{distances.data(), unreached, source, frontiers.next()});
  // A step costs a GPU more than wasted edges do, so its buckets are wider.
  const auto limit_from = [&](double distance) {
    return std::bit_cast<Bits>(distance + std::max(4 * bucket_width, distance / 1024));
  };
  for (Bits limit = limit_from(0);;) {
    while (frontiers.turn(work)) {
      frontiers.expand(Relax{distances.data(),
                             unreached,
                             limit,
                             listed_in.data(),
                             work.steps,
                             frontiers.next(),
                             {waiting.data(), waiting_count.data()}});
    }
    const std::size_t count = to_host(gpu, waiting_count).front();
    const GpuBuffer<Bits> nearest = to_gpu(gpu, std::array{unreached});
    simt::launch_each(gpu, count,
                      FindNearest{distances.data(), waiting.data(), limit, nearest.data()});
    const Bits distance = to_host(gpu, nearest).front();
    if (distance == unreached) break;
    const Bits passed = std::exchange(limit, limit_from(std::bit_cast<double>(distance)));
    std::swap(waiting, woken);
    gpu.clear(waiting_count.data(), sizeof(unsigned));
    simt::launch_each(gpu, count,
                      Wake{distances.data(),
                           woken.data(),
                           passed,
                           limit,
                           frontiers.next(),
                           {waiting.data(), waiting_count.data()}});
  }
  Buffer<double> result(slots);
  gpu.download(distances.data(), std::as_writable_bytes(std::span(result.data(), slots)));
  return result;
}

Buffer<Slot> roots_on_gpu(Gpu& gpu, const Graph& graph) {
  using namespace on_gpu;
  const ResidentEdges out(gpu, graph.layout().out, false);
  Frontiers frontiers(gpu, graph, out.view());
  const GpuBuffer<Slot> parents(gpu, graph.slots());
  const GpuBuffer<Slot> roots(gpu, graph.slots());
  simt::launch_each(gpu, parents.size(), Plant{parents.data(), frontiers.next()});
  Work work;
  if (frontiers.turn(work))
    frontiers.expand(Join{{parents.data()}, out.view().targets, graph.is_directed()});
  simt::launch_each(gpu, parents.size(), Flatten{{parents.data()}, roots.data()});
  return fetched(gpu, roots);
}
}  // namespace whorl::graph::detail
