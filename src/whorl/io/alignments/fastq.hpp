#pragma once
#include "whorl/io/text/decoding.hpp"
#include "whorl/sequence/align/align.hpp"

namespace whorl::io {
/// FASTQ or FASTA, whose records may run over several lines. A name ends at white space, and loses
/// /1 or /2. Qualities are taken as Phred+33.
class ReadParser {
 public:
  explicit ReadParser(ByteStream text) : text_(std::move(text)) {}

  /// So many reads, or those that are left. Throws InputError, with the record and its name.
  [[nodiscard]] align::Reads parse(std::size_t count);

 private:
  bool parse_record(align::Reads& reads);
  void take_name(std::string_view line);
  void take_letters(std::string_view line);
  void take_qualities(std::size_t lines);
  /// Without its end and trailing blanks. It lasts until the next call.
  std::optional<std::string_view> next_line();

  ByteStream text_;
  std::string buffer_;
  Range unread_;
  bool has_ended_ = false;
  char line_end_ = 0;
  std::optional<std::string_view> title_;  // Of a FASTA record, found by the one before.
  char marker_ = 0;                        // Of the first record.
  std::size_t records_ = 0;
  std::string name_;
  bool has_own_name_ = false;
  std::vector<std::uint8_t> letters_;
  std::vector<std::uint8_t> qualities_;
};
}  // namespace whorl::io
