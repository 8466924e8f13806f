#pragma once
#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "whorl/cluster/cluster.hpp"
#include "whorl/cluster/table.hpp"
#include "whorl/core/bytes.hpp"

/// Collectives on partitioned tables. Every rank calls each one, in the same order, also with an
/// empty table. Ranks may hold different ids, of any size. A combiner's error is thrown on all.
namespace whorl {
/// Names the rank that owns an id. An empty one means: the id modulo the number of ranks.
using Partitioner = std::function<std::size_t(PartitionId)>;

namespace detail {
inline std::size_t owner(const Cluster& cluster, const Partitioner& partitioner, PartitionId id) {
  const std::size_t rank = partitioner ? partitioner(id) : id % cluster.size();
  if (rank >= cluster.size()) throw Error("the partitioner named a rank that doesn't exist");
  return rank;
}

/// Calls take(id, payload) for each pair in `parcel`, and frees it.
template <class Payload, class Take>
void unpack(Bytes& parcel, const Take& take) {
  for (ByteReader reader(parcel); !reader.done();) {
    const auto id = reader.read<PartitionId>();
    take(id, reader.read<Payload>());
  }
  parcel = Bytes();
}

template <class Payload>
void pack(ByteWriter& writer, PartitionId id, const Payload& payload) {
  writer.write(id);
  writer.write(payload);
}

template <class Partitions>
Bytes pack_all(const Partitions& partitions) {
  ByteWriter writer;
  for (const auto& [id, payload] : partitions) pack(writer, id, payload);
  return writer.take();
}

template <class Payload, class Combiner>
void add_parcel(Table<Payload, Combiner>& table, Bytes& parcel) {
  unpack<Payload>(parcel, [&](PartitionId id, Payload found) { table.add(id, std::move(found)); });
}

template <class Payload, class Combiner>
void add_parcels(Cluster& cluster, Table<Payload, Combiner>& table, std::vector<Bytes> parcels) {
  cluster.together([&] {
    for (Bytes& parcel : parcels) add_parcel(table, parcel);
  });
}

inline std::vector<Bytes> exchange(Cluster& cluster, std::vector<ByteWriter>& writers) {
  std::vector<Bytes> parcels(writers.size());
  std::ranges::transform(writers, parcels.begin(), &ByteWriter::take);
  return cluster.exchange(std::move(parcels));
}
}  // namespace detail

/// Every rank ends with the root's partitions, in place of its own.
template <class Payload, class Combiner>
void broadcast(Cluster& cluster, Table<Payload, Combiner>& table, std::size_t root = 0) {
  cluster.broadcast(table.partitions(), root);
}

/// The root ends with every id, combined over all ranks. The other tables end empty.
template <class Payload, class Combiner>
void reduce(Cluster& cluster, Table<Payload, Combiner>& table, std::size_t root = 0) {
  // A binomial tree: in each round, half of the ranks that are left hand over what they have.
  const std::size_t ranks = cluster.size();
  const std::size_t place = (cluster.rank() + ranks - root) % ranks;
  for (std::size_t gap = 1; gap < ranks; gap *= 2) {
    std::vector<Bytes> arrived;
    if (place % (2 * gap) == gap) {
      const Bytes parcel = detail::pack_all(table.take());
      cluster.send(parcel, (place - gap + root) % ranks);
    } else if (place % (2 * gap) == 0 && place + gap < ranks) {
      arrived.push_back(cluster.receive((place + gap + root) % ranks));
    }
    detail::add_parcels(cluster, table, std::move(arrived));
  }
}

/// Every rank ends with all ranks' partitions. Equal ids combine.
template <class Payload, class Combiner>
void allgather(Cluster& cluster, Table<Payload, Combiner>& table) {
  if (cluster.size() == 1) return;
  auto parcels = cluster.allgather_bytes(detail::pack_all(table.partitions()));
  parcels[cluster.rank()] = Bytes();
  detail::add_parcels(cluster, table, std::move(parcels));
}

/// Each id ends on its owner alone, combined.
template <class Payload, class Combiner>
void regroup(Cluster& cluster, Table<Payload, Combiner>& table,
             const Partitioner& partitioner = {}) {
  std::vector<ByteWriter> writers(cluster.size());
  cluster.together([&] {
    std::erase_if(table.partitions(), [&](const auto& partition) {
      const std::size_t owner = detail::owner(cluster, partitioner, partition.first);
      if (owner != cluster.rank()) detail::pack(writers[owner], partition.first, partition.second);
      return owner != cluster.rank();
    });
  });
  detail::add_parcels(cluster, table, detail::exchange(cluster, writers));
}

/// Every rank ends with every id, and each rank's contribution counts once.
template <class Payload, class Combiner>
void allreduce(Cluster& cluster, Table<Payload, Combiner>& table) {
  // Two ranks send no less by regrouping first.
  if (cluster.size() > 2) regroup(cluster, table);
  allgather(cluster, table);
}

/// As above. When ranks hold mostly the same ids, it is one MPI_Allreduce.
template <class T, class Combine>
  requires NativeReduction<Combine, T>
void allreduce(Cluster& cluster, ArrayTable<T, Combine>& table) {
  if (cluster.size() == 1) return;
  std::map<PartitionId, std::size_t> lengths;
  for (const auto& [id, array] : table.partitions()) lengths.emplace(id, array.size());
  std::size_t held_by_all = 0;
  for (const auto& theirs : cluster.allgather(lengths)) {
    for (const auto& [id, length] : theirs) {
      detail::require_equal_lengths(lengths.try_emplace(id, length).first->second, length);
      held_by_all += length;
    }
  }
  std::size_t union_length = 0;
  for (const auto& entry : lengths) union_length += entry.second;
  if (held_by_all * 4 < union_length * cluster.size()) {
    allreduce<std::vector<T>, detail::ElementByElement<Combine>>(cluster, table);
    return;
  }

  // In batches that stay in the cache, so the table is never held twice.
  constexpr std::size_t batch_length = (std::size_t{256} << 10) / sizeof(T);
  std::vector<T> batch;
  std::vector<std::span<T>> arrays;
  for (auto entry = lengths.begin(); entry != lengths.end(); batch.clear(), arrays.clear()) {
    for (; entry != lengths.end() && batch.size() < batch_length; ++entry) {
      arrays.push_back(table.array(entry->first, entry->second));
      batch.insert(batch.end(), arrays.back().begin(), arrays.back().end());
    }
    cluster.allreduce_each(std::span(batch), Combine{});
    const T* combined = batch.data();
    for (const auto array : arrays) {
      std::copy_n(combined, array.size(), array.begin());
      combined += array.size();
    }
  }
}

/// Rank r's whole table moves to rank destinations[r], or with none given to the next rank round
/// the ring. Throws Error unless `destinations` names every rank once.
template <class Payload, class Combiner>
void rotate(Cluster& cluster, Table<Payload, Combiner>& table,
            std::span<const std::size_t> destinations = {}) {
  std::vector<std::size_t> ring(cluster.size());
  std::iota(ring.begin(), ring.end(), 1);
  ring.back() = 0;
  if (destinations.empty()) {
    destinations = ring;
  } else if (!std::ranges::is_permutation(destinations, ring)) {
    throw Error("a rotation must name every rank once");
  }
  const std::size_t to = destinations[cluster.rank()];
  if (to == cluster.rank()) return;
  const auto from = std::ranges::find(destinations, cluster.rank()) - destinations.begin();
  Bytes parcel = detail::pack_all(table.take());
  parcel = cluster.shift(std::move(parcel), to, static_cast<std::size_t>(from));
  detail::add_parcel(table, parcel);
}
}  // namespace whorl
