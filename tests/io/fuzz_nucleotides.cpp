#include <cstdlib>

#include "whorl/io/sequence/formats.hpp"

namespace {
using namespace whorl;

/// Returns whether it is accepted.
bool parse(std::string_view text, io::LetterSink packer) try {
  io::SequenceFlaws flaws;
  const auto next = [&, piece = 1 + text.size() % 61](std::span<char> room) {
    const std::size_t bytes = text.copy(room.data(), piece);
    text.remove_prefix(bytes);
    return bytes;
  };
  if (io::is_two_bit(text)) {
    io::parse_two_bit(std::as_bytes(std::span(text)), packer, flaws, [](std::size_t) {});
  } else {
    io::parse_fasta(next, packer, flaws, [](std::size_t) {});
  }
  return true;
} catch (const InputError&) {
  return false;
}
}  // namespace

// What is accepted unpacks to letters, and to no more than the file could hold.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (sequence::NucleotidePacker packer({}); parse(text, packer)) {
    const sequence::Nucleotides all = std::move(packer).finish();
    std::vector<std::uint8_t> letters(all.letters());
    all.unpack(0, letters);
    if (letters.size() > 4 * size || std::ranges::count(letters, 0) > 0) std::abort();
  }
  if (sequence::ResiduePacker packer({}); parse(text, packer)) {
    const sequence::Residues all = std::move(packer).finish();
    const auto is_unknown = [](std::uint8_t letter) {
      return letter >= sequence::residue_names.size();
    };
    if (all.letters() > 4 * size || std::ranges::any_of(all.parts().residues, is_unknown))
      std::abort();
  }
  return 0;
}
