#include <atomic>
#include <bit>

#include "whorl/graph/algorithms.hpp"
#include "whorl/graph/neighbours.hpp"
#include "whorl/graph/on_gpu.hpp"
#include "whorl/graph/saved.hpp"
#include "whorl/runtime/iterate.hpp"

namespace whorl::graph {
namespace {
/// The votes for one vertex.
class alignas(64) Ballot {
 public:
  struct Count {
    Id label = 0;
    std::size_t votes = 0;
  };

  std::vector<Id> votes;

  /// Spends the votes, and calls take(count) for each label.
  template <class Take>
  void tally(const Take& take) {
    const auto bits = static_cast<int>(std::bit_width(2 * votes.size()));
    cells_.resize(std::max(cells_.size(), std::size_t{1} << bits));
    for (const Id label : votes) {
      std::size_t at = static_cast<std::uint64_t>(label) * 0x9e3779b97f4a7c15 >> (64 - bits);
      while (cells_[at].votes > 0 && cells_[at].label != label) at = (at + 1) % (1ULL << bits);
      if (cells_[at].votes++ == 0) used_.push_back(at);
      cells_[at].label = label;
    }
    for (const std::size_t at : used_) take(std::exchange(cells_[at], {}));
    used_.clear();
    votes.clear();
  }

  static void keep_better(Count& best, Count other) {
    const bool wins =
        (other.votes > best.votes) | ((other.votes == best.votes) & (other.label < best.label));
    best = {wins ? other.label : best.label, wins ? other.votes : best.votes};
  }

  /// Spends the votes.
  [[nodiscard]] Id winner(Id without_votes) {
    constexpr std::size_t few = 8;
    Count best{without_votes};
    if (votes.size() > few) tally([&](Count count) { keep_better(best, count); });
    for (const Id label : votes)
      keep_better(best, {label, static_cast<std::size_t>(std::ranges::count(votes, label))});
    votes.clear();
    return best.label;
  }

 private:
  std::vector<Count> cells_;
  std::vector<std::size_t> used_;
};

class Propagation {
 public:
  Propagation(Context& context, const Graph& graph)
      : context_(context),
        layout_(graph.layout()),
        post_(context, graph),
        ballots_(context.threads().count()),
        before_(detail::filled<Id>(context, graph.slots(), -1)),
        is_stale_(detail::zeroed<bool>(context, graph.slots())),
        heard_out_(detail::zeroed<Id>(context, layout_.far_out.targets.size())),
        heard_in_(
            detail::zeroed<Id>(context, graph.is_directed() ? layout_.far_in.targets.size() : 0)) {}

  /// Collective. Returns how many labels changed.
  std::size_t advance(Buffer<Id>& labels) {
    ++post_.work().steps;
    if (layout_.far_out.exists()) tell_far_neighbours(labels);
    const bool counts_all = 16 * last_changes_ > layout_.vertices;
    if (!counts_all) mark_near_neighbours(labels);
    std::swap(labels, before_);
    std::atomic<std::size_t> changes = 0;
    detail::for_rows(context_, layout_.out, [&](Range slots, std::size_t thread) {
      std::size_t own = 0;
      for (auto slot = static_cast<Slot>(std::max(slots.begin, layout_.hubs)); slot < slots.end;
           ++slot) {
        const bool counts = std::exchange(is_stale_[slot], false) || counts_all;
        labels[slot] = counts ? votes_for(slot, thread).winner(before_[slot]) : before_[slot];
        own += labels[slot] != before_[slot] ? 1 : 0;
      }
      changes += own;
    });
    last_changes_ = context_.cluster().allreduce(changes.load(), Sum{});
    if (layout_.hubs > 0) last_changes_ += elect_for_hubs(labels);
    return last_changes_;
  }

  [[nodiscard]] Work work() const { return post_.total_work(); }

 private:
  struct News {
    Slot target;
    bool is_from_source;
    Address sender;
    Id label;
  };
  struct HubVotes {
    Slot target;
    Ballot::Count count;
  };

  void mark(Slot slot) { std::atomic_ref(is_stale_[slot]).store(true, std::memory_order_relaxed); }

  void mark_near_neighbours(const Buffer<Id>& labels) {
    detail::for_all(context_, labels.size(), [&](std::size_t index) {
      const auto slot = static_cast<Slot>(index);
      if (labels[slot] == before_[slot]) return;
      detail::for_either(layout_.out.row(slot), layout_.in.row(slot),
                         [&](Slot neighbour, bool) { mark(neighbour); });
    });
  }

  void tell_far_neighbours(const Buffer<Id>& labels) {
    const std::size_t tasks = layout_.far_out.tasks(8192);
    const auto make = [&](std::size_t task, Mail::Outbox<News>& outbox) {
      const Range slots = layout_.far_out.share(task, tasks);
      for (auto slot = static_cast<Slot>(slots.begin); slot < slots.end; ++slot) {
        if (labels[slot] == before_[slot]) continue;
        const Address own = address_of(context_.cluster().rank(), slot);
        for (const Address to : layout_.far_out.row(slot))
          outbox.post(rank_in(to), {slot_in(to), layout_.is_directed, own, labels[slot]});
        if (!layout_.is_directed) continue;
        for (const Address to : layout_.far_in.row(slot))
          outbox.post(rank_in(to), {slot_in(to), false, own, labels[slot]});
      }
    };
    post_.along_edges<News>(tasks, make, [&](std::span<const News> all, std::size_t) {
      for (const auto& [slot, is_from_source, sender, label] : all) {
        const EdgeTable<Address>& table = is_from_source ? layout_.far_in : layout_.far_out;
        const auto edge = std::ranges::lower_bound(table.row(slot), sender) - table.targets.begin();
        (is_from_source ? heard_in_ : heard_out_)[edge] = label;
        mark(slot);
      }
    });
  }

  Ballot& votes_for(Slot slot, std::size_t thread) {
    std::vector<Id>& votes = ballots_[thread].votes;
    const auto gather = [&](const EdgeTable<Slot>& near, const EdgeTable<Address>& far,
                            const Buffer<Id>& heard) {
      for (const Slot neighbour : near.row(slot)) votes.push_back(before_[neighbour]);
      if (far.exists())
        votes.insert(votes.end(), heard.data() + far.offsets[slot],
                     heard.data() + far.offsets[slot + 1]);
    };
    gather(layout_.out, layout_.far_out, heard_out_);
    if (layout_.is_directed) gather(layout_.in, layout_.far_in, heard_in_);
    return ballots_[thread];
  }

  std::size_t elect_for_hubs(Buffer<Id>& labels) {
    std::vector<detail::Padded<std::vector<HubVotes>>> by_thread(ballots_.size());
    context_.threads().for_each(layout_.hubs, [&](std::size_t index, std::size_t thread) {
      const auto hub = static_cast<Slot>(index);
      labels[hub] = before_[hub];
      votes_for(hub, thread).tally([&](Ballot::Count count) {
        by_thread[thread].push_back({hub, count});
      });
    });
    std::vector<HubVotes> all;
    for (const auto& some : by_thread) all.insert(all.end(), some.begin(), some.end());
    all = post_.to_homes(all);
    std::ranges::sort(
        all, {}, [](const HubVotes& some) { return std::pair(some.target, some.count.label); });
    std::vector<detail::Update<Id>> changed;
    Ballot::Count best;
    for (std::size_t at = 0; at < all.size(); ++at) {
      const auto& [hub, count] = all[at];
      const bool is_last = at + 1 == all.size() || all[at + 1].target != hub;
      if (!is_last && all[at + 1].count.label == count.label)
        all[at + 1].count.votes += count.votes;
      Ballot::keep_better(best, count);
      if (is_last && best.label != before_[hub]) changed.push_back({hub, best.label});
      if (is_last) best = {};
    }
    changed = post_.to_mirrors(changed);
    for (const auto& [hub, label] : changed) labels[hub] = label;
    return changed.size();
  }

  Context& context_;
  const detail::Layout& layout_;
  detail::Post post_;
  std::vector<Ballot> ballots_;
  Buffer<Id> before_;      // The labels one iteration back.
  Buffer<bool> is_stale_;  // A neighbour has changed.
  Buffer<Id> heard_out_;   // The label at the other end of each far edge.
  Buffer<Id> heard_in_;
  std::size_t last_changes_ = layout_.vertices;
};

struct Model {
  void save(StateWriter& writer) const {
    writer.write(changes);
    labels.save(writer);
  }
  void restore(StateReader& reader) {
    changes = reader.read<decltype(changes)>();
    labels.restore(reader);
  }

  detail::SavedValues<Id> labels;
  std::vector<std::size_t> changes;
};
}  // namespace

Result<Id> cdlp(Context& context, const Graph& graph, std::size_t max_iterations) {
  detail::refuse_gpu(context, "cdlp");
  detail::require_in_edges(graph, true);
  if (context.checkpoint().is_on()) {
    context.checkpoint().identify({{"the analysis", "cdlp"},
                                   {"the graph", detail::fingerprint(context, graph, false)},
                                   {"the limit of iterations", std::to_string(max_iterations)}},
                                  true);
  }
  Model model{{context, graph, detail::tabulate(context, graph.slots(), [&](std::size_t slot) {
                 return graph.layout().ids[slot];
               })}};
  Propagation propagation(context, graph);
  repeat(context, model, {max_iterations, "cdlp"}, [&](Model& current, const Progress&) {
    current.changes.push_back(propagation.advance(current.labels.values));
    return current.changes.back() == 0 ? Verdict::stop : Verdict::go_on;
  });
  Work work = propagation.work();
  work.steps = model.changes.size();
  work.frontiers = std::move(model.changes);
  return {graph.in_id_order(context, std::move(model.labels.values)), std::move(work)};
}
}  // namespace whorl::graph
