#pragma once
#include <array>
#include <optional>
#include <string>

#include "whorl/core/buffer.hpp"
#include "whorl/core/bytes.hpp"
#include "whorl/core/descriptor.hpp"

namespace whorl::elastic {
/// Bytes in the store, known by their contents.
struct Blob {
  [[nodiscard]] static Blob of(std::span<const std::byte> contents, const Memory& memory = {});
  /// Whether they are what it stands for.
  [[nodiscard]] bool is(std::span<const std::byte> contents, const Memory& memory = {}) const;
  [[nodiscard]] std::string name() const;

  std::array<std::uint64_t, 2> checksum{};
  std::uint64_t bytes = 0;
  std::uint64_t attempt = 0;  ///< Tells apart the results of workers that did the same task.
};

/// A job's folder, in a shared folder or an object store. Failures are FileErrors.
class Store {
 public:
  /// Throws unless the `root` can be written to. A folder is made if its parent is there.
  static void check(const std::string& root);
  /// Throws unless `job` is a job's name, so that nothing from the queue leads out of the root.
  Store(const std::string& root, const std::string& job);

  [[nodiscard]] const std::string& folder() const { return folder_; }
  /// Makes the folder, with a mark that tells this store from others.
  void add_job() const;
  [[nodiscard]] bool has_job() const { return has({}); }
  [[nodiscard]] bool has(const Blob& blob) const;
  void put(const Blob& blob, std::span<const std::byte> contents) const;
  /// Not open if there is none.
  [[nodiscard]] Descriptor open(const Blob& blob) const;
  void remove(const Blob& blob) const;
  void remove_all() const;

  /// A result as the queue holds it: itself if it has at most so many bytes, or else a new Blob.
  [[nodiscard]] std::string ticket_for(std::span<const std::byte> result, std::size_t most) const;
  /// Nothing if the ticket holds the result itself.
  [[nodiscard]] static std::optional<Blob> blob_in(const std::string& ticket);
  /// Nothing if it is missing or damaged.
  [[nodiscard]] std::optional<Bytes> redeem(const std::string& ticket) const;

 private:
  void put_unflushed(const Blob& blob, std::span<const std::byte> contents) const;
  [[nodiscard]] std::string path_of(const Blob& blob) const { return folder_ + "/" + blob.name(); }

  std::string folder_;
};
}  // namespace whorl::elastic
