#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "whorl/core/words.hpp"

/// Where the records and fields of delimited text are. A record ends at LF, CRLF or CR outside
/// quotes. A quote opens only at the start of a field, blanks aside. The delimiter ' ' stands for
/// any run of spaces and tabs.
namespace whorl::io {
[[nodiscard]] std::size_t count_line_breaks(std::string_view text);

struct Record {
  std::string_view text;  ///< Without its line break.
  std::size_t line = 0;   ///< Where it starts.
  bool ended = true;      ///< False if the text ends without a line break.
};

/// Walks through the records of some text.
class Records {
 public:
  Records(std::string_view text, char delimiter, std::size_t first_line = 1)
      : text_(text), delimiter_(delimiter), line_(first_line) {}

  /// Nothing at the end of the text, or at a record whose quote is never closed.
  [[nodiscard]] std::optional<Record> next();

  /// Of the record that comes next.
  [[nodiscard]] std::size_t offset() const { return offset_; }
  [[nodiscard]] std::size_t line() const { return line_; }

 private:
  std::string_view text_;
  char delimiter_;
  std::size_t offset_ = 0;
  std::size_t line_;
};

/// Replaces `fields` with the record's, still in their quotes.
void split_fields(std::string_view record, char delimiter, std::vector<std::string_view>& fields);

[[nodiscard]] inline bool is_quoted(std::string_view field) {
  return trimmed(field).starts_with('"');
}

/// A field's contents.
[[nodiscard]] std::string unquoted(std::string_view field);

[[nodiscard]] bool is_empty_field(std::string_view field);

/// Whether the row holds nothing. A lone "" is a missing value, as pandas writes one.
[[nodiscard]] bool is_blank_row(const std::vector<std::string_view>& fields);
}  // namespace whorl::io
