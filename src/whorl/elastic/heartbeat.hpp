#pragma once
#include <atomic>
#include <condition_variable>
#include <set>
#include <thread>

#include "whorl/elastic/queue.hpp"

namespace whorl::elastic {
/// A thread that tells the queue that a worker lives, and renews the leases of its tasks.
class Heartbeat {
 public:
  Heartbeat(const std::string& url, std::string worker, std::chrono::milliseconds lease);
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat();

  /// The job that the worker turns to.
  void follow(const std::string& job);
  /// Whether that has failed, or left the queue.
  [[nodiscard]] bool is_job_over() const { return is_job_over_; }
  /// The lease is renewed for as long as the result lives. All must be of one round.
  [[nodiscard]] std::shared_ptr<void> hold(std::size_t round, std::size_t task);
  [[nodiscard]] std::chrono::milliseconds lease() const { return lease_; }

 private:
  void beat();

  std::chrono::milliseconds lease_;
  bool is_dismissed_ = false;
  std::atomic<bool> is_job_over_ = false;
  Queue queue_;
  std::mutex mutex_;
  std::condition_variable dismissal_;
  Subject subject_;
  std::multiset<std::size_t> tasks_;
  std::thread thread_;
};
}  // namespace whorl::elastic
