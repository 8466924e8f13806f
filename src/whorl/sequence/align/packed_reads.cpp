#include "whorl/sequence/align/packed_reads.hpp"

#include <bit>

#include "whorl/core/hash.hpp"
#include "whorl/core/random.hpp"

namespace whorl::align {
namespace {
/// Fills the words of the first strand, and of its Ns.
void pack_letters(std::span<const std::uint8_t> letters, std::uint64_t* bases,
                  std::uint64_t* unknown) {
  const auto pack = [&](std::size_t at, std::uint64_t eight) {
    bases[at / 32] |= sequence::pack_eight(eight) << at % 32 * 2;
    if (const std::uint64_t both = eight & eight >> 1 & sequence::in_each_byte; both != 0)
      unknown[at / 32] |= sequence::gather_eight(both) << at % 32 * 2;
  };
  std::size_t at = 0;
  std::uint64_t eight = 0;
  for (; at + 8 <= letters.size(); at += 8) {
    std::memcpy(&eight, &letters[at], 8);
    pack(at, eight);
  }
  eight = 0;
  for (std::size_t last = letters.size(); last > at; --last) eight = eight << 8 | letters[last - 1];
  pack(at, eight);
}
}  // namespace

void PackedReads::pack(const Reads& batch, Range some, std::uint64_t seed) {
  reads.clear();
  words.clear();
  for (std::size_t number = some.begin; number < some.end; ++number) {
    const std::span letters = batch.letters(number);
    PackedRead read{static_cast<std::uint32_t>(words.size()),
                    static_cast<std::uint16_t>(letters.size())};
    read.key = RandomStream(hash_of(std::as_bytes(std::span(batch.name(number)))) + seed).bits();
    const std::size_t each = read.strand_words();
    words.resize(words.size() + 4 * each);
    std::uint64_t* const bases = &words[read.first_word];
    std::uint64_t* const unknown = bases + 2 * each;
    pack_letters(letters, bases, unknown);
    read.has_unknown = std::any_of(unknown, unknown + each, std::identity{});
    for (std::size_t done = 0; done < letters.size(); done += 32) {
      const auto backward = [&](const std::uint64_t* forward) {
        return sequence::reversed_bases(sequence::window_before(forward, letters.size() - done));
      };
      bases[each + done / 32] = ~backward(bases);
      if (read.has_unknown) unknown[each + done / 32] = backward(unknown);
    }
    reads.push_back(read);
  }
}

Tables tables_of(const Index& index, const PackedReads& packed) {
  const std::size_t bases = index.reference().letters();
  return {index.bwt(),
          index.reference().parts().words.data(),
          static_cast<std::int64_t>(bases),
          std::clamp(static_cast<int>(std::bit_width(bases) + 5) / 2, 14, shortest_seed),
          packed.reads.data(),
          packed.words.data()};
}
}  // namespace whorl::align
