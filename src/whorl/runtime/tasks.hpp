#pragma once
#include <array>
#include <bit>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "whorl/runtime/context.hpp"

namespace whorl {
/// Pieces of work that need nothing of each other, and may differ widely in cost.
struct Tasks {
  std::size_t count = 0;
  /// A pure function of the task, called on any rank and thread. Calls at the same time have
  /// different `thread` numbers. A stop waits for those under way, so each should take seconds at
  /// most.
  std::function<Bytes(std::size_t task, std::size_t thread)> work;
  /// Gets the results in order, on the root's calling thread.
  std::function<void(std::size_t task, std::span<const std::byte> result)> take;
  std::string_view phase = "working";  ///< What the Observer is told, and the name in a checkpoint.
  /// Rank `task % ranks` does a task, as only that has its data.
  bool is_pinned = false;
  /// If set, all ranks call it together after some results are taken, and after the last. So `take`
  /// can pass them on through an Outbox.
  std::function<void()> meet;
};

/// Collective. Threads and ranks get tasks as they become free. If some throw, all results before
/// the first of them are taken, and every rank throws its error. With a checkpoint the results are
/// saved, and a resumed run takes them again without their work.
void run_tasks(Context& context, const Tasks& tasks);

/// Tasks that come with their inputs, as many as the root finds.
struct TaskStream {
  /// The next input, or none after the last. Called on the root's calling thread.
  std::function<std::optional<Bytes>()> feed;
  /// As for Tasks, with the input in place of the task's number.
  std::function<Bytes(std::span<const std::byte> input, std::size_t thread)> work;
  std::function<void(std::span<const std::byte> result)> take;
  std::string_view phase = "working";
  /// What the Observer is told in place of a count of tasks.
  std::function<Progress()> progress;
  std::function<void()> meet;
};

/// As run_tasks. A rank holds only a few inputs for each of its threads. A resumed run is fed from
/// the start, and throws InputError if an input is not what it was.
void run_stream(Context& context, const TaskStream& stream);

/// For the results of tasks: adds two structs that hold nothing but std::uint64_t.
template <class Counts>
[[nodiscard]] Counts sum_of_counts(const Counts& one, const Counts& other) {
  using Words = std::array<std::uint64_t, sizeof(Counts) / sizeof(std::uint64_t)>;
  auto sums = std::bit_cast<Words>(one);
  std::ranges::transform(sums, std::bit_cast<Words>(other), sums.begin(), std::plus());
  return std::bit_cast<Counts>(sums);
}
}  // namespace whorl
