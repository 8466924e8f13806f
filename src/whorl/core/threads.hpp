#pragma once
#include <cstddef>
#include <functional>
#include <memory>

#include "whorl/core/memory.hpp"
#include "whorl/core/range.hpp"

namespace whorl {
/// The threads of one rank.
class Threads {
 public:
  static constexpr std::size_t max_count = 4096;

  /// Throws UsageError unless `count` is from 1 to max_count. `memory` is relaxed after each task.
  explicit Threads(std::size_t count, Memory memory = {});
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads();

  [[nodiscard]] std::size_t count() const { return count_; }

  /// Calls body(index, thread) for each index below `tasks`. Calls that run at the same time have
  /// different `thread` numbers, all below count(). If tasks throw, the exception of the lowest
  /// index is passed on, as a plain loop would.
  void for_each(std::size_t tasks, const std::function<void(std::size_t, std::size_t)>& body) const;

  /// As for_each, over runs of `grain` items whose edges don't depend on the number of threads.
  void for_ranges(std::size_t items, std::size_t grain,
                  const std::function<void(Range, std::size_t)>& body) const;

  /// While it lives, the thread that made it runs its loops by itself. That is for when another
  /// keeps all threads for long, as the loops would wait for them.
  class Unaided {
   public:
    Unaided();
    Unaided(const Unaided&) = delete;
    Unaided& operator=(const Unaided&) = delete;
    ~Unaided();
  };

 private:
  struct Arena;
  std::size_t count_;
  Memory memory_;
  std::unique_ptr<Arena> arena_;
};
}  // namespace whorl
