#pragma once
#include <array>

#include "whorl/graph/bins.hpp"
#include "whorl/graph/neighbours.hpp"
#include "whorl/graph/vertex_program.hpp"

namespace whorl::graph::detail {
/// Steps in which every vertex sends and every vertex receives, with no frontier to keep.
template <class Message, class Combiner>
class Sweep {
 public:
  Sweep(Context& context, const Graph& graph)
      : context_(context),
        layout_(graph.layout()),
        post_(context, graph),
        bins_(context, graph.slots()),
        inbox_(filled(context, layout_.far_out.exists() ? graph.slots() : 0, nothing)) {
    require_in_edges(graph, false);
  }

  /// Collective. `sender` has a VertexProgram's send(). Meanwhile take(first, totals, thread) gets
  /// the combined messages of runs of slots. A run has hubs alone, or none.
  template <class Sender, class Take>
  void run(const Sender& sender, const Take& take) {
    ++post_.work().steps;
    ++post_.work().pulls;
    if (layout_.far_out.exists()) push_far(sender);
    std::vector<Update<Message>> for_hubs(layout_.hubs);
    for_rows(context_, layout_.in, [&](Range slots, std::size_t thread) {
      std::array<Message, longest_run> totals;
      while (slots.size() > 0) {
        const std::size_t end =
            std::min(slots.end, slots.begin < layout_.hubs ? layout_.hubs : SIZE_MAX);
        const auto first = static_cast<Slot>(slots.begin);
        const auto run = std::span(totals).first(std::min(longest_run, end - first));
        slots.begin += run.size();
        pull(sender, first, run);
        for (Slot at = 0; at < run.size() && !inbox_.empty(); ++at) {
          Combiner{}(run[at], std::exchange(inbox_[first + at], nothing));
          if (first < layout_.hubs) for_hubs[first + at] = {first + at, run[at]};
        }
        if (first >= layout_.hubs) take(first, std::span<const Message>(run), thread);
      }
    });
    if (layout_.hubs == 0) return;
    std::erase_if(for_hubs,
                  [&](const auto& update) { return layout_.in.row(update.target).empty(); });
    std::vector<Message> totals(layout_.hubs, nothing);
    for (const auto& [hub, message] : post_.combine_at_hubs(for_hubs, Combiner{}))
      totals[hub] = message;
    context_.threads().for_ranges(totals.size(), longest_run, [&](Range hubs, std::size_t thread) {
      take(static_cast<Slot>(hubs.begin),
           std::span<const Message>(totals).subspan(hubs.begin, hubs.size()), thread);
    });
  }

  [[nodiscard]] Work work() const { return post_.total_work(); }

 private:
  static constexpr std::size_t longest_run = 512;
  static constexpr Message nothing = Combiner::template identity<Message>;

  template <class Sender>
  void pull(const Sender& sender, Slot first, std::span<Message> totals) const {
    const EdgeTable<Slot> in{layout_.in.offsets, layout_.in.targets, layout_.in.weights};
    const std::size_t* const offsets = &in.offsets[first];
    if constexpr (std::is_unsigned_v<Message> && std::is_same_v<Combiner, Sum>) {
      // The ends of short rows can't be predicted. Differences of a running sum take no branch.
      std::array<Message, 8 * longest_run> sums;
      if (const Range edges{offsets[0], offsets[totals.size()]}; edges.size() < sums.size()) {
        Message sum = sums[0] = 0;
#pragma GCC unroll 4
        for (std::size_t edge = edges.begin; edge < edges.end; ++edge)
          sums[edge - edges.begin + 1] = sum += message_along(sender, in.targets[edge], in, edge);
        for (std::size_t at = 0; at < totals.size(); ++at)
          totals[at] = sums[offsets[at + 1] - edges.begin] - sums[offsets[at] - edges.begin];
        return;
      }
    }
    for (std::size_t at = 0; at < totals.size(); ++at) {
      Message total = nothing;
#pragma GCC unroll 4
      for (std::size_t edge = offsets[at]; edge < offsets[at + 1]; ++edge)
        Combiner{}(total, message_along(sender, in.targets[edge], in, edge));
      totals[at] = total;
    }
  }

  template <class Sender>
  void push_far(const Sender& sender) {
    const EdgeTable<Address>& far = layout_.far_out;
    const std::size_t tasks = far.tasks(8192);
    const auto make = [&](std::size_t task, Mail::Outbox<Update<Message>>& outbox) {
      const Range slots = far.share(task, tasks);
      for (auto source = static_cast<Slot>(slots.begin); source < slots.end; ++source) {
        for (std::size_t edge = far.offsets[source]; edge < far.offsets[source + 1]; ++edge) {
          outbox.post(rank_in(far.targets[edge]),
                      {slot_in(far.targets[edge]), message_along(sender, source, far, edge)});
        }
      }
    };
    bins_.carry(post_, tasks, make, [&](Slot target, const Message& message, std::size_t) {
      Combiner{}(inbox_[target], message);
    });
  }

  Context& context_;
  const Layout& layout_;
  Post post_;
  Bins<Message> bins_;
  Buffer<Message> inbox_;  // What came along far edges.
};
}  // namespace whorl::graph::detail
