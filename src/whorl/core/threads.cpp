#include "whorl/core/threads.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <optional>

#include "whorl/core/error.hpp"

namespace whorl {
namespace {
thread_local int unaided = 0;
}  // namespace

Threads::Unaided::Unaided() { ++unaided; }
Threads::Unaided::~Unaided() { --unaided; }

struct Threads::Arena {
  std::optional<tbb::global_control> more_threads_than_cores;
  tbb::task_arena arena;
};

Threads::Threads(std::size_t count, Memory memory)
    : count_(count), memory_(std::move(memory)), arena_(std::make_unique<Arena>()) {
  if (count < 1 || count > max_count) {
    throw UsageError(fmt::format("the number of threads must be from 1 to {}", max_count));
  }
  if (count == 1) return;
  const auto concurrency = static_cast<int>(count);
  if (concurrency > tbb::info::default_concurrency()) {
    arena_->more_threads_than_cores.emplace(tbb::global_control::max_allowed_parallelism, count);
  }
  arena_->arena.initialize(concurrency);
}

Threads::~Threads() = default;

void Threads::for_each(std::size_t tasks,
                       const std::function<void(std::size_t, std::size_t)>& body) const {
  if (count_ == 1 || tasks <= 1 || unaided > 0) {
    for (std::size_t index = 0; index < tasks; ++index) {
      body(index, 0);
      memory_.relax();
    }
    return;
  }
  // Tasks start in index order, so when one fails, all before it have started and will finish.
  std::atomic<std::size_t> next = 0;
  std::mutex failure_mutex;
  std::size_t failed_index = tasks;
  std::exception_ptr failure;
  const auto work = [&](std::size_t thread) {
    for (std::size_t index = next++; index < tasks; index = next++) {
      try {
        body(index, thread);
        memory_.relax();
      } catch (...) {
        next = tasks;
        const std::scoped_lock lock(failure_mutex);
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
      }
    }
  };
  arena_->arena.execute([&] {
    // A task that calls this again must not take up another of the outer ones while it waits.
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(std::size_t{0}, std::min(count_, tasks), work, tbb::simple_partitioner{});
    });
  });
  if (failure) std::rethrow_exception(failure);
}

void Threads::for_ranges(std::size_t items, std::size_t grain,
                         const std::function<void(Range, std::size_t)>& body) const {
  for_each(divide_up(items, grain), [&](std::size_t index, std::size_t thread) {
    body({index * grain, std::min(items, (index + 1) * grain)}, thread);
  });
}
}  // namespace whorl
