#include "whorl/graph/algorithms.hpp"
#include "whorl/graph/neighbours.hpp"
#include "whorl/graph/on_gpu.hpp"
#include "whorl/graph/post.hpp"
#include "whorl/graph/rows.hpp"
#include "whorl/graph/triangles.hpp"
#include "whorl/primitives/sort.hpp"

namespace whorl::graph {
namespace {
using detail::Link;
using Credit = detail::Update<std::uint64_t>;

std::span<const Slot> below(const EdgeTable<Slot>& table, Slot slot) {
  const auto row = table.row(slot);
  return {row.begin(), std::ranges::lower_bound(row, slot)};
}

Buffer<std::uint64_t> credits_on_one_rank(Context& context, const detail::Layout& layout) {
  const auto source = [&](std::size_t lane, std::size_t lanes, const auto& emit) {
    const Range rows = layout.out.share(lane, lanes);
    for (auto row = static_cast<Slot>(rows.begin); row < rows.end; ++row) {
      detail::for_either(below(layout.out, row), below(layout.in, row),
                         [&](Slot other, bool both) { emit(row, 2 * other + (both ? 1 : 0), 1); });
    }
  };
  detail::Triangles triangles(
      context,
      detail::group<Link>(context, layout.ids.size(), layout.edges, false, source).into_table());
  triangles.close_all();
  return triangles.take_credits();
}

/// Triangles across ranks. Vertices are in the order of slot and then rank, and a hub belongs to
/// its home. Each vertex sends its lower neighbours to the ranks that have any of them.
class SharedTriangles {
 public:
  SharedTriangles(Context& context, const Graph& graph, detail::Post& post)
      : context_(context), layout_(graph.layout()), post_(post), lower_(list_lower()) {
    const std::size_t edges = lower_.targets.size();
    keys_ = detail::tabulate(context, edges + graph.slots(), [&](std::size_t at) {
      return at < edges ? lower_.targets[at] & ~Key{1} : key_of(static_cast<Slot>(at - edges));
    });
    primitives::sort(context.threads(), keys_);
    // NOLINTNEXTLINE(modernize-use-ranges): clang 14, which builds the fuzzers, has no subrange.
    keys_.resize(std::unique(keys_.begin(), keys_.end()) - keys_.begin(), Memory());
    if (keys_.size() >> 31 != 0) throw InputError("a rank can take 2 billion vertices at most");
  }

  /// By slot, and for hubs on all ranks.
  Buffer<std::uint64_t> count() {
    detail::Triangles triangles(context_, numbered_lower());
    triangles.close_all();
    context_.stop_if_asked();
    std::vector<detail::Padded<std::vector<std::pair<Key, std::uint64_t>>>> owed(
        context_.threads().count());
    close_far(triangles, [&](Key key, std::uint64_t credit, std::size_t thread) {
      if (credit > 0) owed[thread].emplace_back(key, credit);
    });
    const Buffer<std::uint64_t> earned = triangles.take_credits();
    for (std::size_t number = 0; number < earned.size(); ++number) {
      if (earned[number] > 0)
        owed[number % owed.size()].emplace_back(keys_[number], earned[number]);
    }
    Buffer<std::uint64_t> credits = detail::zeroed<std::uint64_t>(context_, layout_.ids.size());
    post_.along_edges<Credit>(
        owed.size(),
        [&](std::size_t lane, Mail::Outbox<Credit>& outbox) {
          for (const auto& [key, credit] : owed[lane])
            outbox.post(owner_of(key), {slot_of(key), credit});
        },
        [&](std::span<const Credit> some, std::size_t) {
          for (const auto& [slot, credit] : some) std::atomic_ref(credits[slot]) += credit;
        });
    context_.cluster().allreduce_each(std::span(credits.data(), layout_.hubs), Sum{});
    return credits;
  }

 private:
  /// A slot, the rank that owns it, and a last bit as in a Link.
  using Key = std::uint64_t;
  static constexpr Key starts_a_list = Key{1} << 63;

  [[nodiscard]] static Key key_at(std::size_t rank, Slot slot) {
    return Key{slot} << 32 | rank << 1;
  }
  [[nodiscard]] static Slot slot_of(Key key) { return static_cast<Slot>(key >> 32); }
  [[nodiscard]] static std::size_t owner_of(Key key) { return static_cast<Slot>(key) >> 1; }
  [[nodiscard]] Key key_of(Slot slot) const {
    return key_at(slot < layout_.hubs ? post_.home_of(slot) : context_.cluster().rank(), slot);
  }

  /// Nothing if this rank has never heard of that vertex.
  [[nodiscard]] std::optional<Link> link_to(Key key) const {
    const Key* const found = std::ranges::lower_bound(keys_, key & ~Key{1});
    if (found == keys_.end() || *found / 2 != key / 2) return std::nullopt;
    return static_cast<Link>(2 * (found - keys_.begin()) + key % 2);
  }

  EdgeTable<Key> list_lower() {
    detail::Heap<Key> heap(context_, false);
    std::vector<detail::Update<Key>> between_hubs;
    for (Slot slot = 0; slot < layout_.ids.size(); ++slot) {
      const auto list = [&](Key other, bool both) {
        if (other > key_of(slot)) return;
        other += both ? 1 : 0;
        if (slot < layout_.hubs) {
          between_hubs.push_back({slot, other});
        } else {
          heap.add(slot, other, 1, 0);
        }
      };
      detail::for_either(below(layout_.out, slot), below(layout_.in, slot),
                         [&](Slot other, bool both) { list(key_of(other), both); });
      detail::for_either(
          layout_.far_out.row(slot), layout_.far_in.row(slot),
          [&](Address other, bool both) { list(key_at(rank_in(other), slot_in(other)), both); });
    }
    for (const auto& [hub, other] : post_.to_homes(between_hubs)) heap.add(hub, other, 1, 0);
    return detail::build_far(context_, heap, layout_.ids.size());
  }

  [[nodiscard]] EdgeTable<Link> numbered_lower() const {
    const auto source = [&](std::size_t lane, std::size_t lanes, const auto& emit) {
      const Range slots = lower_.share(lane, lanes);
      for (auto slot = static_cast<Slot>(slots.begin); slot < slots.end; ++slot) {
        const Slot row = link_to(key_of(slot)).value_or(0) / 2;
        for (const Key key : lower_.row(slot)) emit(row, link_to(key).value_or(0), 1);
      }
    };
    return detail::group<Link>(context_, keys_.size(), lower_.targets.size(), false, source)
        .into_table();
  }

  /// Calls owe(key, credit, thread) for each vertex of another rank.
  template <class Owe>
  void close_far(detail::Triangles& triangles, const Owe& owe) {
    const std::size_t tasks = lower_.tasks(2048);
    const auto make = [&](std::size_t task, Mail::Outbox<Key>& outbox) {
      std::vector<std::size_t> told(context_.cluster().size(), SIZE_MAX);
      const Range slots = lower_.share(task, tasks);
      for (auto slot = static_cast<Slot>(slots.begin); slot < slots.end; ++slot) {
        told[context_.cluster().rank()] = slot;
        for (auto keys = lower_.row(slot); keys.size() > 1; keys = keys.first(keys.size() - 1)) {
          const std::size_t rank = owner_of(keys.back());
          if (std::exchange(told[rank], slot) == slot) continue;
          outbox.post(rank, starts_a_list | key_of(slot));
          for (const Key key : keys) outbox.post(rank, key);
        }
      }
    };
    const auto take = [&](std::span<const Key> keys, std::size_t thread) {
      std::vector<Link> links;
      for (std::size_t at = 0; at < keys.size(); links.clear()) {
        const Key sender = keys[at++] - starts_a_list;
        for (; at < keys.size() && keys[at] < starts_a_list; ++at) {
          if (const auto link = link_to(keys[at])) links.push_back(*link);
        }
        owe(sender, triangles.close(links, thread), thread);
      }
    };
    post_.along_edges<Key>(tasks, make, take, [] {}, true);
  }

  Context& context_;
  const detail::Layout& layout_;
  detail::Post& post_;
  EdgeTable<Key> lower_;
  Buffer<Key> keys_;  // Of this rank's slots and their lower neighbours, ascending.
};

Buffer<std::int64_t> count_neighbours(Context& context, const Graph& graph) {
  if (!graph.is_directed()) return out_degrees(context, graph);
  const detail::Layout& layout = graph.layout();
  auto counts = detail::tabulate(context, graph.slots(), [&](std::size_t index) {
    const auto slot = static_cast<Slot>(index);
    std::int64_t count = 0;
    const auto add = [&](auto, bool) { ++count; };
    detail::for_either(layout.out.row(slot), layout.in.row(slot), add);
    if (layout.far_out.exists())
      detail::for_either(layout.far_out.row(slot), layout.far_in.row(slot), add);
    return count;
  });
  context.cluster().allreduce_each(std::span(counts.data(), layout.hubs), Sum{});
  return counts;
}
}  // namespace

Result<double> lcc(Context& context, const Graph& graph) {
  detail::refuse_gpu(context, "lcc");
  detail::require_in_edges(graph, true);
  detail::Post post(context, graph);
  post.work().steps = 1;
  const Buffer<std::uint64_t> credits = context.cluster().size() == 1
                                            ? credits_on_one_rank(context, graph.layout())
                                            : SharedTriangles(context, graph, post).count();
  context.stop_if_asked();
  const Buffer<std::int64_t> neighbours = count_neighbours(context, graph);
  const std::span<const Slot> order = graph.layout().order;
  return {detail::tabulate(context, order.size(),
                           [&](std::size_t place) {
                             const auto count = static_cast<double>(neighbours[order[place]]);
                             const auto edges = static_cast<double>(credits[order[place]]);
                             return count < 2 ? 0 : edges / (count * (count - 1));
                           }),
          post.total_work()};
}
}  // namespace whorl::graph
