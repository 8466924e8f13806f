#pragma once
#include <filesystem>
#include <map>
#include <optional>

#include "whorl/core/descriptor.hpp"
#include "whorl/core/observer.hpp"
#include "whorl/storage/container.hpp"

namespace whorl::detail {
/// The numbered files of one run's checkpoints. Only the root rank has one.
class CheckpointFolder {
 public:
  /// Makes the folder if need be. Throws Error if it can't be written, or another run is using it.
  explicit CheckpointFolder(std::filesystem::path path);

  /// The newest checkpoint that is whole. Warns of each damaged one that it passes over.
  [[nodiscard]] std::optional<Container> open_newest(Observer& observer);

  [[nodiscard]] std::string next_path() const;
  /// Call it once that file is in place. Only the good one before it is kept too.
  void advance();

 private:
  [[nodiscard]] std::map<std::uint64_t, std::filesystem::path> files() const;

  std::filesystem::path path_;
  Descriptor lock_;
  std::uint64_t last_good_ = 0;
  std::uint64_t next_ = 1;
};
}  // namespace whorl::detail
