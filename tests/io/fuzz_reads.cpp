#include <cstdlib>

#include "whorl/io/alignments/fastq.hpp"

namespace {
using namespace whorl;

/// Nothing if it is refused.
std::optional<align::Reads> parse(std::string_view text, std::size_t piece) try {
  const io::Compression compression = io::format_of_signature(text.substr(0, 8)).compression;
  const auto next = [&](std::span<char> room) {
    const std::size_t bytes = text.copy(room.data(), std::min(piece, room.size()));
    text.remove_prefix(bytes);
    return bytes;
  };
  return io::ReadParser(io::decompressed(next, compression)).parse(1000);
} catch (const InputError&) {
  return std::nullopt;
}
}  // namespace

// What is accepted has sound names and letters, however the bytes arrive.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const auto whole = parse(text, size + 1);
  const auto in_pieces = parse(text, 1 + size % 13);
  if (!whole || !in_pieces) return 0;
  // A stream with both kinds of line ends is judged by how it begins.
  if (text.find('\r') == std::string_view::npos && to_bytes(*whole) != to_bytes(*in_pieces))
    std::abort();
  for (std::size_t read = 0; read < whole->size(); ++read) {
    if (whole->name(read).find_first_of("\t\r\n ") != std::string_view::npos ||
        std::ranges::count(whole->letters(read), 0) > 0)
      std::abort();
  }
  return 0;
}
