#pragma once
#include <atomic>
#include <bit>

#include "whorl/graph/post.hpp"

namespace whorl::graph::detail {
/// Updates that wait, sorted by where they go. One thread applies all of a bin, so it needs no
/// atomics. A bin has many short ranges of slots, because the busy vertices stand together.
template <class Message>
class Bins {
 public:
  class alignas(64) Lane {
   public:
    void add(Slot target, const Message& message) {
      bins_[(target / slots_per_range) & mask_].push_back({target, message});
    }

   private:
    friend class Bins;
    std::vector<Padded<std::vector<Update<Message>>>> bins_;
    std::size_t mask_ = 0;
  };

  Bins(const Context& context, std::size_t slots)
      : threads_(context.threads()),
        count_(std::bit_ceil(std::min<std::size_t>(
            std::max(4 * threads_.count(), slots / cached_slots), most_bins))),
        lanes_(threads_.count()) {
    for (Lane& lane : lanes_) {
      lane.bins_.resize(count_);
      lane.mask_ = count_ - 1;
    }
  }

  [[nodiscard]] Lane& lane(std::size_t thread) { return lanes_[thread]; }

  /// Calls apply(target, message, thread) for each, and returns how many there were.
  template <class Apply>
  std::size_t empty_into(const Apply& apply) {
    std::atomic<std::size_t> applied = 0;
    threads_.for_each(count_, [&](std::size_t bin, std::size_t thread) {
      std::size_t count = 0;
      for (Lane& lane : lanes_) {
        for (const auto& [target, message] : lane.bins_[bin]) apply(target, message, thread);
        count += lane.bins_[bin].size();
        lane.bins_[bin].clear();
      }
      applied += count;
    });
    return applied;
  }

  /// Collective. Takes the updates that make(task, outbox) posts to their ranks, and applies them.
  template <class Make, class Apply>
  void carry(Post& post, std::size_t tasks, const Make& make, const Apply& apply) {
    post.along_edges<Update<Message>>(
        tasks, make,
        [&](std::span<const Update<Message>> updates, std::size_t thread) {
          for (const auto& [target, message] : updates) lanes_[thread].add(target, message);
        },
        [&] { post.work().binned_updates += empty_into(apply); });
  }

 private:
  static constexpr Slot slots_per_range = 256;
  static constexpr std::size_t cached_slots = std::size_t{1} << 17;
  static constexpr std::size_t most_bins = 512;

  const Threads& threads_;
  std::size_t count_;
  std::vector<Lane> lanes_;
};
}  // namespace whorl::graph::detail
