#include <atomic>

#include "whorl/graph/algorithms.hpp"
#include "whorl/graph/bins.hpp"
#include "whorl/graph/forest.hpp"
#include "whorl/graph/neighbours.hpp"
#include "whorl/graph/on_gpu.hpp"

namespace whorl::graph {
namespace {
struct HostAtomics {
  static Slot load(Slot& word) { return std::atomic_ref(word).load(std::memory_order_relaxed); }
  static void store(Slot& word, Slot value) {
    std::atomic_ref(word).store(value, std::memory_order_relaxed);
  }
  static bool replace(Slot& word, Slot expected, Slot value) {
    return std::atomic_ref(word).compare_exchange_strong(expected, value);
  }
};

/// The root that most of a sample have, and their share of it.
std::pair<Slot, double> commonest_of(const Buffer<Slot>& roots) {
  constexpr std::size_t samples = 256;
  std::map<Slot, double> shares;
  for (std::size_t sample = 0; sample < samples; ++sample)
    shares[roots[sample * roots.size() / samples]] += 1.0 / samples;
  return *std::ranges::max_element(shares, {}, [](const auto& share) { return share.second; });
}

/// For each slot, the lowest that near edges lead to. As in Afforest (Sutton, Ben-Nun and Barak,
/// 2018), a few edges of each vertex join most of the largest component, which then needs no more.
Buffer<Slot> near_roots(const Context& context, const detail::Layout& layout) {
  const EdgeTable<Slot>& out = layout.out;
  Buffer<Slot> roots = detail::tabulate(context, layout.ids.size(), [&](std::size_t index) {
    const auto slot = static_cast<Slot>(index);
    return out.row(slot).empty() ? slot : std::min(slot, out.row(slot).front());
  });
  const detail::Forest<HostAtomics> forest{roots.data()};
  const auto for_slots = [&](const auto& body) {
    detail::for_all(context, roots.size(),
                    [&](std::size_t slot) { body(static_cast<Slot>(slot)); });
  };
  const auto flatten = [&] { for_slots([forest](Slot slot) { forest.point_at_root(slot); }); };
  flatten();
  // Sampling saves nothing where vertices have few edges.
  if (out.targets.size() <= 6 * roots.size()) {
    for_slots([&, forest](Slot slot) {
      for (const Slot target : out.row(slot)) {
        if (target > slot && !layout.is_directed) break;
        if (forest.parent(slot) != forest.parent(target)) forest.join(slot, target);
      }
    });
  } else {
    if (commonest_of(roots).second < 0.75) {
      for_slots([&, forest](Slot slot) {
        if (!out.row(slot).empty()) forest.join(slot, out.row(slot)[out.row(slot).size() / 2]);
      });
      flatten();
    }
    const Slot largest = commonest_of(roots).first;
    for_slots([&, forest](Slot slot) {
      if (forest.parent(slot) == largest) return;
      for (const Slot target : out.row(slot)) forest.join(slot, target);
      if (!layout.is_directed) return;
      for (const Slot source : layout.in.row(slot)) forest.join(slot, source);
    });
  }
  flatten();
  return roots;
}

/// By root.
Buffer<Id> lowest_ids(const Context& context, const Graph& graph, const Buffer<Slot>& roots) {
  Buffer<Id> labels = detail::tabulate(context, roots.size(),
                                       [&](std::size_t at) { return graph.layout().ids[at]; });
  if (graph.layout().is_in_id_order) return labels;
  detail::for_all(context, roots.size(), [&](std::size_t slot) {
    const std::atomic_ref label(labels[roots[slot]]);
    const Id id = graph.layout().ids[slot];
    for (Id seen = label.load(std::memory_order_relaxed);
         id < seen && !label.compare_exchange_weak(seen, id);) {
    }
  });
  return labels;
}

/// Collective. Passes the labels of the ranks' pieces along far edges and hubs until none falls.
Work spread_labels(Context& context, const Graph& graph, const Buffer<Slot>& roots,
                   Buffer<Id>& labels) {
  using Update = detail::Update<Id>;
  const detail::Layout& layout = graph.layout();
  detail::Post post(context, graph);
  detail::Bins<Id> bins(context, roots.size());
  Buffer<std::uint32_t> fell_in = detail::zeroed<std::uint32_t>(context, roots.size());
  std::uint32_t round = 0;
  std::atomic<bool> any_fell = true;
  const auto lower = [&](Slot root, Id label, std::size_t) {
    if (label >= labels[root]) return;
    labels[root] = label;
    fell_in[root] = round + 1;
    any_fell.store(true, std::memory_order_relaxed);
  };
  const std::size_t tasks = layout.far_out.tasks(8192);
  const auto make = [&](std::size_t task, Mail::Outbox<Update>& outbox) {
    const Range slots = layout.far_out.share(task, tasks);
    for (auto slot = static_cast<Slot>(slots.begin); slot < slots.end; ++slot) {
      if (fell_in[roots[slot]] < round) continue;
      detail::for_either(layout.far_out.row(slot), layout.far_in.row(slot), [&](Address to, bool) {
        outbox.post(rank_in(to), {slot_in(to), labels[roots[slot]]});
      });
    }
  };
  const auto take = [&](std::span<const Update> updates, std::size_t thread) {
    for (const auto& [slot, label] : updates) bins.lane(thread).add(roots[slot], label);
  };
  for (; context.cluster().allreduce(any_fell.exchange(false) ? 1 : 0, Max{}) == 1; ++round) {
    context.stop_if_asked();
    ++post.work().steps;
    std::vector<Update> for_hubs;
    for (Slot hub = 0; hub < layout.hubs; ++hub) {
      if (fell_in[roots[hub]] >= round) for_hubs.push_back({hub, labels[roots[hub]]});
    }
    for (const auto& [hub, label] : post.combine_at_hubs(for_hubs, Min{}))
      lower(roots[hub], label, 0);
    post.along_edges<Update>(tasks, make, take,
                             [&] { post.work().binned_updates += bins.empty_into(lower); });
  }
  return post.total_work();
}
}  // namespace

Result<Id> wcc(Context& context, const Graph& graph) {
  detail::require_in_edges(graph, true);
  const detail::Layout& layout = graph.layout();
  Gpu* const gpu = detail::gpu_for(context);
  const Buffer<Slot> roots =
      gpu != nullptr ? detail::roots_on_gpu(*gpu, graph) : near_roots(context, layout);
  if (layout.is_in_id_order && context.cluster().size() == 1) {
    return {detail::tabulate(context, roots.size(),
                             [&](std::size_t slot) { return graph.id_of(roots[slot]); }),
            {.steps = 1}};
  }
  Buffer<Id> labels = lowest_ids(context, graph, roots);
  Work work{.steps = 1};
  if (context.cluster().size() > 1) work = spread_labels(context, graph, roots, labels);
  return {detail::tabulate(context, layout.order.size(),
                           [&](std::size_t place) { return labels[roots[layout.order[place]]]; }),
          std::move(work)};
}
}  // namespace whorl::graph
