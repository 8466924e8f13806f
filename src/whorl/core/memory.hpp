#pragma once
#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "whorl/core/range.hpp"

namespace whorl {
namespace detail {
struct Ledger;
struct Region;
class Allocation;
}  // namespace detail

/// A budget for the buffers that grow with the data. One that doesn't fit is *spilled*: it lives in
/// a nameless file in $TMPDIR (default /var/tmp), and its pages pass through memory as they are
/// used. It has addresses like any other, so code and results stay the same. Copies share a budget.
class Memory {
 public:
  /// No limit.
  Memory() = default;
  /// For a whole process of so many threads, so a part is set aside for all that isn't counted.
  Memory(std::size_t budget_bytes, std::size_t threads);

  [[nodiscard]] std::size_t budget_bytes() const;
  /// What further buffers may take before they spill.
  [[nodiscard]] std::size_t free_bytes() const;
  [[nodiscard]] bool has_spilled() const;

  /// Spills buffers, the largest first, until `bytes` are free or none is left. Their addresses
  /// stay. No thread may be writing to one.
  void make_room(std::size_t bytes) const;
  /// Counts `bytes` as taken for as long as the result lives.
  [[nodiscard]] std::shared_ptr<void> reserve(std::size_t bytes) const;

  /// Lets go of spilled pages if many are in memory. Threads calls it after each task, so a task
  /// should touch no more than a megabyte or two.
  void relax() const;
  /// For a plain loop over buffers: calls `body` with runs of the items in order, and relaxes.
  void for_runs(std::size_t items, const std::function<void(Range)>& body) const;

 private:
  friend class detail::Allocation;
  std::shared_ptr<detail::Ledger> ledger_;
};

/// Such as 500M or 2GiB, in powers of 1,024. Throws a UsageError that names the `option`.
[[nodiscard]] std::size_t parse_memory_size(std::string_view text,
                                            std::string_view option = "--memory");

namespace detail {
/// The bytes of a Buffer: from the heap if they are few, or else mapped.
class Allocation {
 public:
  Allocation();
  Allocation(std::size_t count, std::size_t item_bytes, const Memory& memory);
  Allocation(int file, std::size_t offset, std::size_t bytes, const Memory& memory);
  Allocation(Allocation&& other) noexcept;
  Allocation& operator=(Allocation&& other) noexcept;
  ~Allocation();

  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  void resize(std::size_t bytes, const Memory& memory);

 private:
  void* data_ = nullptr;
  std::size_t bytes_ = 0;
  std::unique_ptr<Region> region_;
};
}  // namespace detail
}  // namespace whorl
