#pragma once
#include <thread>

#include <cstddef>

#include "whorl/cluster/cluster.hpp"
#include "whorl/core/gpu.hpp"
#include "whorl/core/observer.hpp"
#include "whorl/core/threads.hpp"
#include "whorl/runtime/checkpoint.hpp"

namespace whorl {
class Pool;

/// What a run may use. Results never depend on any of it.
struct Resources {
  std::size_t threads = 0;       ///< Per rank. 0: this rank's share of the cores it may run on.
  std::size_t memory_bytes = 0;  ///< Per rank. 0: this rank's share of its host's memory.
  Observer* observer = nullptr;  ///< Hears the root rank only. Must outlive the Context.
  CheckpointOptions checkpoint;
  /// Asked often, from any thread. Once it says yes, it must go on saying so. All ranks set one, or
  /// none.
  std::function<bool()> wants_stop;
  Device device = Device::automatic;  ///< The same on all ranks. Each rank takes one GPU.
  std::size_t gpu_memory_bytes = 0;   ///< Per rank. 0: its share of what its GPU has free.
  /// Workers that do the analysis's rounds. Must outlive the Context.
  Pool* pool = nullptr;
};

/// Where an analysis runs: the first argument of every one.
class Context {
 public:
  /// Collective. It also sets the instruction set to the widest that all ranks have. Throws Error
  /// if Device::cuda is asked for, and some rank has no usable GPU.
  explicit Context(Cluster& cluster, const Resources& resources = {});

  [[nodiscard]] Cluster& cluster() const { return *cluster_; }
  [[nodiscard]] const Threads& threads() const { return *threads_; }
  [[nodiscard]] const Memory& memory() const { return memory_; }
  /// Null if the run is on the CPU.
  [[nodiscard]] Gpu* gpu() const { return gpu_.get(); }
  /// Null unless the run is on elastic workers.
  [[nodiscard]] Pool* pool() const { return pool_; }
  [[nodiscard]] Observer& observer() const { return *observer_; }
  [[nodiscard]] Checkpoint& checkpoint() { return checkpoint_; }

  /// The same threads, memory and GPU, for work that this rank does by itself, unheard, unsaved and
  /// never stopped.
  [[nodiscard]] Context alone() const;

  /// Tells the observer, if this is the thread that made the Context.
  void report(const Progress& progress) const;

  /// Whether this rank has been asked to stop. Long work may then skip ahead to stop_if_asked().
  [[nodiscard]] bool is_asked_to_stop() const;
  /// Collective. If any rank has been asked, saves the checkpoint and throws Interrupted, so call
  /// it only where the kept values are consistent.
  void stop_if_asked();
  /// Collective. Threads::for_ranges that ends early in stop_if_asked(), and throws on all ranks.
  void for_ranges_or_stop(std::size_t items, std::size_t grain,
                          const std::function<void(Range)>& body);

 private:
  struct Share;
  static Share share_of_host(Cluster& cluster);
  Context(Cluster& cluster, const Resources& resources, const Share& share);
  Context(Cluster& lone_cluster, const Context& other);

  Cluster* cluster_;
  Memory memory_;
  std::shared_ptr<const Threads> threads_;
  std::shared_ptr<Gpu> gpu_;
  Pool* pool_ = nullptr;
  Observer* observer_;
  std::function<bool()> wants_stop_;
  std::thread::id first_thread_ = std::this_thread::get_id();
  Checkpoint checkpoint_;
};
}  // namespace whorl
