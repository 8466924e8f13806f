#pragma once
#include "whorl/io/text/decoding.hpp"
#include "whorl/sequence/nucleotides.hpp"
#include "whorl/sequence/residues.hpp"

/// The formats of sequences. Their InputErrors leave the file's name to the caller.
namespace whorl::io {
/// What was passed over.
struct SequenceFlaws {
  std::size_t empty_records = 0;
  std::size_t gap_letters = 0;
  // Lines of residues, or 0: the first with a letter that DNA lacks, and the first that has words.
  std::size_t foreign_line = 0;
  std::size_t line_of_words = 0;
};

/// Either kind of packer, as a parser sees it.
class LetterSink {
 public:
  // NOLINTBEGIN(*-explicit-*)
  LetterSink(sequence::NucleotidePacker& packer) : dna_(&packer) {}
  LetterSink(sequence::ResiduePacker& packer) : any_(&packer) {}
  // NOLINTEND(*-explicit-*)

  [[nodiscard]] bool is_for_dna() const { return dna_ != nullptr; }
  /// In the packer's own code.
  void add(std::span<const std::uint8_t> letters) const {
    is_for_dna() ? dna_->add(letters) : any_->add(letters);
  }
  [[nodiscard]] bool end_record(std::string_view title) const {
    return is_for_dna() ? dna_->end_record(title) : any_->end_record(title);
  }
  /// By byte, or `no_letter`.
  [[nodiscard]] const std::array<std::uint8_t, 256>& codes() const;
  static constexpr std::uint8_t no_letter = 255;

 private:
  sequence::NucleotidePacker* dna_ = nullptr;
  sequence::ResiduePacker* any_ = nullptr;
};

/// Calls `pause` with the bytes so far, at least every megabyte.
void parse_fasta(const ByteStream& text, LetterSink packer, SequenceFlaws& flaws,
                 const std::function<void(std::size_t)>& pause);

[[nodiscard]] bool is_two_bit(std::string_view signature);
/// UCSC's format, in either byte order, and with offsets of 32 or 64 bits.
void parse_two_bit(std::span<const std::byte> file, LetterSink packer, SequenceFlaws& flaws,
                   const std::function<void(std::size_t)>& pause);
}  // namespace whorl::io
