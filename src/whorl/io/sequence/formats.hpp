#pragma once
#include "whorl/io/text/decoding.hpp"
#include "whorl/sequence/nucleotides.hpp"

/// The formats of DNA. Their InputErrors leave the file's name to the caller.
namespace whorl::io {
/// What was passed over.
struct SequenceFlaws {
  std::size_t empty_records = 0;
  std::size_t gap_letters = 0;
};

/// Calls `pause` with the bytes so far, at least every megabyte.
void parse_fasta(const ByteStream& text, sequence::NucleotidePacker& packer, SequenceFlaws& flaws,
                 const std::function<void(std::size_t)>& pause);

[[nodiscard]] bool is_two_bit(std::string_view signature);
/// UCSC's format, in either byte order, and with offsets of 32 or 64 bits.
void parse_two_bit(std::span<const std::byte> file, sequence::NucleotidePacker& packer,
                   SequenceFlaws& flaws, const std::function<void(std::size_t)>& pause);
}  // namespace whorl::io
