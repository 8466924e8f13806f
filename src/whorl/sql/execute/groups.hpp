#pragma once
#include <functional>

#include "whorl/sql/values/vector.hpp"

/// Rows as keys. NULL equals NULL here.
namespace whorl::sql {
using Hashes = std::vector<std::uint64_t>;
constexpr std::size_t most_partitions = 1024;

/// Equal for equal keys that are held alike, on all ranks.
[[nodiscard]] Hashes hashes_of(const Batch& keys);
/// `count` is a power of two, up to most_partitions.
[[nodiscard]] Picks partitions_of(const Hashes& hashes, std::size_t count);
/// Sets differs[i] where cell i of `one` is not cell rows[i] of `other`.
void mark_unequal(const Vector& one, const Vector& other, const std::uint32_t* rows, Flag* differs);

/// Numbers distinct keys from 0.
class GroupTable {
 public:
  static constexpr std::uint32_t none = UINT32_MAX;

  /// The group of each row, which is new if need be.
  [[nodiscard]] Picks insert(const Batch& keys);
  /// The group of each row, or none. Any number of threads may call it.
  [[nodiscard]] Picks find(const Batch& keys) const;

  [[nodiscard]] std::size_t size() const { return hashes_.size(); }
  [[nodiscard]] const Batch& keys() const { return keys_.batch(); }
  [[nodiscard]] const Hashes& hashes() const { return hashes_; }

 private:
  /// The groups of some rows, as far as their hashes tell.
  using Guess = std::function<Picks(const Batch&, const Hashes&)>;
  [[nodiscard]] Picks verified(const Batch& keys, Hashes hashes, const Guess& guess) const;
  [[nodiscard]] Picks insert_hashes(const Batch& keys, const Hashes& hashes);
  void make_room(std::size_t groups);

  Picks slots_ = Picks(2, none);
  Hashes hashes_;
  Builder keys_;
};
}  // namespace whorl::sql
