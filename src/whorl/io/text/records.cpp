#include "whorl/io/text/records.hpp"

#include <algorithm>
#include <cstdint>

namespace whorl::io {
namespace {
constexpr auto npos = std::string_view::npos;

bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

bool separates(char letter, char delimiter) {
  return letter == delimiter || (delimiter == ' ' && letter == '\t');
}

// Where the quote that opens at `open` closes. Two quotes in a row stand for one.
std::size_t closing_quote(std::string_view text, std::size_t open) {
  std::size_t close = text.find('"', open + 1);
  while (close != npos && close + 1 < text.size() && text[close + 1] == '"') {
    close = text.find('"', close + 2);
  }
  return close;
}

// Where the field that starts at `at` ends, or npos inside a quote.
std::size_t field_end(std::string_view text, std::size_t at, char delimiter) {
  while (at < text.size() && is_blank(text[at]) && !separates(text[at], delimiter)) ++at;
  if (at < text.size() && text[at] == '"') at = closing_quote(text, at);
  while (at < text.size() && !separates(text[at], delimiter) && text[at] != '\n' &&
         text[at] != '\r') {
    ++at;
  }
  return at;
}
}  // namespace

// Counts in bytes, a short run at a time, because that vectorises well.
std::size_t count_line_breaks(std::string_view text) {
  if (text.empty()) return 0;
  constexpr std::size_t run = 240;
  std::size_t total = text.back() == '\n' || text.back() == '\r' ? 1 : 0;
  for (std::size_t first = 0; first + 1 < text.size(); first += run) {
    const char* letters = text.data() + first;
    const std::size_t size = std::min(run, text.size() - 1 - first);
    std::uint8_t count = 0;
    for (std::size_t at = 0; at < size; ++at) {
      count += (letters[at] == '\n') | ((letters[at] == '\r') & (letters[at + 1] != '\n'));
    }
    total += count;
  }
  return total;
}

std::optional<Record> Records::next() {
  if (offset_ == text_.size()) return std::nullopt;
  std::size_t end = field_end(text_, offset_, delimiter_);
  while (end < text_.size() && separates(text_[end], delimiter_)) {
    end = field_end(text_, end + 1, delimiter_);
  }
  if (end == npos) return std::nullopt;
  const Record record{text_.substr(offset_, end - offset_), line_, end < text_.size()};
  offset_ = end + (text_.substr(end).starts_with("\r\n") ? 2 : record.ended ? 1 : 0);
  line_ += 1 + count_line_breaks(record.text);
  return record;
}

void split_fields(std::string_view record, char delimiter, std::vector<std::string_view>& fields) {
  fields.clear();
  for (std::size_t start = 0; start <= record.size();) {
    const std::size_t end = std::min(field_end(record, start, delimiter), record.size());
    if (delimiter != ' ' || end > start) fields.push_back(record.substr(start, end - start));
    start = end + 1;
  }
}

std::string unquoted(std::string_view field) {
  if (!is_quoted(field)) return std::string(field);
  field = trimmed(field);
  const std::size_t close = std::min(closing_quote(field, 0), field.size());
  std::string contents;
  for (std::size_t at = 1; at < close; at += field[at] == '"' ? 2 : 1) contents += field[at];
  return contents.append(field.substr(std::min(close + 1, field.size())));
}

bool is_empty_field(std::string_view field) {
  return is_quoted(field) ? trimmed(unquoted(field)).empty() : trimmed(field).empty();
}

bool is_blank_row(const std::vector<std::string_view>& fields) {
  if (fields.size() == 1) return trimmed(fields.front()).empty();
  return std::ranges::all_of(fields, is_empty_field);
}
}  // namespace whorl::io
