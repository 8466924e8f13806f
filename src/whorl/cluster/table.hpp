#pragma once
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "whorl/cluster/reduction.hpp"
#include "whorl/core/error.hpp"

namespace whorl {
using PartitionId = std::uint64_t;

/// One rank's part of a partitioned table: payloads by id. Adding an id that is already there calls
/// `Combiner{}(Payload& into, Payload&& from)`, whose result must not depend on the order of calls.
/// collectives.hpp moves partitions between ranks.
template <class PayloadType, class Combiner>
class Table {
 public:
  using Payload = PayloadType;
  using Partitions = std::map<PartitionId, Payload>;

  void add(PartitionId id, Payload payload) {
    const auto place = partitions_.lower_bound(id);
    if (place != partitions_.end() && place->first == id) {
      Combiner{}(place->second, std::move(payload));
    } else {
      partitions_.emplace_hint(place, id, std::move(payload));
    }
  }

  void add_all(Partitions others) {
    partitions_.merge(others);
    for (auto& [id, payload] : others) add(id, std::move(payload));
  }

  [[nodiscard]] const Partitions& partitions() const { return partitions_; }
  [[nodiscard]] Partitions& partitions() { return partitions_; }
  /// Leaves the table empty.
  [[nodiscard]] Partitions take() { return std::exchange(partitions_, {}); }

  [[nodiscard]] std::vector<PartitionId> ids() const {
    std::vector<PartitionId> ids;
    ids.reserve(partitions_.size());
    for (const auto& partition : partitions_) ids.push_back(partition.first);
    return ids;
  }

 private:
  Partitions partitions_;
};

/// The combiner of a table in which each id has one holder.
struct NeverCombined {
  template <class Payload>
  void operator()(Payload& /*into*/, const Payload& /*from*/) const {
    throw Error("two partitions have the same id, in a table that can't combine them");
  }
};

namespace detail {
inline void require_equal_lengths(std::size_t one, std::size_t other) {
  if (one == other) return;
  throw Error("can't combine arrays of " + std::to_string(one) + " and " + std::to_string(other) +
              " elements");
}

template <class Combine>
struct ElementByElement {
  template <class T>
  void operator()(std::vector<T>& into, const std::vector<T>& from) const {
    require_equal_lengths(into.size(), from.size());
    for (std::size_t index = 0; index < into.size(); ++index) Combine{}(into[index], from[index]);
  }
};
}  // namespace detail

/// A dense array for each id, combined element by element. Unequal lengths are an Error.
template <class T, class Combine = Sum>
class ArrayTable : public Table<std::vector<T>, detail::ElementByElement<Combine>> {
 public:
  /// The array of `id`. A new one is filled with the value that changes nothing, such as 0.
  [[nodiscard]] std::span<T> array(PartitionId id, std::size_t length) {
    auto& values =
        this->partitions().try_emplace(id, length, Combine::template identity<T>).first->second;
    detail::require_equal_lengths(values.size(), length);
    return values;
  }
};
}  // namespace whorl
