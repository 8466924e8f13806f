#include "whorl/elastic/heartbeat.hpp"

#include "whorl/core/error.hpp"

namespace whorl::elastic {
Heartbeat::Heartbeat(const std::string& url, std::string worker, std::chrono::milliseconds lease)
    : lease_(lease),
      queue_(url, [](const std::string& cause, bool) { throw Error(cause); }),
      subject_{"", std::move(worker)} {
  using namespace std::chrono_literals;
  beat();
  thread_ = std::thread([this, period = std::min(lease / 4, 1000ms)] {
    std::unique_lock lock(mutex_);
    while (!dismissal_.wait_for(lock, period, [&] { return is_dismissed_; })) {
      lock.unlock();
      beat();
      lock.lock();
    }
  });
}

Heartbeat::~Heartbeat() {
  std::unique_lock lock(mutex_);
  is_dismissed_ = true;
  lock.unlock();
  dismissal_.notify_all();
  thread_.join();
}

void Heartbeat::beat() try {
  std::unique_lock lock(mutex_);
  const Subject subject = subject_;
  Redis::Words arguments{std::to_string(lease_.count())};
  for (const std::size_t task : tasks_) arguments.push_back(std::to_string(task));
  lock.unlock();
  const Answer ending = queue_.ask_with("renew", subject, arguments);
  lock.lock();
  if (!ending.words.empty() && subject.job == subject_.job) is_job_over_ = true;
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the worker's own calls will meet it too.
}

void Heartbeat::follow(const std::string& job) {
  const std::scoped_lock lock(mutex_);
  subject_.job = job;
  is_job_over_ = false;
}

std::shared_ptr<void> Heartbeat::hold(std::size_t round, std::size_t task) {
  const std::scoped_lock lock(mutex_);
  subject_.round = round;
  return {nullptr, [this, entry = tasks_.insert(task)](void*) {
            const std::scoped_lock again(mutex_);
            tasks_.erase(entry);
          }};
}
}  // namespace whorl::elastic
