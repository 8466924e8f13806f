#pragma once
#include <cstddef>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "whorl/cluster/collectives.hpp"

/// Collectives between a rank's local table and a global one that is spread over the ranks.
namespace whorl {
/// Which ranks hold which ids of one table.
class Directory {
 public:
  /// Collective. The ids travel only if some rank's have changed since the last call.
  void update(Cluster& cluster, std::vector<PartitionId> my_ids) {
    if (cluster.allreduce(my_ids == my_ids_ ? 0 : 1, Max{}) == 0) return;
    my_ids_ = std::move(my_ids);
    holders_.clear();
    const auto ids = cluster.allgather(my_ids_);
    for (std::size_t rank = 0; rank < ids.size(); ++rank) {
      for (const PartitionId id : ids[rank]) holders_[id].push_back(rank);
    }
  }

  /// Ascending.
  [[nodiscard]] std::span<const std::size_t> holders(PartitionId id) const {
    const auto found = holders_.find(id);
    return found == holders_.end() ? std::span<const std::size_t>() : found->second;
  }

 private:
  std::vector<PartitionId> my_ids_;
  std::map<PartitionId, std::vector<std::size_t>> holders_;
};

/// Keep one across calls of push() and pull(), and routes are worked out only when ids change.
struct Routes {
  Directory local;
  Directory global;
};

/// Combines each local partition into the global one, on every rank that holds that id. The
/// partitioner places new ids. `local` is unchanged, so push changes, not totals.
template <class Payload, class Combiner>
void push(Cluster& cluster, const Table<Payload, Combiner>& local, Table<Payload, Combiner>& global,
          Routes& routes, const Partitioner& partitioner = {}) {
  routes.global.update(cluster, global.ids());
  std::vector<ByteWriter> writers(cluster.size());
  cluster.together([&] {
    for (const auto& [id, payload] : local.partitions()) {
      const auto holders = routes.global.holders(id);
      for (const std::size_t holder : holders) detail::pack(writers[holder], id, payload);
      if (holders.empty()) {
        detail::pack(writers[detail::owner(cluster, partitioner, id)], id, payload);
      }
    }
  });
  detail::add_parcels(cluster, global, detail::exchange(cluster, writers));
}

/// Replaces each local partition with the global one, from the lowest rank that holds it. An id
/// that `global` lacks stays as it was. Only the ids that are asked for travel.
template <class Payload, class Combiner>
void pull(Cluster& cluster, Table<Payload, Combiner>& local, const Table<Payload, Combiner>& global,
          Routes& routes) {
  routes.local.update(cluster, local.ids());
  routes.global.update(cluster, global.ids());
  std::vector<ByteWriter> writers(cluster.size());
  ByteWriter for_all;
  for (const auto& [id, payload] : global.partitions()) {
    if (routes.global.holders(id).front() != cluster.rank()) continue;
    const auto askers = routes.local.holders(id);
    if (askers.size() == cluster.size()) {
      detail::pack(for_all, id, payload);
    } else {
      for (const std::size_t asker : askers) detail::pack(writers[asker], id, payload);
    }
  }
  const auto replace = [&](std::vector<Bytes> parcels) {
    for (Bytes& parcel : parcels) {
      detail::unpack<Payload>(parcel, [&](PartitionId id, Payload payload) {
        local.partitions().at(id) = std::move(payload);
      });
    }
  };
  replace(detail::exchange(cluster, writers));
  replace(cluster.allgather_bytes(for_all.take()));
}
}  // namespace whorl
