#pragma once
#include "whorl/elastic/calls.hpp"
#include "whorl/elastic/queue.hpp"
#include "whorl/runtime/pool.hpp"

namespace whorl::elastic {
/// The Pool of the process that wants a job's result. It does no tasks, and waits for theirs.
class Submission final : public Pool {
 public:
  /// Throws unless the queue and the store can be used.
  Submission(const std::string& queue, std::string store, std::size_t shards, Observer& observer);

  /// Puts the call in the queue, or attaches to the job that an equal one has made. Its data must
  /// last for as long as rounds are run.
  void post(const Call& call, std::string title, const Memory& memory);
  /// Deletes all that the queue and the store have of the job.
  void withdraw();
  /// For a summary, as of the last round.
  [[nodiscard]] std::vector<std::pair<std::string, std::size_t>> counts();
  [[nodiscard]] const std::string& job() const { return subject_.job; }
  [[nodiscard]] bool has_attached() const { return has_attached_; }

  Bytes merged(Context& context, const Round& round, const Merge& merge) override;
  void gather(Context& context, const Round& round, Audience audience, const Take& take) override;
  [[nodiscard]] std::size_t wanted_shards() const override { return shards_; }

 private:
  void enter();
  void open();
  Bytes await(Context& context, const Round& round, std::size_t task, bool is_merge);
  void explain_waiting(std::size_t workers, const std::string& job_in_turn);
  [[nodiscard]] Store store() const { return {root_, subject_.job}; }

  Observer& observer_;
  Queue queue_;
  std::string root_;
  std::size_t shards_;
  std::string title_;
  PackedCall call_;
  Subject subject_;
  bool has_attached_ = false;
  bool lacks_workers_ = false;
  std::string job_in_turn_;
};
}  // namespace whorl::elastic
