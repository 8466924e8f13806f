#pragma once
#include "whorl/io/graph/line_layout.hpp"

namespace whorl::io {
/// A line that doesn't parse, and where it starts in the text.
struct LineFault {
  std::size_t offset = 0;
  std::string cause;
};

/// Turns the lines of a list into rows. Each thread needs its own.
class alignas(64) LineParser {
 public:
  /// The text must be followed by a line break, and then by so many bytes that can be read.
  static constexpr std::size_t padding = 8;

  /// `dictionary` is for text ids.
  LineParser(const LineLayout& layout, const ListRequest& request, Dictionary* dictionary);

  /// Replaces rows() with those of some whole lines.
  [[nodiscard]] std::optional<LineFault> parse(std::string_view text);
  [[nodiscard]] const ListRows& rows() const { return rows_; }

 private:
  /// Reads lines of plain numbers, and returns the start of the first other one.
  const char* parse_plain(const char* at, const char* end);
  /// What follows the ids of such a line. Returns its line break, or null if it is not plain.
  const char* parse_plain_rest(const char* at);
  void parse_any(std::string_view line);
  void split(std::string_view line);
  void check_width(std::string_view line) const;
  void add_weight();

  const LineLayout& layout_;
  const ListRequest& request_;
  Dictionary* dictionary_;
  bool may_be_plain_;
  std::size_t needed_fields_;
  ListRows rows_;
  std::vector<std::string_view> fields_;
};
}  // namespace whorl::io
