#include <fmt/format.h>

#include <array>
#include <cstring>

#include "whorl/core/words.hpp"
#include "whorl/io/sequence/formats.hpp"

namespace whorl::io {
namespace {
constexpr std::size_t longest_title = std::size_t{1} << 20;

/// `aliases` are pairs of a letter and the one that it is read as.
constexpr auto codes_of(std::string_view names, std::string_view aliases) {
  std::array<std::uint8_t, 256> codes{};
  codes.fill(LetterSink::no_letter);
  const auto set = [&](char name, char meant) {
    const auto byte = static_cast<std::uint8_t>(name);
    codes[byte] = codes[byte | 0x20] = static_cast<std::uint8_t>(names.find(meant));
  };
  for (const char name : names) {
    if (name != '-') set(name, name);
  }
  for (; !aliases.empty(); aliases.remove_prefix(2)) set(aliases[0], aliases[1]);
  return codes;
}
constexpr auto dna_codes = codes_of(sequence::letter_names, "UTXN");
constexpr auto residue_codes = codes_of(sequence::residue_names, ".*");

/// Takes the text in pieces that may end anywhere.
class FastaParser {
 public:
  FastaParser(LetterSink packer, SequenceFlaws& flaws) : packer_(packer), flaws_(flaws) {}

  void parse(std::string_view text) {
    letters_.resize(text.size());
    while (!text.empty()) {
      text.remove_prefix(place_ == Place::title || place_ == Place::comment ? take_words(text)
                                                                            : take_letters(text));
      if (text.empty()) break;
      take_other(text.front());
      text.remove_prefix(1);
    }
    flush();
  }

  void end_record() {
    flush();
    if (!has_record_) return;
    const std::string_view title = trimmed(title_);
    const bool is_kept = packer_.end_record(title);
    if (is_kept && title.empty())
      throw InputError(fmt::format("line {}: the record has no name after its '>'", title_line_));
    flaws_.empty_records += is_kept ? 0 : 1;
    title_.clear();
  }

 private:
  enum class Place : std::uint8_t { line_start, letters, title, comment };

  std::size_t take_letters(std::string_view text) {
    std::uint8_t* const room = letters_.data() + held_;
    const auto& codes = packer_.codes();
    std::size_t count = 0;
    for (; has_record_ && count < text.size(); ++count) {
      const std::uint8_t letter = codes[static_cast<std::uint8_t>(text[count])];
      if (letter == LetterSink::no_letter) break;
      room[count] = letter;
    }
    held_ += count;
    if (count == 0) return 0;
    if (!packer_.is_for_dna()) watch(text.substr(0, count));
    place_ = Place::letters;
    last_ = 0;
    return count;
  }

  /// Any letter may be a residue, so only hints show a stray line.
  void watch(std::string_view letters) {
    const auto is_foreign = [](char name) {
      return dna_codes[static_cast<std::uint8_t>(name)] == LetterSink::no_letter;
    };
    if (flaws_.foreign_line == 0 && std::ranges::any_of(letters, is_foreign))
      flaws_.foreign_line = line_;
    if (place_ == Place::line_start) line_letters_ = 0;
    // Sequences are often written in blocks of ten.
    if (flaws_.line_of_words == 0 && last_ == ' ' && line_letters_ % 10 != 0 &&
        std::ranges::any_of(letters, [&](char name) { return name >= 'a' && is_foreign(name); }))
      flaws_.line_of_words = line_;
    line_letters_ += letters.size();
  }

  std::size_t take_words(std::string_view text) {
    const std::string_view words = text.substr(0, text.find_first_of("\r\n"));
    if (place_ == Place::title) title_ += words;
    if (title_.size() > longest_title) refuse("the title is longer than 1 MiB, which is the limit");
    if (words.find('\0') != std::string_view::npos) refuse_byte('\0');
    return words.size();
  }

  void take_other(char byte) {
    const char before = std::exchange(last_, byte);
    const bool is_first = place_ == Place::line_start;
    if (byte == '\r' || byte == '\n') {
      line_ += before == '\r' && byte == '\n' ? 0 : 1;
      place_ = Place::line_start;
    } else if (is_first && byte == '>') {
      end_record();
      has_record_ = true;
      title_line_ = line_;
      place_ = Place::title;
    } else if (is_first && (byte == ';' || byte == '#')) {
      place_ = Place::comment;
    } else if (has_record_ && byte == '-') {
      ++flaws_.gap_letters;
      place_ = Place::letters;
    } else if (!is_blank(before, byte)) {
      refuse_byte(byte);
    }
  }

  /// Files that were joined may each begin with a byte order mark.
  [[nodiscard]] bool is_blank(char before, char byte) const {
    const bool is_in_mark = byte == '\xef' || (before == '\xef' && byte == '\xbb') ||
                            (before == '\xbb' && byte == '\xbf');
    return byte == ' ' || byte == '\t' || (place_ == Place::line_start && is_in_mark);
  }

  void flush() { packer_.add(std::span(letters_).first(std::exchange(held_, 0))); }

  [[noreturn]] void refuse_byte(char byte) const {
    if (byte == '\0' || (byte & 0x80) != 0)
      refuse("this is not the plain text of a sequence; save it as UTF-8");
    if (!has_record_)
      refuse(byte == '@' ? "this looks like FASTQ, and FASTA is needed"
                         : "FASTA begins with a line such as '>name', and this does not");
    if (byte == '>')
      refuse("a '>' stands in the middle of a line, as when files are joined without a line break");
    const bool is_amino_acid = std::strchr("EFIJLOPQZefijlopqz*", byte) != nullptr;
    refuse(fmt::format("{} in the record {} is no letter of {}{}", shown({&byte, 1}),
                       shown(trimmed(title_)), packer_.is_for_dna() ? "DNA" : "a sequence",
                       is_amino_acid
                           ? "; this may be a stray line, or a protein, which takes the task blastp"
                           : ""));
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("line {}: {}", line_, cause));
  }

  LetterSink packer_;
  SequenceFlaws& flaws_;
  Place place_ = Place::line_start;
  char last_ = 0;
  std::size_t line_ = 1;
  std::size_t line_letters_ = 0;
  bool has_record_ = false;
  std::string title_;
  std::size_t title_line_ = 0;
  std::vector<std::uint8_t> letters_;
  std::size_t held_ = 0;
};
}  // namespace

const std::array<std::uint8_t, 256>& LetterSink::codes() const {
  return is_for_dna() ? dna_codes : residue_codes;
}

void parse_fasta(const ByteStream& text, LetterSink packer, SequenceFlaws& flaws,
                 const std::function<void(std::size_t)>& pause) {
  FastaParser parser(packer, flaws);
  std::string piece(std::size_t{1} << 18, '\0');
  std::size_t done = 0;
  while (const std::size_t bytes = text(piece)) {
    parser.parse(std::string_view(piece).substr(0, bytes));
    pause(done += bytes);
  }
  parser.end_record();
}
}  // namespace whorl::io
