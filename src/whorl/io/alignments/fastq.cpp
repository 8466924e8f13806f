#include "whorl/io/alignments/fastq.hpp"

#include <fmt/format.h>

#include "whorl/core/words.hpp"

namespace whorl::io {
namespace {
constexpr std::size_t longest_line = std::size_t{1} << 18;
constexpr std::size_t longest_name = 254;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// 0 for what is no letter.
constexpr auto letter_codes = [] {
  std::array<std::uint8_t, 256> codes{};
  const auto set = [&](std::string_view names, std::uint8_t code) {
    for (const unsigned char name : names) codes[name] = codes[name | 0x20] = code;
  };
  set(".XMRSVWYHKDBN", sequence::any_base);
  set("A", 1);
  set("C", 2);
  set("G", 4);
  set("TU", 8);
  return codes;
}();

bool is_blank(char byte) { return byte == ' ' || byte == '\t' || byte == '\r'; }
}  // namespace

align::Reads ReadParser::parse(std::size_t count) try {
  align::Reads reads;
  reads.reserve(count * letters_.size());
  while (reads.size() < count && parse_record(reads)) ++records_;
  return reads;
} catch (const InputError& error) {
  const std::string read =
      name_.empty()
          ? ""
          : fmt::format(" ({} {})", has_own_name_ ? "the read" : "after the read", shown(name_));
  throw InputError(fmt::format("record {}{}: {}", records_ + 1, read, error.what()));
}

bool ReadParser::parse_record(align::Reads& reads) {
  has_own_name_ = false;
  std::optional line = title_ ? std::exchange(title_, {}) : next_line();
  for (; line; line = next_line()) {
    if (line->starts_with(byte_order_mark)) line->remove_prefix(byte_order_mark.size());
    if (!line->empty()) break;
  }
  if (!line) return false;
  take_name(*line);
  letters_.clear();
  std::size_t lines = 0;
  const char stop = marker_ == '@' ? '+' : '>';
  for (; (line = next_line()) && !line->starts_with(stop); ++lines) take_letters(*line);
  if (marker_ == '>') {
    title_ = line;
    qualities_.assign(letters_.size(), align::Reads::no_quality);
  } else if (line) {
    take_qualities(lines);
  } else {
    throw InputError("the file ends before its qualities, so it may be cut off");
  }
  reads.add(name_, letters_, qualities_);
  return true;
}

void ReadParser::take_name(std::string_view line) {
  if (line.starts_with("BAM\1") || line.starts_with("CRAM") || line.starts_with("@HD\t") ||
      line.starts_with("@SQ\t"))
    throw InputError("this is SAM, BAM or CRAM; samtools fastq turns it into FASTQ");
  if (marker_ == 0 && line.front() != '@' && line.front() != '>')
    throw InputError("it is neither FASTQ nor FASTA (plain, .gz or .zst), which begin with @ or >");
  if (marker_ == 0) marker_ = line.front();
  if (line.front() != marker_)
    throw InputError(fmt::format("it should begin with {}, and begins {}", marker_, shown(line)));
  line = trimmed(line.substr(1));
  std::string_view name(line.begin(), std::ranges::find_if(line, is_blank));
  if (name.size() > 2 && (name.ends_with("/1") || name.ends_with("/2"))) name.remove_suffix(2);
  if (name.empty()) throw InputError("it has no name");
  name_ = name;
  has_own_name_ = true;
  if (name.size() > longest_name || name.front() == '@' ||
      std::ranges::any_of(name, [](unsigned char byte) { return byte < '!' || byte > '~'; }))
    throw InputError("SAM takes names of up to 254 ASCII characters, which don't begin with @");
}

void ReadParser::take_letters(std::string_view line) {
  if (letters_.size() + line.size() > align::max_read_bases)
    throw InputError(fmt::format("it has more than {} bases, which is the limit",
                                 grouped(align::max_read_bases)));
  letters_.resize(letters_.size() + line.size());
  const std::span added = std::span(letters_).last(line.size());
  std::ranges::transform(line, added.begin(),
                         [](unsigned char name) { return letter_codes[name]; });
  if (added.empty() || std::memchr(added.data(), 0, added.size()) == nullptr) return;
  const std::string_view foreign = line.substr(std::ranges::find(added, 0) - added.begin(), 1);
  throw InputError(fmt::format(
      "{} is no letter of DNA{}", shown(foreign),
      marker_ == '@' && added.size() < letters_.size() ? "; its line with + may be missing" : ""));
}

// A line of qualities may begin with @, so they get no more lines than the letters had.
void ReadParser::take_qualities(std::size_t lines) {
  qualities_.clear();
  for (; lines > 0 && (qualities_.empty() || qualities_.size() < letters_.size()); --lines) {
    const std::optional line = next_line();
    if (!line) break;
    qualities_.insert(qualities_.end(), line->begin(), line->end());
  }
  if (qualities_.size() != letters_.size())
    throw InputError(fmt::format(
        "it has {} and {} qualit{}{}", counted(letters_.size(), "base"), qualities_.size(),
        qualities_.size() == 1 ? "y" : "ies",
        has_ended_ && qualities_.size() < letters_.size() ? ", so the file may be cut off" : ""));
  std::uint8_t highest = 0;
  for (std::uint8_t& quality : qualities_) highest = std::max(highest, quality -= '!');
  if (highest > '~' - '!') throw InputError("its qualities must be characters from ! to ~");
}

std::optional<std::string_view> ReadParser::next_line() {
  while (true) {
    const std::string_view rest(buffer_.data() + unread_.begin, unread_.size());
    const std::size_t end = line_end_ == 0 ? std::string_view::npos : rest.find(line_end_);
    if (end != std::string_view::npos || (has_ended_ && !rest.empty())) {
      std::string_view line = rest.substr(0, end);
      unread_.begin = std::min(unread_.end, unread_.begin + line.size() + 1);
      while (!line.empty() && is_blank(line.back())) line.remove_suffix(1);
      return line;
    }
    if (has_ended_) return std::nullopt;
    if (rest.size() > longest_line)
      throw InputError("it has a line of more than 256 KiB, which no short read needs");
    std::memmove(buffer_.data(), rest.data(), rest.size());
    unread_ = {0, rest.size()};
    buffer_.resize(2 * longest_line);
    const std::size_t bytes = text_(std::span(buffer_).subspan(unread_.end));
    has_ended_ = bytes == 0;
    unread_.end += bytes;
    if (line_end_ != 0) continue;
    const std::string_view start(buffer_.data(), unread_.end);
    if (start.find('\n') != std::string_view::npos) {
      line_end_ = '\n';
    } else if (std::ranges::count(start, '\r') > (has_ended_ ? 0 : 2)) {
      line_end_ = '\r';
    }
  }
}
}  // namespace whorl::io
