#pragma once
#include <concepts>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <utility>

#include "whorl/cluster/reduction.hpp"
#include "whorl/cluster/table.hpp"

namespace whorl {
/// A string, or a type whose bytes are its value, such as an integer.
template <class T>
concept TableKey = std::same_as<T, std::string> || std::has_unique_object_representations_v<T>;

namespace detail {
/// FNV-1a. Unlike std::hash, it is the same in every build, so all ranks place a key alike.
template <TableKey Key>
std::uint64_t stable_hash(const Key& key) {
  std::span<const std::byte> bytes = std::as_bytes(std::span(&key, 1));
  if constexpr (std::same_as<Key, std::string>) bytes = std::as_bytes(std::span(key));
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte byte : bytes)
    hash = (hash ^ static_cast<std::uint8_t>(byte)) * 0x100000001b3;
  return hash ^ hash >> 32;
}

struct StableHash {
  std::size_t operator()(const auto& key) const { return stable_hash(key); }
};

template <class Combine>
struct KeyByKey {
  template <class Entries>
  void operator()(Entries& into, Entries from) const {
    into.merge(from);
    for (const auto& [key, value] : from) Combine{}(into.at(key), value);
  }
};
}  // namespace detail

/// Values by key. A key decides its partition, and equal keys combine as they are inserted, so
/// that less travels.
template <TableKey Key, class Value, class Combine = Sum>
class KeyValueTable
    : public Table<std::unordered_map<Key, Value, detail::StableHash>, detail::KeyByKey<Combine>> {
 public:
  static constexpr PartitionId partition_count = 1024;

  [[nodiscard]] static PartitionId partition_of(const Key& key) {
    return detail::stable_hash(key) % partition_count;
  }

  void insert(const Key& key, const Value& value) {
    const auto [entry, is_new] = this->partitions()[partition_of(key)].try_emplace(key, value);
    if (!is_new) Combine{}(entry->second, value);
  }

  /// This rank's entries by key. The order inside a partition depends on the threads and ranks.
  [[nodiscard]] std::map<Key, Value> sorted() const {
    std::map<Key, Value> entries;
    for (const auto& partition : this->partitions()) {
      entries.insert(partition.second.begin(), partition.second.end());
    }
    return entries;
  }
};
}  // namespace whorl
