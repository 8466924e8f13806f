#include <algorithm>

#include "whorl/core/text_bytes.hpp"
#include "whorl/io/sequence/formats.hpp"

namespace whorl::io {
namespace {
constexpr std::string_view little_endian_signature = "\x43\x27\x41\x1a";
constexpr std::string_view big_endian_signature = "\x1a\x41\x27\x43";

[[noreturn]] void refuse() { throw InputError("the .2bit file is truncated or damaged"); }

struct Cursor {
  std::span<const std::byte> take(std::size_t count) {
    if (count > rest.size()) refuse();
    return std::exchange(rest, rest.subspan(count)).first(count);
  }
  std::uint64_t number(std::size_t bytes = 4) {
    std::uint64_t value = 0;
    for (std::size_t at = 0; const std::byte digit : take(bytes)) {
      value |= std::to_integer<std::uint64_t>(digit) << 8 * (is_big_endian ? bytes - 1 - at : at);
      ++at;
    }
    return value;
  }

  std::span<const std::byte> rest;
  bool is_big_endian = false;
};

/// The runs of N, in order.
std::vector<Range> read_unknown(Cursor& record, std::size_t bases) {
  const std::size_t count = record.number();
  Cursor starts{record.take(4 * count), record.is_big_endian};
  std::vector<Range> runs;
  while (runs.size() < count) {
    const std::size_t begin = starts.number();
    const std::size_t end = begin + record.number();
    if (end > bases || (!runs.empty() && begin < runs.back().end)) refuse();
    runs.push_back({begin, end});
  }
  return runs;
}

/// Leaves `record` after it.
void read_record(Cursor& record, LetterSink packer,
                 const std::function<void(std::size_t)>& advance) {
  constexpr std::size_t piece = std::size_t{1} << 18;
  const auto& codes = packer.codes();
  const std::array letters_by_code{codes['T'], codes['C'], codes['A'], codes['G']};
  const std::size_t bases = record.number();
  const std::vector<Range> unknown = read_unknown(record, bases);
  record.take(8 * record.number() + 4);  // Runs of lower case, and a reserved word.
  const std::span packed = record.take(divide_up(bases, 4));
  std::vector<std::uint8_t> letters;
  auto run = unknown.begin();
  for (std::size_t first = 0; first < bases; first += piece) {
    letters.resize(std::min(piece, bases - first));
    for (std::size_t at = 0; at < letters.size(); ++at) {
      letters[at] =
          letters_by_code[std::to_integer<unsigned>(packed[(first + at) / 4]) >> (6 - at % 4 * 2) &
                          3];
    }
    for (; run != unknown.end() && run->begin < first + letters.size(); ++run) {
      std::fill(letters.data() + (std::max(run->begin, first) - first),
                letters.data() + std::min(run->end - first, letters.size()), codes['N']);
      if (run->end > first + letters.size()) break;
    }
    packer.add(letters);
    advance(divide_up(letters.size(), 4));
  }
}
}  // namespace

bool is_two_bit(std::string_view signature) {
  return signature.starts_with(little_endian_signature) ||
         signature.starts_with(big_endian_signature);
}

void parse_two_bit(std::span<const std::byte> file, LetterSink packer, SequenceFlaws& flaws,
                   const std::function<void(std::size_t)>& pause) {
  Cursor index{file};
  index.is_big_endian = index.take(4).front() == std::byte{0x1a};
  const std::uint64_t version = index.number();
  if (version > 1) throw InputError("its version of the .2bit format is unknown");
  const std::size_t records = index.number();
  index.take(4);
  std::size_t done = 0;
  std::size_t claimed = 0;
  for (std::size_t count = 0; count < records; ++count) {
    const std::span name = index.take(index.number(1));
    Cursor record{file, index.is_big_endian};
    record.take(index.number(version == 0 ? 4 : 8));
    claimed += record.rest.size();
    read_record(record, packer, [&](std::size_t bytes) { pause(done += bytes); });
    claimed -= record.rest.size();
    // Records that overlap could make a small file unpack without end.
    if (claimed > file.size()) refuse();
    flaws.empty_records += packer.end_record(as_text(name)) ? 0 : 1;
  }
}
}  // namespace whorl::io
