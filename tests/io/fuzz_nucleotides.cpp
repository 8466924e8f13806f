#include <cstdlib>

#include "whorl/io/sequence/formats.hpp"

// What is accepted unpacks to letters, and to no more than the file could hold.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace whorl;
  std::string_view text(reinterpret_cast<const char*>(data), size);
  sequence::NucleotidePacker packer({});
  io::SequenceFlaws flaws;
  const auto next = [&](std::span<char> room) {
    const std::size_t bytes = text.copy(room.data(), 1 + size % 61);
    text.remove_prefix(bytes);
    return bytes;
  };
  try {
    if (io::is_two_bit(text)) {
      io::parse_two_bit(std::as_bytes(std::span(text)), packer, flaws, [](std::size_t) {});
    } else {
      io::parse_fasta(next, packer, flaws, [](std::size_t) {});
    }
  } catch (const InputError&) {
    return 0;
  }
  const sequence::Nucleotides all = std::move(packer).finish();
  std::vector<std::uint8_t> letters(all.bases());
  all.unpack(0, letters);
  if (letters.size() > 4 * size || std::ranges::count(letters, 0) > 0) std::abort();
  return 0;
}
