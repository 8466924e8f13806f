#pragma once
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "whorl/core/range.hpp"
#include "whorl/io/file_format.hpp"
#include "whorl/io/read/input_file.hpp"
#include "whorl/io/read/request.hpp"

namespace whorl::io {
/// Puts the next bytes into a buffer and returns how many they are, which is 0 only at the end.
using ByteStream = std::function<std::size_t(std::span<char>)>;

/// Some of a file's bytes, as they are.
[[nodiscard]] ByteStream raw_bytes(const InputFile& file, Range bytes);

/// The members of a file that was joined with cat follow each other.
[[nodiscard]] ByteStream decompressed(ByteStream source, Compression compression);

/// A file's text, decompressed, and converted to UTF-8 if `encoding` names one.
[[nodiscard]] ByteStream decoded_text(const InputFile& file, const std::string& encoding);

[[nodiscard]] ByteStream with_tabs_for_double_colons(ByteStream source);

[[nodiscard]] bool is_utf8(std::string_view text);
/// For a typed table, which holds nothing else: other text gets '?' for all beyond ASCII.
[[nodiscard]] std::string as_utf8(std::string text);

/// Throws InputError, with the line, unless `text` is UTF-8 without zero bytes.
void require_text(std::string_view text, std::size_t first_line, const Request& request);

/// Throws InputError if `start` is that of a well-known kind of file that is no text table.
void refuse_other_formats(std::string_view start);
}  // namespace whorl::io
