#pragma once
#include "whorl/sequence/nucleotides.hpp"
#include "whorl/storage/container.hpp"

/// Nucleotides in a container. docs/formats.md describes it.
namespace whorl::io {
/// What tells that a file has changed.
struct FileStamp {
  std::uint64_t bytes = 0;
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;
  bool operator==(const FileStamp&) const = default;
};

/// Not collective. The file appears whole or not at all.
void write_packed(const std::string& path, const sequence::Nucleotides& nucleotides,
                  const FileStamp& source, unsigned permissions);

/// Throws InputError unless it is sound, and of that `source`.
[[nodiscard]] sequence::Nucleotides open_packed(Container container, const FileStamp& source);
}  // namespace whorl::io
