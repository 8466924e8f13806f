#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "whorl/core/words.hpp"

namespace whorl::io {
enum class Format : std::uint8_t { csv, tsv, parquet, ipc, npy };
enum class Compression : std::uint8_t { none, gzip, zstd };

struct FileFormat {
  Format format = Format::tsv;
  Compression compression = Compression::none;  ///< Of text only.

  [[nodiscard]] bool is_text() const { return format == Format::csv || format == Format::tsv; }
};

/// What the extension says, in any letter case.
[[nodiscard]] Compression compression_of_name(std::string_view path);
[[nodiscard]] std::optional<FileFormat> format_of_name(std::string_view path);

/// What a file's first 8 bytes say. Whatever has no known signature passes for plain text.
[[nodiscard]] FileFormat format_of_signature(std::string_view first_bytes);
}  // namespace whorl::io
