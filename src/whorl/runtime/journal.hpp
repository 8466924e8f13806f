#pragma once
#include <optional>
#include <set>

#include "whorl/core/descriptor.hpp"
#include "whorl/runtime/checkpoint.hpp"

namespace whorl::detail {
/// The results of tasks, in a file of the checkpoint's folder that only grows, so that a save costs
/// no more for all that came before. Only the root opens it. An object can't grow, so in a store
/// each save adds one, whose name ends in its offset.
class Journal {
 public:
  struct Entry {
    std::uint64_t input_sum = 0;
    Bytes result;
  };

  void open(const std::string& folder, const std::string& name);
  [[nodiscard]] const std::string& path() const { return path_; }
  /// The next of an earlier run's entries, unless it is missing or damaged.
  [[nodiscard]] std::optional<Entry> read();
  /// Follows the last entry that was read or added, in place of whatever did.
  void add(std::uint64_t input_sum, std::span<const std::byte> result);

  /// A checkpoint counts entries, so they must reach the disk before it does.
  void save(StateWriter& writer) const;
  void restore(StateReader& /*reader*/) {}

 private:
  [[nodiscard]] std::string segment_at(std::uint64_t offset) const;
  void fetch_segments();
  void cut_at_end();
  void require(bool succeeded) const;

  std::string path_;
  Descriptor file_;
  std::uint64_t entries_ = 0;
  std::uint64_t end_ = 0;
  std::uint64_t stored_bytes_ = 0;
  std::set<std::uint64_t> segments_;  // That earlier runs left.
  mutable std::uint64_t uploaded_bytes_ = 0;
};
}  // namespace whorl::detail
