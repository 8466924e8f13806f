#pragma once
#include <mutex>

#include "whorl/graph/graph.hpp"

namespace whorl::graph::detail {
/// An algorithm's messages to other ranks, and their counts. All members but work() are collective.
class Post {
 public:
  Post(Context& context, const Graph& graph)
      : cluster_(context.cluster()),
        mail_(cluster_, context.threads(), graph.layout().group_size) {}

  /// Mail::deliver, for messages along far edges.
  template <class Item, class Make, class Take>
  void along_edges(
      std::size_t tasks, const Make& make, const Take& take,
      const std::function<void()>& settle = [] {}, bool keeps_runs_whole = false) {
    const std::size_t before = mail_.traffic().items;
    mail_.deliver<Item>(tasks, make, take, settle, keeps_runs_whole);
    work_.edge_messages += mail_.traffic().items - before;
  }

  [[nodiscard]] std::size_t home_of(Slot hub) const { return hub % cluster_.size(); }

  /// Takes each item to the home of its `target`, a hub. Returns those that came here, by hub.
  template <class Item>
  [[nodiscard]] std::vector<Item> to_homes(const std::vector<Item>& items) {
    constexpr std::size_t run = 8192;
    const std::size_t before = mail_.traffic().items;
    std::vector<Item> arrived;
    std::mutex mutex;
    mail_.deliver<Item>(
        divide_up(items.size(), run),
        [&](std::size_t task, Mail::Outbox<Item>& outbox) {
          for (std::size_t at = task * run; at < std::min(items.size(), (task + 1) * run); ++at)
            outbox.post(home_of(items[at].target), items[at]);
        },
        [&](std::span<const Item> some, std::size_t) {
          const std::scoped_lock lock(mutex);
          arrived.insert(arrived.end(), some.begin(), some.end());
        });
    work_.hub_messages += mail_.traffic().items - before;
    std::ranges::sort(arrived, {}, &Item::target);
    return arrived;
  }

  /// What all homes have to tell the mirrors.
  template <class Item>
  [[nodiscard]] std::vector<Item> to_mirrors(const std::vector<Item>& items) {
    const std::size_t copies = items.size() * (cluster_.size() - 1);
    work_.hub_messages += copies;
    mirrored_bytes_ += copies * sizeof(Item);
    return cluster_.concatenate(items);
  }

  /// Items for hubs, from all ranks, with one `message` left for each hub.
  template <class Item, class Combiner>
  [[nodiscard]] std::vector<Item> combine_at_hubs(const std::vector<Item>& items,
                                                  Combiner combine) {
    std::vector<Item> combined;
    for (const Item& item : to_homes(items)) {
      if (combined.empty() || combined.back().target != item.target) {
        combined.push_back(item);
      } else {
        combine(combined.back().message, item.message);
      }
    }
    return to_mirrors(combined);
  }

  /// This rank's.
  [[nodiscard]] Work& work() { return work_; }
  [[nodiscard]] Work total_work() const;

 private:
  Cluster& cluster_;
  Mail mail_;
  Work work_;
  std::size_t mirrored_bytes_ = 0;
};

template <class Message>
struct Update {
  Slot target;
  Message message;
};
}  // namespace whorl::graph::detail
