#pragma once
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "whorl/core/buffer.hpp"
#include "whorl/storage/output_file.hpp"

/// The file format under models and checkpoints: named sections of bytes, with a version and a
/// checksum. docs/formats.md describes it.
namespace whorl {
class Hasher;

/// All members are collective. The caller commits the file.
class ContainerWriter {
 public:
  ContainerWriter(Cluster& cluster, OutputFile& file);
  ~ContainerWriter();

  /// A section of the root's bytes.
  void add(std::string_view name, std::span<const std::byte> bytes);
  /// The same, after a section of padding that makes it begin on a cache line.
  void add_aligned(std::string_view name, std::span<const std::byte> bytes);
  /// A section of all ranks' bytes, in rank order. The root holds only a piece at a time.
  void add_shares(std::string_view name, std::span<const std::byte> share);
  void finish();

 private:
  void write(std::span<const std::byte> bytes);

  Cluster& cluster_;
  OutputFile& file_;
  std::unique_ptr<Hasher> hasher_;
  std::size_t written_ = 0;
};

/// The file is whole, but a later version of Whorl wrote it.
class NewerFormatError : public InputError {
 public:
  using InputError::InputError;
};

/// Its InputErrors leave the file's name to the caller.
class Container {
 public:
  /// Throws InputError unless the bytes are a whole and undamaged container of a known version.
  /// Of ranks that share a large file, one is enough to read all of it and `check_the_sum`.
  explicit Container(Buffer<std::byte> bytes, const Memory& memory = {}, bool check_the_sum = true);
  /// Its pages stay in memory if they take no more than half of the free budget.
  [[nodiscard]] static Container open(const std::string& path, const Memory& memory = {},
                                      bool check_the_sum = true);

  [[nodiscard]] bool has(const std::string& name) const { return sections_.contains(name); }
  /// Throws InputError if there is none of that name.
  [[nodiscard]] std::span<const std::byte> section(const std::string& name) const;
  [[nodiscard]] std::string_view text(const std::string& name) const;
  template <class T>
  [[nodiscard]] std::span<const T> items(const std::string& name) const {
    const std::span bytes = section(name);
    if (reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(T) != 0 ||
        bytes.size() % sizeof(T) != 0) {
      throw InputError("its sections are out of place");
    }
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

 private:
  Buffer<std::byte> bytes_;
  std::shared_ptr<void> reserved_;
  std::map<std::string, std::span<const std::byte>> sections_;
};
}  // namespace whorl
