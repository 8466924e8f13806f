#pragma once
#include <functional>
#include <string_view>

#include "whorl/runtime/context.hpp"

namespace whorl {
/// Tasks that must all be done before an analysis goes on.
struct Round {
  std::size_t tasks = 0;
  /// A pure function of the task, which may be done more than once, and by any worker.
  std::function<Bytes(std::size_t task, std::size_t thread)> work;
  std::function<Progress(std::size_t done)> progress;
  /// A worker does one for each of its threads at once. Otherwise a task has them all.
  bool is_for_one_thread = false;
  /// If set, a task prefers the worker that last did that number for this data.
  std::string_view data = {};
  /// With `data`: whether this worker has the task's part of it ready.
  std::function<bool(std::size_t task)> holds = nullptr;
};

/// The executor for workers that come and go. Each of them, and the process that waits for the
/// result, runs the whole analysis, and so meets the same rounds in the same order. Only rounds are
/// shared, and one that is over costs a latecomer no more than fetching its result.
class Pool {
 public:
  using Results = std::function<Bytes(std::size_t task)>;
  using Merge = std::function<Bytes(const Results&)>;
  using Take = std::function<void(std::size_t task, std::span<const std::byte> result)>;
  /// `submitter` is for results that no later round depends on.
  enum class Audience : std::uint8_t { all, submitter };

  virtual ~Pool() = default;

  /// `merge` is one more task, after all the others. Returns its result.
  [[nodiscard]] virtual Bytes merged(Context& context, const Round& round, const Merge& merge) = 0;
  /// `take` gets each task's result, in order.
  virtual void gather(Context& context, const Round& round, Audience audience,
                      const Take& take) = 0;
  /// Into how many parts the user has asked for data to be cut, or 0.
  [[nodiscard]] virtual std::size_t wanted_shards() const = 0;
};

/// work(), which in a pool one worker does for all.
template <class Work>
[[nodiscard]] auto once(Context& context, std::string_view phase, const Work& work) {
  if (context.pool() == nullptr) return work();
  const Round round{.progress = [&](std::size_t) { return Progress{.phase = phase, .total = 1}; }};
  return from_bytes<decltype(work())>(context.pool()->merged(
      context, round, [&](const Pool::Results&) { return to_bytes(work()); }));
}
}  // namespace whorl
