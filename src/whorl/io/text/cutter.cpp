#include "whorl/io/text/cutter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "whorl/core/error.hpp"
#include "whorl/io/text/records.hpp"

namespace whorl::io {
namespace {
// The place after the last record that `lines` holds whole, counted from their start.
TextPlace measure(std::string_view lines, char delimiter) {
  if (lines.find('"') == std::string_view::npos) {
    const bool is_open = !lines.empty() && lines.back() != '\n' && lines.back() != '\r';
    const std::size_t count = count_line_breaks(lines) + (is_open ? 1 : 0);
    return {lines.size(), count, count};
  }
  Records records(lines, delimiter, 0);
  std::size_t count = 0;
  while (records.next()) ++count;
  return {records.offset(), records.line(), count};
}
}  // namespace

void TextChunk::narrow_to(Range wanted, char delimiter) {
  const std::size_t end = start.record + records;
  if (wanted.begin <= start.record && end <= wanted.end) return;
  Records walk(text, delimiter, start.line);
  while (start.record < wanted.begin && walk.next()) ++start.record;
  const std::size_t skipped = walk.offset();
  start.offset += skipped;
  start.line = walk.line();
  for (records = 0; start.record + records < wanted.end && walk.next();) ++records;
  text = text.substr(skipped, walk.offset() - skipped);
}

std::string_view Cutter::head(std::size_t least_bytes) {
  constexpr std::size_t few_lines = 4;
  constexpr std::size_t enough_lines = 32;
  constexpr std::size_t enough_bytes = std::size_t{1} << 20;
  for (std::size_t bytes = least_bytes;; bytes *= 2) {
    fill(bytes);
    const std::string_view lines = whole_lines(bytes);
    const std::size_t count = count_line_breaks(lines);
    if (ended_ || count >= (bytes < enough_bytes ? enough_lines : few_lines)) return lines;
    // A binary file need not have a line break.
    if (buffer_.find('\0') != std::string::npos) return buffer_;
    if (bytes < max_record_bytes) continue;
    if (count == 0) fail_endless();
    return lines;
  }
}

void Cutter::skip_to(TextPlace place) {
  buffer_.erase(0, place.offset - place_.offset);
  place_ = place;
}

std::optional<TextChunk> Cutter::next(char delimiter) {
  for (std::size_t bytes = chunk_bytes_;; bytes *= 2) {
    fill(bytes);
    if (buffer_.empty()) return std::nullopt;
    const TextPlace size = measure(whole_lines(bytes), delimiter);
    if (size.record > 0) {
      TextChunk chunk{std::exchange(buffer_, buffer_.substr(size.offset)), place_, size.record};
      chunk.text.resize(size.offset);
      place_ = {place_.offset + size.offset, place_.line + size.line, place_.record + size.record};
      return chunk;
    }
    if (bytes >= max_record_bytes || (ended_ && bytes >= buffer_.size())) fail_endless();
  }
}

ByteStream Cutter::release() {
  return [held = std::move(buffer_), used = std::size_t{0},
          rest = std::move(stream_)](std::span<char> output) mutable {
    if (used == held.size()) return rest(output);
    const std::size_t count = held.copy(output.data(), output.size(), used);
    used += count;
    return count;
  };
}

void Cutter::fill(std::size_t bytes) {
  constexpr std::size_t widest_character = 16;  // A decoder needs room for a whole one.
  std::size_t size = buffer_.size();
  if (ended_ || size >= bytes) return;
  buffer_.resize(bytes + widest_character);
  while (size < bytes && !ended_) {
    const std::size_t count = stream_(std::span(buffer_).subspan(size));
    ended_ = count == 0;
    size += count;
  }
  buffer_.resize(size);
}

// Those among the buffer's first `bytes`.
std::string_view Cutter::whole_lines(std::size_t bytes) const {
  std::string_view text = std::string_view(buffer_).substr(0, bytes);
  if (ended_ && text.size() == buffer_.size()) return text;
  if (text.ends_with('\r')) text.remove_suffix(1);  // Its LF may follow.
  while (!text.empty() && text.back() != '\n' && text.back() != '\r') text.remove_suffix(1);
  return text;
}

void Cutter::fail_endless() const {
  if (ended_ && buffer_.size() < max_record_bytes) {
    throw InputError(fmt::format(
        "line {}: a quote opens and never closes; it is stray, or the file is truncated",
        place_.line));
  }
  throw InputError(
      fmt::format("line {}: it, or a quote that opens there, runs on past the limit of "
                  "{} MiB",
                  place_.line, max_record_bytes >> 20));
}
}  // namespace whorl::io
