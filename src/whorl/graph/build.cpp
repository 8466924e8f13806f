#include <numeric>

#include "whorl/graph/numbering.hpp"
#include "whorl/graph/rows.hpp"
#include "whorl/primitives/sort.hpp"

namespace whorl::graph {
namespace detail {
namespace {
/// An edge on its way to the rank that stores it.
struct Placed {
  // NOLINTNEXTLINE(*-enum-size): it is sent, so it must leave no padding.
  enum class Table : std::uint32_t { near, far_out, far_in };
  Table table;
  Slot row;
  Address target;
  double weight;
};
using Table = Placed::Table;
using Outbox = Mail::Outbox<Placed>;

template <class Target>
struct Arrivals {
  Arrivals(const Context& context, bool is_weighted)
      : near(context, is_weighted), far_out(context, is_weighted), far_in(context, is_weighted) {}

  Heap<Slot> near;
  Heap<Target> far_out;
  Heap<Target> far_in;
};

template <class T>
Buffer<T> by_slot(const Context& context, const Numbering& numbering, const Buffer<T>& own,
                  const std::vector<T>& of_hubs) {
  Buffer<T> values = zeroed<T>(context, numbering.slots);
  std::ranges::copy(of_hubs, values.begin());
  for_all(context, own.size(), [&](std::size_t at) { values[numbering.order[at]] = own[at]; });
  return values;
}

void keep_vertices(Layout& layout, Buffer<Id> ids, Numbering numbering) {
  const auto kept = std::make_shared<std::pair<Buffer<Id>, Buffer<Slot>>>(
      std::move(ids), std::move(numbering.order));
  layout.ids = kept->first;
  layout.order = kept->second;
  layout.storage = kept;
  layout.vertices = numbering.vertices;
  layout.is_in_id_order = numbering.is_in_id_order;
  layout.hubs = numbering.hub_ids.size();
  layout.hub_degree = numbering.hub_degree;
  layout.hub_order.resize(layout.hubs);
  std::iota(layout.hub_order.begin(), layout.hub_order.end(), 0);
  std::ranges::sort(layout.hub_order, {}, [&](Slot hub) { return layout.ids[hub]; });
}

/// Turns the codes of a list into the `slots` of their vertices.
void recode(const Context& context, Listed& listed, const Census& census,
            const Buffer<Slot>& slots) {
  const auto runs = listed.edges.runs();
  context.threads().for_each(runs.size(), [&](std::size_t run, std::size_t) {
    for (auto& entry : runs[run].entries)
      entry = {slots[census.index_of(entry.row)], slots[census.index_of(entry.target)]};
  });
}

/// Collective. Empties the list, while place(source, target, weight, outbox) posts each edge that
/// is no loop.
template <class Target, class Place>
void redistribute(Context& context, Mail& mail, Listed& listed, Arrivals<Target>& arrivals,
                  const Place& place) {
  const auto take = [&](std::span<const Placed> edges, std::size_t thread) {
    for (const auto& [table, row, target, weight] : edges) {
      if (table == Table::near) {
        arrivals.near.add(row, slot_in(target), weight, thread);
      } else {
        (table == Table::far_out ? arrivals.far_out : arrivals.far_in)
            .add(row, static_cast<Target>(target), weight, thread);
      }
    }
  };
  while (context.cluster().allreduce(listed.edges.size(), Max{}) > 0) {
    context.stop_if_asked();
    Heap<Slot> some = listed.edges.take_some();
    const auto runs = some.runs();
    const auto make = [&](std::size_t run, Outbox& outbox) {
      const auto [entries, weights] = runs[run];
      for (std::size_t index = 0; index < entries.size(); ++index) {
        const auto [source, target] = entries[index];
        if (source != target)
          place(source, target, weights != nullptr ? weights[index] : 1, outbox);
      }
    };
    mail.deliver<Placed>(runs.size(), make, take);
  }
}

/// Where edges are stored, by the degrees at their ends.
struct Placer {
  std::size_t hubs;
  std::size_t ranks;
  bool is_directed;
  bool wants_far_in;

  void operator()(Address source, Address target, double weight, Outbox& outbox) const {
    const bool from_hub = slot_in(source) < hubs;
    const bool to_hub = slot_in(target) < hubs;
    if (from_hub || to_hub || rank_in(source) == rank_in(target)) {
      const std::size_t rank = from_hub && to_hub ? (slot_in(source) + slot_in(target)) % ranks
                                                  : rank_in(from_hub ? target : source);
      outbox.post(rank, {Table::near, slot_in(source), target, weight});
      return;
    }
    outbox.post(rank_in(source), {Table::far_out, slot_in(source), target, weight});
    if (is_directed && !wants_far_in) return;
    outbox.post(rank_in(target),
                {is_directed ? Table::far_in : Table::far_out, slot_in(target), source, weight});
  }
};

/// The loops, and for now all other edges as repeats.
Layout start_layout(Context& context, Listed& listed, bool is_directed) {
  const auto runs = listed.edges.runs();
  std::atomic<std::size_t> loops = 0;
  context.threads().for_each(runs.size(), [&](std::size_t run, std::size_t) {
    loops += std::ranges::count_if(runs[run].entries,
                                   [](const auto& entry) { return entry.row == entry.target; });
  });
  Cluster& cluster = context.cluster();
  return {.is_directed = is_directed,
          .is_weighted = listed.edges.is_weighted(),
          .dropped = {cluster.allreduce(loops.load(), Sum{}),
                      cluster.allreduce(listed.edges.size() - loops, Sum{})}};
}

void count_edges(Cluster& cluster, Layout& layout) {
  const std::size_t stored = layout.out.targets.size() + layout.far_out.targets.size();
  layout.edges = cluster.allreduce(stored, Sum{}) / (layout.is_directed ? 1 : 2);
  layout.dropped.repeats -= layout.edges;
}

Layout lay_out(Context& context, Listed& listed, const BuildOptions& options,
               Buffer<std::size_t>* ends) {
  Cluster& cluster = context.cluster();
  context.report({.phase = "building the graph"});
  Layout layout = start_layout(context, listed, options.is_directed);
  layout.group_size = options.group_size.value_or(Mail::usual_group_size(cluster));
  Arrivals<Address> arrivals(context, layout.is_weighted);
  const bool wants_far_in = options.is_directed && options.ways == Ways::all;
  {
    const Census census(context, listed);
    Numbering numbering = number_by_rank(context, census.own(), options.hub_degree);
    Buffer<Id> ids = by_slot(context, numbering, census.own().ids, numbering.hub_ids);
    if (ends != nullptr) *ends = by_slot(context, numbering, census.own().ends, numbering.hub_ends);
    keep_vertices(layout, std::move(ids), std::move(numbering));
    if (cluster.size() == 1) {
      recode(context, listed, census, census.by_code(layout.order));
      std::swap(arrivals.near, listed.edges);
    } else {
      const Buffer<Address> addresses =
          census.by_code<Address>(tabulate(context, layout.order.size(), [&](std::size_t place) {
            return address_of(cluster.rank(), layout.order[place]);
          }));
      const Placer placer{layout.hubs, cluster.size(), options.is_directed, wants_far_in};
      Mail mail(cluster, context.threads(), layout.group_size);
      redistribute(context, mail, listed, arrivals,
                   [&](Slot source, Slot target, double weight, Outbox& outbox) {
                     placer(addresses[census.index_of(source)], addresses[census.index_of(target)],
                            weight, outbox);
                   });
    }
  }
  context.stop_if_asked();
  const std::size_t slots = layout.ids.size();
  cluster.together([&] {
    build_near(context, arrivals.near, slots, options.is_directed, options.ways != Ways::push,
               layout.out, layout.in);
    if (cluster.size() == 1) return;
    layout.far_out = build_far(context, arrivals.far_out, slots);
    if (wants_far_in) layout.far_in = build_far(context, arrivals.far_in, slots);
    if (!options.is_directed) layout.far_in = layout.far_out;
  });
  count_edges(cluster, layout);
  return layout;
}

/// The slots that a lone rank would give, dealt out in ranges of about equal work.
class SlotRanges {
 public:
  SlotRanges(Context& context, const Numbering& numbering, const Buffer<std::size_t>& ends) {
    Roll roll{
        tabulate(context, ends.size(), [&](std::size_t at) { return Id{numbering.order[at]}; }),
        tabulate(context, ends.size(), [&](std::size_t at) { return ends[at]; })};
    primitives::sort_pairs(context.threads(), roll.ids, roll.ends);
    for (const Id border : choose_borders(context.cluster(), roll)) starts_.push_back(border);
    starts_.resize(context.cluster().size() + 1, numbering.slots);
  }

  [[nodiscard]] Range of(std::size_t rank) const { return {starts_[rank], starts_[rank + 1]}; }
  /// The rank, and the place in its range.
  [[nodiscard]] std::pair<std::size_t, Slot> find(Slot slot) const {
    const auto start = std::ranges::upper_bound(starts_, slot) - 1;
    return {start - starts_.begin(), slot - *start};
  }

 private:
  std::vector<std::size_t> starts_{0};
};
}  // namespace

Graph build_and_count(Context& context, EdgeList edges, const BuildOptions& options,
                      Buffer<std::size_t>& ends) {
  return Graph(lay_out(context, edges.listed(), options, &ends));
}

Layout build_shares(Context& context, EdgeList edges, bool is_directed) {
  Cluster& cluster = context.cluster();
  Listed& listed = edges.listed();
  if (cluster.size() == 1) return lay_out(context, listed, {.is_directed = is_directed}, nullptr);
  Layout layout = start_layout(context, listed, is_directed);
  const Census census(context, listed);
  Numbering numbering = number_as_one(context, census.own());
  recode(context, listed, census, census.by_code<Slot>(numbering.order));

  const SlotRanges ranges(context, numbering, census.own().ends);
  Mail mail(cluster, context.threads(), Mail::usual_group_size(cluster));
  Buffer<Id> ids = zeroed<Id>(context, ranges.of(cluster.rank()).size());
  const std::size_t tasks = divide_up(numbering.order.size(), Heap<Slot>::longest_run);
  mail.deliver<Edge>(
      tasks,
      [&](std::size_t task, Mail::Outbox<Edge>& outbox) {
        const Range places = even_share(numbering.order.size(), task, tasks);
        for (std::size_t at = places.begin; at < places.end; ++at) {
          const auto [rank, row] = ranges.find(numbering.order[at]);
          outbox.post(rank, {row, census.own().ids[at]});
        }
      },
      [&](std::span<const Edge> named, std::size_t) {
        for (const auto [row, id] : named) ids[row] = id;
      });
  keep_vertices(layout, std::move(ids), std::move(numbering));

  Arrivals<Slot> arrivals(context, layout.is_weighted);
  redistribute(context, mail, listed, arrivals,
               [&](Slot source, Slot target, double weight, Outbox& outbox) {
                 const auto post = [&](Table table, Slot from, Slot to) {
                   const auto [rank, row] = ranges.find(from);
                   outbox.post(rank, {table, row, to, weight});
                 };
                 post(Table::far_out, source, target);
                 post(is_directed ? Table::far_in : Table::far_out, target, source);
               });
  cluster.together([&] {
    layout.out = build_far(context, arrivals.far_out, layout.ids.size());
    layout.in = is_directed ? build_far(context, arrivals.far_in, layout.ids.size()) : layout.out;
  });
  count_edges(cluster, layout);
  return layout;
}
}  // namespace detail

Graph build(Context& context, EdgeList edges, const BuildOptions& options) {
  return Graph(detail::lay_out(context, edges.listed(), options, nullptr));
}
}  // namespace whorl::graph
