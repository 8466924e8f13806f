#pragma once
#include <functional>
#include <vector>

#include "whorl/cluster/cluster.hpp"
#include "whorl/core/threads.hpp"

namespace whorl {
/// What a rank has sent to others.
struct Traffic {
  std::size_t peers = 0;  ///< The ranks that it sends parcels to.
  std::size_t items = 0;
  std::size_t parcels = 0;
  std::size_t bytes = 0;
  std::size_t relayed_bytes = 0;  ///< Of those, what was on its first of two legs.
  std::size_t waves = 0;
  std::size_t overlapped_waves = 0;  ///< Made while an earlier one was under way.
};

/// Carries many small items between all ranks, in few parcels and bounded memory.
///
/// The ranks stand in groups. An item goes first to the rank that has the sender's position in the
/// receiver's group, and from there with all others for the receiver. Items leave in waves, and
/// while the threads make one wave, two are on those legs and a fourth is being taken in.
class Mail {
 public:
  /// With a `group_size` of 1, or of all ranks, items go direct.
  Mail(Cluster& cluster, const Threads& threads, std::size_t group_size);

  /// Collective. About the root of the number of ranks, or a host if that is near. 1 if they are
  /// few.
  [[nodiscard]] static std::size_t usual_group_size(Cluster& cluster);

  template <class Item>
  class alignas(64) Outbox {
   public:
    void post(std::size_t rank, const Item& item) { items_[rank].push_back(item); }

   private:
    friend class Mail;
    std::vector<std::vector<Item>> items_;
  };

  /// Collective. Calls make(task, outbox) for each of this rank's `tasks`, which should each post
  /// some thousands of items. What arrives goes to take(items, thread), in no certain order and at
  /// the same time as `make`. After each wave, settle() runs alone.
  ///
  /// If `keeps_runs_whole`, what a task posts to a rank comes to one call, together and in order.
  template <class Item, class Make, class Take>
  void deliver(
      std::size_t tasks, const Make& make, const Take& take,
      const std::function<void()>& settle = [] {}, bool keeps_runs_whole = false) {
    static_assert(std::is_trivially_copyable_v<Item>);
    std::vector<Outbox<Item>> outboxes(threads_.count());
    for (Outbox<Item>& outbox : outboxes) outbox.items_.resize(cluster_.size());
    run({.tasks = tasks,
         .take_bytes = keeps_runs_whole ? SIZE_MAX : items_per_take * sizeof(Item),
         .make = [&](std::size_t task, std::size_t thread) { make(task, outboxes[thread]); },
         .collect =
             [&](std::size_t rank, Bytes& parcel) {
               for (Outbox<Item>& outbox : outboxes) {
                 const auto bytes = std::as_bytes(std::span(outbox.items_[rank]));
                 parcel.insert(parcel.end(), bytes.begin(), bytes.end());
                 if (rank != cluster_.rank()) traffic_.items += outbox.items_[rank].size();
                 outbox.items_[rank].clear();
               }
             },
         .take =
             [&](std::span<const std::byte> bytes, std::size_t thread) {
               take(std::span(reinterpret_cast<const Item*>(bytes.data()),
                              bytes.size() / sizeof(Item)),
                    thread);
             },
         .settle = settle});
  }

  [[nodiscard]] const Traffic& traffic() const { return traffic_; }

 private:
  static constexpr std::size_t items_per_take = 8192;

  struct Job {
    std::size_t tasks = 0;
    std::size_t take_bytes = 0;
    std::function<void(std::size_t, std::size_t)> make;
    std::function<void(std::size_t, Bytes&)> collect;
    std::function<void(std::span<const std::byte>, std::size_t)> take;
    std::function<void()> settle;
  };

  void run(const Job& job);
  void work(const Job& job, Range tasks, const std::vector<Bytes>& arrived,
            const std::function<void()>& poll) const;
  [[nodiscard]] std::vector<Bytes> pack_for_relays(const Job& job) const;
  [[nodiscard]] std::vector<Bytes> repack_for_members(const std::vector<Bytes>& parcels) const;
  [[nodiscard]] Range group_of(std::size_t rank) const;
  [[nodiscard]] std::size_t relay_for(std::size_t sender, std::size_t receiver) const;

  Cluster& cluster_;
  const Threads& threads_;
  std::size_t group_size_;
  std::vector<std::size_t> relays_;   // This rank's, one in each group.
  std::vector<std::size_t> clients_;  // Whose relay this rank is.
  std::vector<std::size_t> members_;  // Of its group.
  Traffic traffic_;
};
}  // namespace whorl
