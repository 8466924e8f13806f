#pragma once
#include <atomic>
#include <shared_mutex>

#include "whorl/graph/graph.hpp"

namespace whorl::graph::detail {
/// Numbers ids from 0 as they first come, for many threads at once.
class IdTable {
 public:
  explicit IdTable(const Context& context) : context_(context) {}

  /// Replaces each id with its number.
  void number(std::span<Id> ids);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// By number. It empties the table.
  [[nodiscard]] Buffer<Id> take_ids();

 private:
  /// Both are one more than they mean, so that zero is empty.
  struct Cell {
    std::uint64_t id = 0;
    std::uint32_t number = 0;
  };

  [[nodiscard]] std::size_t home_of(std::uint64_t id) const;
  /// The number, and whether it is new.
  [[nodiscard]] std::pair<std::uint32_t, bool> find_or_add(std::uint64_t id);
  void grow_for(std::size_t ids);

  const Context& context_;
  std::shared_mutex mutex_;
  Buffer<Cell> cells_;
  std::atomic<std::size_t> size_ = 0;
  std::atomic<std::size_t> promised_ = 0;  // The size if all ids in hand are new.
};
}  // namespace whorl::graph::detail
