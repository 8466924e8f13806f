#pragma once
#include <map>
#include <memory>

#include "whorl/runtime/pool.hpp"

namespace whorl {
/// The static data of an iterative job in a Pool: runs of its items, one for each task of a round.
/// A worker makes a `Shard` when it first gets that task, and keeps it while it goes on getting it.
template <class Shard>
class Shards {
 public:
  using Make = std::function<std::unique_ptr<Shard>(Range items)>;

  /// Unless the user says otherwise, a shard has at least `least_items`.
  Shards(Context& context, std::string_view name, std::size_t items, std::size_t least_items,
         Make make)
      : context_(context), name_(name), items_(items), make_(std::move(make)) {
    constexpr std::size_t most_unasked = 64;
    const std::size_t wanted = context.pool()->wanted_shards();
    count_ = wanted > 0 ? std::min(wanted, items)
                        : std::clamp<std::size_t>(items / least_items, 1, most_unasked);
  }

  /// The sum of work(shard) over all shards, by add(total, part).
  template <class Work, class Add>
  [[nodiscard]] auto sum(const Progress& progress, const Work& work, const Add& add) {
    using Part = std::invoke_result_t<Work, Shard&>;
    const auto merge = [&](const Pool::Results& result_of) {
      auto total = from_bytes<Part>(result_of(0));
      for (std::size_t task = 1; task < count_; ++task)
        add(total, from_bytes<Part>(result_of(task)));
      return to_bytes(total);
    };
    return from_bytes<Part>(context_.pool()->merged(context_, next_round(progress, work), merge));
  }

  /// Calls take(items, work(shard)) for each shard in order.
  template <class Work, class Take>
  void gather(const Progress& progress, const Work& work, const Take& take) {
    context_.pool()->gather(context_, next_round(progress, work), Pool::Audience::all,
                            [&](std::size_t task, std::span<const std::byte> result) {
                              take(even_share(items_, task, count_),
                                   from_bytes<std::invoke_result_t<Work, Shard&>>(result));
                            });
  }

 private:
  struct Held {
    std::unique_ptr<Shard> shard;
    std::size_t last_round = 0;
  };

  template <class Work>
  Round next_round(const Progress& progress, const Work& work) {
    constexpr std::size_t rounds_kept = 4;
    ++rounds_;
    std::erase_if(
        held_, [&](const auto& entry) { return entry.second.last_round + rounds_kept < rounds_; });
    const auto work_on = [this, &work](std::size_t task, std::size_t /*thread*/) {
      Held& held = held_[task];
      held.last_round = rounds_;
      if (!held.shard) held.shard = make_(even_share(items_, task, count_));
      return to_bytes(work(*held.shard));
    };
    return {.tasks = count_,
            .work = work_on,
            .progress = [this, progress](std::size_t done) { return progress.plus(done, count_); },
            .data = name_,
            .holds = [this](std::size_t task) { return held_.contains(task); }};
  }

  Context& context_;
  std::string_view name_;
  std::size_t items_;
  Make make_;
  std::size_t count_ = 1;
  std::size_t rounds_ = 0;
  std::map<std::size_t, Held> held_;
};
}  // namespace whorl
