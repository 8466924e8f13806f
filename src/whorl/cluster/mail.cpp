#include "whorl/cluster/mail.hpp"

#include <cmath>
#include <optional>
#include <thread>

#include "whorl/cluster/parcels.hpp"

namespace whorl {
namespace {
constexpr std::size_t length_bytes = sizeof(std::uint64_t);
}  // namespace

Mail::Mail(Cluster& cluster, const Threads& threads, std::size_t group_size)
    : cluster_(cluster),
      threads_(threads),
      group_size_(group_size <= 1 ? cluster.size() : std::min(group_size, cluster.size())) {
  const std::size_t own = cluster.rank();
  for (std::size_t rank = 0; rank < cluster.size(); ++rank) {
    if (rank % group_size_ == 0) relays_.push_back(relay_for(own, rank));
    if (relay_for(rank, own) == own) clients_.push_back(rank);
    if (group_of(own).contains(rank)) members_.push_back(rank);
  }
  traffic_.peers = relays_.size() + members_.size() - 2;
}

std::size_t Mail::usual_group_size(Cluster& cluster) {
  constexpr std::size_t few_ranks = 8;
  if (cluster.size() <= few_ranks) return 1;
  const auto root = static_cast<std::size_t>(std::ceil(std::sqrt(cluster.size())));
  const auto hosts = cluster.allgather(cluster.host());
  const auto per_host = static_cast<std::size_t>(std::ranges::count(hosts, hosts.front()));
  const bool hosts_fit = std::ranges::is_sorted(hosts) && cluster.size() % per_host == 0 &&
                         2 * per_host >= root && per_host <= 2 * root;
  return hosts_fit ? per_host : root;
}

Range Mail::group_of(std::size_t rank) const {
  const std::size_t first = rank - rank % group_size_;
  return {first, std::min(first + group_size_, cluster_.size())};
}

std::size_t Mail::relay_for(std::size_t sender, std::size_t receiver) const {
  const Range group = group_of(receiver);
  return group.begin + sender % group_size_ % group.size();
}

std::vector<Bytes> Mail::pack_for_relays(const Job& job) const {
  std::vector<Bytes> parcels;
  for (const std::size_t relay : relays_) {
    Bytes& parcel = parcels.emplace_back();
    for (std::size_t rank = group_of(relay).begin; rank < group_of(relay).end; ++rank) {
      const std::size_t start = parcel.size() + length_bytes;
      parcel.resize(start);
      job.collect(rank, parcel);
      const std::uint64_t length = parcel.size() - start;
      std::memcpy(&parcel[start - length_bytes], &length, length_bytes);
    }
  }
  return parcels;
}

std::vector<Bytes> Mail::repack_for_members(const std::vector<Bytes>& parcels) const {
  std::vector<Bytes> repacked(members_.size());
  for (std::span<const std::byte> rest : parcels) {
    for (Bytes& parcel : repacked) {
      const auto items = rest.subspan(length_bytes, from_bytes<std::uint64_t>(rest));
      parcel.insert(parcel.end(), items.begin(), items.end());
      rest = rest.subspan(length_bytes + items.size());
    }
  }
  return repacked;
}

void Mail::work(const Job& job, Range tasks, const std::vector<Bytes>& arrived,
                const std::function<void()>& poll) const {
  std::vector<std::span<const std::byte>> runs;
  for (std::span<const std::byte> rest : arrived) {
    for (; !rest.empty(); rest = rest.subspan(runs.back().size()))
      runs.push_back(rest.first(std::min(rest.size(), job.take_bytes)));
  }
  const auto caller = std::this_thread::get_id();
  threads_.for_each(tasks.size() + runs.size(), [&](std::size_t index, std::size_t thread) {
    if (index < tasks.size()) {
      job.make(tasks.begin + index, thread);
    } else {
      job.take(runs[index - tasks.size()], thread);
    }
    if (std::this_thread::get_id() == caller) poll();
  });
  if (!runs.empty()) job.settle();
}

void Mail::run(const Job& job) {
  const std::size_t tasks_per_wave = 8 * threads_.count();
  const std::size_t waves = cluster_.allreduce(divide_up(job.tasks, tasks_per_wave), Max{});
  if (waves == 0) return;
  traffic_.waves += waves;
  std::vector<Bytes> made;
  std::vector<Bytes> relayed;
  std::vector<Bytes> arrived;
  // After a failure the parcels go on, so that no rank is left waiting.
  std::exception_ptr failure;
  for (std::size_t beat = 0; beat < waves + 3; ++beat) {
    std::optional<Parcels> first;
    std::optional<Parcels> second;
    const std::size_t bytes_before = traffic_.bytes;
    const auto count = [&](const Parcels& parcels) {
      traffic_.parcels += parcels.count();
      traffic_.bytes += parcels.bytes();
    };
    if (!made.empty())
      count(first.emplace(cluster_, 1, relays_, std::exchange(made, {}), clients_));
    traffic_.relayed_bytes += traffic_.bytes - bytes_before;
    if (!relayed.empty())
      count(second.emplace(cluster_, 2, members_, std::exchange(relayed, {}), members_));
    const Range tasks = beat < waves ? even_share(job.tasks, beat, waves) : Range{};
    if (tasks.size() > 0 && traffic_.bytes > bytes_before) ++traffic_.overlapped_waves;
    try {
      if (!failure) {
        work(job, tasks, arrived, [&] {
          if (first) first->poll();
          if (second) second->poll();
        });
      }
    } catch (...) {
      failure = std::current_exception();
    }
    if (beat < waves) made = pack_for_relays(job);
    if (first) relayed = repack_for_members(first->finish());
    arrived = second ? second->finish() : std::vector<Bytes>();
  }
  if (failure) std::rethrow_exception(failure);
}
}  // namespace whorl
