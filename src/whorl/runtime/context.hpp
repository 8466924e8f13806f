#pragma once
#include <cstddef>

#include "whorl/cluster/cluster.hpp"
#include "whorl/core/observer.hpp"
#include "whorl/core/threads.hpp"

namespace whorl {
/// What a run may use. Results never depend on any of it.
struct Resources {
  std::size_t threads = 0;       ///< Per rank. 0: this rank's share of the cores it may run on.
  std::size_t memory_bytes = 0;  ///< Per rank. 0: this rank's share of its host's memory.
  Observer* observer = nullptr;  ///< Hears the root rank only. Must outlive the Context.
};

/// Where an analysis runs: the first argument of every one.
class Context {
 public:
  /// Collective. It also sets the instruction set to the widest that all ranks have.
  explicit Context(Cluster& cluster, const Resources& resources = {});

  [[nodiscard]] Cluster& cluster() const { return *cluster_; }
  [[nodiscard]] const Threads& threads() const { return threads_; }
  [[nodiscard]] std::size_t memory_bytes() const { return memory_bytes_; }
  [[nodiscard]] Observer& observer() const { return *observer_; }

 private:
  struct Share;
  static Share share_of_host(Cluster& cluster);
  Context(Cluster& cluster, const Resources& resources, const Share& share);

  Cluster* cluster_;
  Threads threads_;
  std::size_t memory_bytes_;
  Observer* observer_;
};
}  // namespace whorl
