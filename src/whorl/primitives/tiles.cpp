#include "whorl/primitives/tiles.hpp"

#include <atomic>
#include <thread>

namespace whorl::primitives::detail {
void for_chained_tiles(const Threads& threads, std::size_t items, std::size_t tile,
                       const std::function<void(Range, std::size_t, const InTurn&)>& body) {
  struct Abandoned : std::exception {};
  std::atomic<std::size_t> done = 0;
  std::atomic<bool> has_failed = false;
  // Tasks start in order, so the one that a tile waits for is running, and waits are short.
  threads.for_ranges(items, tile, [&](Range range, std::size_t thread) {
    const auto in_turn = [&](const std::function<void()>& step) {
      while (done.load(std::memory_order_acquire) != range.begin) {
        if (has_failed) throw Abandoned{};
        std::this_thread::yield();
      }
      step();
      done.store(range.end, std::memory_order_release);
    };
    try {
      body(range, thread, std::cref(in_turn));
    } catch (const Abandoned&) {
      return;
    } catch (...) {
      has_failed = true;
      throw;
    }
  });
}
}  // namespace whorl::primitives::detail
