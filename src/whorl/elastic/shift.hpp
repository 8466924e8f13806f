#pragma once
#include "whorl/elastic/cache.hpp"
#include "whorl/elastic/heartbeat.hpp"
#include "whorl/runtime/pool.hpp"

namespace whorl::elastic {
/// What a worker keeps from job to job.
struct Equipment {
  Queue& claims;   ///< For what may wait.
  Queue& commits;  ///< For what must not wait for that.
  Heartbeat& heartbeat;
  Cache& cache;
  std::atomic<std::size_t>& tasks_done;  ///< Counts those whose results were kept.
};

/// One worker's part in one job. Its members throw Interrupted if the job ends under it.
class Shift final : public Pool {
 public:
  Shift(Equipment equipment, Subject subject, Store store, std::size_t shards)
      : equipment_(equipment),
        subject_(std::move(subject)),
        store_(std::move(store)),
        shards_(shards) {}

  Bytes merged(Context& context, const Round& round, const Merge& merge) override;
  void gather(Context& context, const Round& round, Audience audience, const Take& take) override;
  [[nodiscard]] std::size_t wanted_shards() const override { return shards_; }

 private:
  struct Lost;
  /// Does tasks until the round is over, and returns the ticket of its merge, if it has one.
  std::string work_on(Context& context, const Round& round, const Merge& merge);
  /// "task" or "result". Empty once another thread has failed.
  Answer claim(const Context& context, const Round& round, bool merges,
               const std::atomic<bool>& has_failed);
  void do_task(const Round& round, const Merge& merge, std::size_t task, std::size_t thread);
  [[nodiscard]] std::string ticket_of(std::size_t task);
  /// Throws Lost after it has asked for the task to be done again.
  Bytes redeem(const std::string& ticket, std::size_t task, bool is_merge, bool is_for_all);

  Equipment equipment_;
  Subject subject_;
  Store store_;
  std::size_t shards_;
  std::mutex claiming_;
};
}  // namespace whorl::elastic
