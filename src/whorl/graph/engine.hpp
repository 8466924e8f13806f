#pragma once
#include "whorl/graph/bins.hpp"
#include "whorl/graph/frontier.hpp"
#include "whorl/graph/neighbours.hpp"
#include "whorl/graph/vertex_program.hpp"

namespace whorl::graph {
/// Runs a VertexProgram on threads and ranks. In each step a rank either pushes from its active
/// vertices, or lets those that listen pull from their in-neighbours, whichever is less work.
template <VertexProgram Program>
class Engine {
 public:
  /// All three must outlive it.
  Engine(Context& context, const Graph& graph, Program& program)
      : context_(context),
        layout_(graph.layout()),
        program_(program),
        post_(context, graph),
        bins_(context, graph.slots()),
        active_(context, layout_),
        next_(context, layout_),
        is_listed_(detail::zeroed<bool>(context, graph.slots())),
        held_slots_(receiving == Receiving::combined ? graph.slots() : layout_.hubs),
        inbox_(detail::zeroed<Message>(context, held_slots_)),
        has_mail_(detail::zeroed<bool>(context, held_slots_)),
        holders_(context.threads().count()),
        unexplored_(layout_.out.targets.size()) {}

  /// For the next step. Every rank that has a slot for the vertex must do it. Threads may do it at
  /// once, for different slots.
  void activate(Slot slot, std::size_t thread = 0) {
    if (receiving == Receiving::first || !std::exchange(is_listed_[slot], true))
      next_.add(slot, thread);
  }

  void activate_all() {
    detail::for_rows(context_, layout_.out, [&](Range slots, std::size_t thread) {
      for (auto slot = static_cast<Slot>(slots.begin); slot < slots.end; ++slot)
        activate(slot, thread);
    });
  }

  /// Collective. Returns false, and does nothing, if no vertex is active.
  bool step() {
    std::swap(active_, next_);
    next_.clear();
    const detail::Frontier::Size size = active_.close();
    const std::size_t vertices = context_.cluster().allreduce(size.vertices, Sum{});
    if (vertices == 0) return false;
    context_.stop_if_asked();
    Work& work = post_.work();
    context_.report({.phase = "sending", .unit = "steps", .done = static_cast<double>(work.steps)});
    if (++work.steps <= most_frontiers) work.frontiers.push_back(vertices);

    if (is_pull_cheaper(size.edges)) {
      pull();
    } else if (size.edges < few_edges || context_.threads().count() == 1) {
      for (const auto slots : active_.tasks())
        push(slots, [this](Slot target, const Message& message) { apply(target, message, 0); });
    } else {
      push_through_bins();
    }
    unexplored_ -= std::min(unexplored_, size.edges);
    if (layout_.far_out.exists()) push_far(size.far_edges > 0 ? active_.tasks().size() : 0);
    if (held_slots_ > 0) open_inboxes();
    return true;
  }

  /// Collective. Steps until no vertex is active.
  void run() {
    while (step()) {
    }
  }

  /// Collective.
  [[nodiscard]] Work work() const { return post_.total_work(); }

 private:
  using Message = typename Program::Message;
  using Update = detail::Update<Message>;
  static constexpr Receiving receiving = detail::receiving_of<Program>();
  static constexpr std::size_t few_edges = 16384;
  static constexpr std::size_t batch = 64;
  static constexpr std::size_t short_row = 8;
  static constexpr std::size_t most_frontiers = std::size_t{1} << 20;

  [[nodiscard]] bool is_pull_cheaper(std::size_t edges) const {
    if (receiving == Receiving::piecewise || !layout_.in.exists()) return false;
    if (receiving == Receiving::combined) return 3 * edges > layout_.in.targets.size();
    return 15 * edges > unexplored_ && 8 * edges > is_listed_.size();
  }

  void hand_over(Slot target, const Message& message, std::size_t thread) {
    if (detail::receive(program_, target, message, thread)) activate(target, thread);
  }

  /// The thread must have the target to itself.
  void apply(Slot target, const Message& message, std::size_t thread) {
    if (!detail::listens(program_, target)) return;
    if (target >= held_slots_) {
      hand_over(target, message, thread);
    } else if (std::exchange(has_mail_[target], true)) {
      typename Program::Combiner{}(inbox_[target], message);
    } else {
      inbox_[target] = message;
      holders_[thread].push_back(target);
    }
  }

  template <class Take>
  void push(std::span<const Slot> slots, const Take& take) {
    for (std::size_t first = 0; first < slots.size(); first += batch)
      push_batch(slots.subspan(first, std::min(batch, slots.size() - first)), take);
  }

  /// On a road network no branch on a degree or a neighbour can be foreseen. So the edges of short
  /// rows are listed and then sifted without branches, which also lets their loads overlap.
  template <class Take>
  void push_batch(std::span<const Slot> slots, const Take& take) {
    const EdgeTable<Slot> out{layout_.out.offsets, layout_.out.targets, layout_.out.weights};
    std::array<Range, batch> rows;
    for (std::size_t index = 0; index < slots.size(); ++index) {
      if (receiving != Receiving::first) is_listed_[slots[index]] = false;
      rows[index] = out.edges_of(slots[index]);
      __builtin_prefetch(out.targets.data() + rows[index].begin);
      if (!out.weights.empty()) __builtin_prefetch(out.weights.data() + rows[index].begin);
    }
    std::array<std::size_t, batch * short_row> edges;
    std::array<Slot, batch * short_row> sources;
    std::size_t listed = 0;
    for (std::size_t index = 0; index < slots.size(); ++index) {
      const Range row = rows[index];
      const Slot source = slots[index];
      if (row.size() > short_row) {
        push_row(source, out, take);
        continue;
      }
      for (std::size_t at = 0; at < short_row; ++at) {
        edges[listed + at] = row.begin + at;
        sources[listed + at] = source;
      }
      listed += row.size();
    }
    std::array<Update, batch * short_row> updates;
    std::array<std::uint32_t, batch * short_row> is_wanted;
    for (std::size_t at = 0; at < listed; ++at) {
      const Slot target = out.targets[edges[at]];
      const Message message = detail::message_along(program_, sources[at], out, edges[at]);
      updates[at] = {target, message};
      is_wanted[at] = detail::listens(program_, target) && detail::wants(program_, target, message);
    }
    std::size_t kept = 0;
    for (std::size_t at = 0; at < listed; ++at) {
      updates[kept] = updates[at];
      kept += is_wanted[at];
    }
    for (const Update& update : std::span(updates).first(kept))
      __builtin_prefetch(&out.offsets[update.target]);
    for (const auto& [target, message] : std::span(updates).first(kept)) take(target, message);
  }

  template <class Take>
  void push_row(Slot source, const EdgeTable<Slot>& out, const Take& take) {
    const Range row = out.edges_of(source);
    for (std::size_t edge = row.begin; edge < row.end; ++edge) {
      const Slot target = out.targets[edge];
      if (!detail::listens(program_, target)) continue;
      const Message message = detail::message_along(program_, source, out, edge);
      if (detail::wants(program_, target, message)) take(target, message);
    }
  }

  [[nodiscard]] auto applier() {
    return [this](Slot target, const Message& message, std::size_t thread) {
      apply(target, message, thread);
    };
  }

  void push_through_bins() {
    const Threads& threads = context_.threads();
    const std::size_t round = 32 * threads.count();
    const auto& tasks = active_.tasks();
    for (std::size_t first = 0; first < tasks.size(); first += round) {
      threads.for_each(std::min(round, tasks.size() - first), [&](std::size_t at,
                                                                  std::size_t thread) {
        push(tasks[first + at], [&lane = bins_.lane(thread)](Slot target, const Message& message) {
          lane.add(target, message);
        });
      });
      post_.work().binned_updates += bins_.empty_into(applier());
    }
  }

  void mark_active(bool mark) {
    const auto& tasks = active_.tasks();
    context_.threads().for_ranges(tasks.size(), 16, [&](Range some, std::size_t) {
      for (const auto slots : std::span(tasks).subspan(some.begin, some.size())) {
        for (const Slot slot : slots) is_listed_[slot] = mark;
      }
    });
  }

  void pull() {
    ++post_.work().pulls;
    mark_active(true);
    detail::for_rows(context_, layout_.in, [&](Range slots, std::size_t thread) {
      const EdgeTable<Slot> in{layout_.in.offsets, layout_.in.targets, layout_.in.weights};
      const bool* const is_active = is_listed_.data();
      for (auto target = static_cast<Slot>(slots.begin); target < slots.end; ++target) {
        if (!detail::listens(program_, target)) continue;
        const Range edges = in.edges_of(target);
        for (std::size_t edge = edges.begin; edge < edges.end; ++edge) {
          if (!is_active[in.targets[edge]]) continue;
          apply(target, detail::message_along(program_, in.targets[edge], in, edge), thread);
          if (receiving == Receiving::first) break;
        }
      }
    });
    mark_active(false);
  }

  void push_far(std::size_t tasks) {
    const EdgeTable<Address>& far = layout_.far_out;
    const auto make = [&](std::size_t task, Mail::Outbox<Update>& outbox) {
      for (const Slot source : active_.tasks()[task]) {
        const Range edges = far.edges_of(source);
        for (std::size_t edge = edges.begin; edge < edges.end; ++edge) {
          outbox.post(
              rank_in(far.targets[edge]),
              {slot_in(far.targets[edge]), detail::message_along(program_, source, far, edge)});
        }
      }
    };
    bins_.carry(post_, tasks, make, applier());
  }

  void open_inboxes() {
    std::size_t holders = 0;
    std::vector<Update> for_hubs;
    for (const auto& slots : holders_) {
      holders += slots.size();
      for (std::size_t at = 0; layout_.hubs > 0 && at < slots.size(); ++at) {
        if (slots[at] < layout_.hubs) for_hubs.push_back({slots[at], inbox_[slots[at]]});
      }
    }
    const std::size_t grain = holders < few_edges ? holders_.size() : 1;
    context_.threads().for_ranges(holders_.size(), grain, [&](Range lanes, std::size_t thread) {
      for (auto& slots : std::span(holders_).subspan(lanes.begin, lanes.size())) {
        for (const Slot slot : slots) {
          has_mail_[slot] = false;
          if (slot >= layout_.hubs) hand_over(slot, inbox_[slot], thread);
        }
        slots.clear();
      }
    });
    if (layout_.hubs == 0) return;
    for (const auto& [hub, message] : post_.combine_at_hubs(for_hubs, typename Program::Combiner{}))
      hand_over(hub, message, 0);
  }

  Context& context_;
  const detail::Layout& layout_;
  Program& program_;
  detail::Post post_;
  detail::Bins<Message> bins_;
  detail::Frontier active_;
  detail::Frontier next_;
  Buffer<bool> is_listed_;
  std::size_t held_slots_;  // The messages for slots below it wait for the end of the step.
  Buffer<Message> inbox_;
  Buffer<bool> has_mail_;
  std::vector<detail::Padded<std::vector<Slot>>> holders_;
  std::size_t unexplored_;  // Edges of the vertices that have never been active, about.
};
}  // namespace whorl::graph
