#include "whorl/runtime/context.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <vector>

#include "whorl/core/machine.hpp"
#include "whorl/core/simd.hpp"
#include "whorl/runtime/stop_signals.hpp"

namespace whorl {
namespace {
Observer& nobody() {
  static Observer observer;
  return observer;
}

/// Collective. A host's ranks take the GPUs that they can see in turn. A lone one keeps to its
/// current GPU.
std::unique_ptr<Gpu> take_gpu(Cluster& cluster, const Resources& resources,
                              const std::shared_ptr<const Threads>& threads) {
  const bool wants_one = resources.device == Device::cuda;
  if (cluster.allreduce(wants_one ? 1 : 0, Max{}) == 0) {
    if (resources.gpu_memory_bytes == 0) return nullptr;
    throw UsageError("a budget of GPU memory needs the device cuda");
  }
  const auto hosts = cluster.allgather(cluster.host());
  const auto turn = std::ranges::count(std::span(hosts).first(cluster.rank()), cluster.host());
  const bool is_alone = std::ranges::count(hosts, cluster.host()) == 1;
  std::unique_ptr<Gpu> gpu;
  cluster.together([&] {
    if (!wants_one) throw UsageError("the device must be the same on all ranks");
    const auto [usable, why_none] = survey_gpus();
    if (usable.empty()) throw Error("can't use the device cuda: " + why_none);
    const auto current = std::ranges::find_if(usable, &GpuFacts::is_current);
    gpu = open_gpu(is_alone && current != usable.end()
                       ? *current
                       : usable[static_cast<std::size_t>(turn) % usable.size()],
                   resources.gpu_memory_bytes > 0 ? resources.gpu_memory_bytes : SIZE_MAX, threads);
  });
  const auto sharers = std::ranges::count(cluster.allgather(gpu->facts().uuid), gpu->facts().uuid);
  cluster.together([&] { gpu->take_share(static_cast<std::size_t>(sharers)); });
  return gpu;
}
}  // namespace

struct Context::Share {
  std::size_t cores = 1;
  std::size_t memory_bytes = 0;
  std::size_t idle_host_cores = 0;

  [[nodiscard]] std::size_t threads(const Resources& resources) const {
    return resources.threads > 0 ? resources.threads : cores;
  }
};

Context::Share Context::share_of_host(Cluster& cluster) {
  const auto my_cores = machine::allowed_cores();
  const auto hosts = cluster.allgather(cluster.host());
  const auto cores = cluster.allgather(my_cores);
  std::size_t ranks_on_host = 0;
  std::size_t ranks_on_my_cores = 0;
  std::set<int> used_cores;
  for (std::size_t rank = 0; rank < cluster.size(); ++rank) {
    if (hosts[rank] != cluster.host()) continue;
    ++ranks_on_host;
    used_cores.insert(cores[rank].begin(), cores[rank].end());
    if (std::ranges::find_first_of(cores[rank], my_cores) != cores[rank].end()) ++ranks_on_my_cores;
  }
  const std::size_t host_cores = machine::core_limit();
  const std::size_t my_share =
      std::min(my_cores.size() / ranks_on_my_cores, host_cores / ranks_on_host);
  return {.cores = std::max<std::size_t>(my_share, 1),
          .memory_bytes = machine::memory_limit_bytes() / ranks_on_host,
          .idle_host_cores = host_cores - std::min(host_cores, used_cores.size())};
}

Context::Context(Cluster& cluster, const Resources& resources)
    : Context(cluster, resources, share_of_host(cluster)) {}

Context::Context(Cluster& cluster, const Resources& resources, const Share& share)
    : cluster_(&cluster),
      memory_(resources.memory_bytes > 0 ? resources.memory_bytes : share.memory_bytes,
              share.threads(resources)),
      threads_(std::make_shared<Threads>(share.threads(resources), memory_)),
      gpu_(take_gpu(cluster, resources, threads_)),
      pool_(resources.pool),
      observer_(resources.observer != nullptr && cluster.is_root() ? resources.observer
                                                                   : &nobody()),
      wants_stop_(resources.wants_stop),
      checkpoint_(cluster, *observer_, resources.checkpoint) {
  use_simd(cluster.allreduce(widest_simd(), Min{}));
  const bool wants_more_cores = resources.threads == 0 || resources.threads > share.cores;
  if (Cluster::has_launcher() && share.idle_host_cores > 0 && wants_more_cores) {
    observer_->note(fmt::format(
        "the launcher's binding leaves {} of this host's cores idle; mpirun --bind-to none frees "
        "them",
        share.idle_host_cores));
  }
}

Context::Context(Cluster& lone_cluster, const Context& other)
    : cluster_(&lone_cluster),
      memory_(other.memory_),
      threads_(other.threads_),
      gpu_(other.gpu_),
      observer_(&nobody()),
      checkpoint_(lone_cluster, nobody(), {}) {}

Context Context::alone() const {
  static Cluster lone_cluster;
  return {lone_cluster, *this};
}

void Context::report(const Progress& progress) const {
  if (std::this_thread::get_id() == first_thread_) observer_->progress(progress);
}

bool Context::is_asked_to_stop() const {
  return (checkpoint_.is_on() && detail::StopSignals::caught() != 0) ||
         (wants_stop_ && wants_stop_());
}

void Context::stop_if_asked() {
  if (!checkpoint_.is_on() && !wants_stop_) return;
  const int signal =
      cluster_->allreduce(is_asked_to_stop() ? detail::StopSignals::caught() : -1, Max{});
  if (signal < 0) return;
  if (signal > 0) detail::StopSignals::take();
  checkpoint_.save();
  const char* outlook = checkpoint_.exists()  ? "; the same command resumes from the checkpoint"
                        : checkpoint_.is_on() ? " before there was anything to save"
                                              : "";
  throw Interrupted(
      fmt::format("stopped{}{}", signal > 0 ? fmt::format(" by SIG{}", sigabbrev_np(signal)) : "",
                  outlook),
      signal);
}

void Context::for_ranges_or_stop(std::size_t items, std::size_t grain,
                                 const std::function<void(Range)>& body) {
  cluster_->together([&] {
    threads_->for_ranges(items, grain, [&](Range range, std::size_t) {
      if (!is_asked_to_stop()) body(range);
    });
  });
  stop_if_asked();
}
}  // namespace whorl
