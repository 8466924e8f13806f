#pragma once
#include <functional>
#include <string>

namespace whorl::elastic {
struct WorkerOptions {
  std::string queue;
  std::string store;
  std::string cache;  ///< Empty: among the scratch files.
  std::size_t cache_bytes = std::size_t{10} << 30;
  double lease_seconds = 30;
  std::size_t threads = 0;
  std::size_t memory_bytes = 0;
};

struct WorkerLog {
  std::function<void(const std::string&)> status;
  std::function<void(const std::string&)> warning;
};

/// Works on the queue's oldest job, again and again, until SIGINT or SIGTERM. It then gives its
/// tasks back at once.
void serve(const WorkerOptions& options, const WorkerLog& log);
}  // namespace whorl::elastic
