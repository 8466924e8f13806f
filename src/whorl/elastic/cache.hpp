#pragma once
#include <filesystem>

#include "whorl/elastic/store.hpp"

namespace whorl::elastic {
/// Copies of blobs on the local disk, which the workers of a host share. Past its budget, those
/// that were used longest ago are dropped.
class Cache {
 public:
  struct Copy {
    Buffer<std::byte> bytes;
    std::shared_ptr<void> reserved;
  };

  /// With an empty `folder`, one of this user's among the scratch files. Throws FileError.
  Cache(const std::string& folder, std::size_t budget_bytes);

  /// Nothing if the store's is missing or damaged.
  [[nodiscard]] std::optional<Copy> fetch(const Store& store, const Blob& blob,
                                          const Memory& memory);
  /// Those of tasks that this worker has fetched, which unlike inputs serve only their own job.
  void drop_results();
  /// How many this worker has had to copy from a store.
  [[nodiscard]] std::size_t fetches() const { return fetches_; }

 private:
  [[nodiscard]] Descriptor take_turn(const Blob& blob) const;
  void trim() const;

  std::filesystem::path folder_;
  std::size_t budget_bytes_;
  std::size_t fetches_ = 0;
  std::vector<std::filesystem::path> results_;
};
}  // namespace whorl::elastic
