#include "whorl/sequence/call/packed_read.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>

#include "whorl/core/error.hpp"
#include "whorl/core/hash.hpp"
#include "whorl/core/words.hpp"
#include "whorl/sequence/call/call.hpp"

namespace whorl::call {
namespace {
constexpr std::uint8_t quality_if_none = 30;

/// Spreads 16 bases of two bits into letters of four, the first in the lowest bits.
std::uint64_t as_letters(std::uint64_t bases) {
  static constexpr auto of_four = [] {
    std::array<std::uint16_t, 256> table{};
    for (unsigned four = 0; four < table.size(); ++four) {
      for (unsigned base = 0; base < 4; ++base)
        table[four] |= 1 << (four >> 2 * base & 3) << 4 * base;
    }
    return table;
  }();
  std::uint64_t letters = 0;
  for (int byte = 0; byte < 4; ++byte)
    letters |= std::uint64_t{of_four[bases >> 8 * byte & 255]} << 16 * byte;
  return letters;
}

/// Lists the differences of one read.
class Comparer {
 public:
  Comparer(const ReadFields& fields, const Genome& genome, Difference* room)
      : pairs_(fields.letter_pairs), genome_(genome), next_(room) {}

  void add_all(std::size_t offset, std::size_t count) {
    for (; count > 0; --count) add(offset++);
  }

  /// For a reference of single bases, 14 at a time. The qualities follow the letters, and with them
  /// 14 letters leave a whole word to read.
  void compare_plain(std::size_t offset, std::size_t count, std::size_t place) {
    constexpr std::uint64_t low_halves = 0x0f * sequence::in_each_byte;
    for (std::size_t done = 0; done < count; done += 14) {
      std::uint64_t word = 0;
      std::memcpy(&word, pairs_ + (offset + done) / 2, sizeof word);
      word = ((word & low_halves) << 4 | (word >> 4 & low_halves)) >> (offset + done) % 2 * 4;
      std::uint64_t unlike =
          (word ^ as_letters(genome_.bases()->window(place + done))) &
          ((std::uint64_t{1} << 4 * std::min<std::size_t>(14, count - done)) - 1);
      while (unlike != 0) {
        const int at = std::countr_zero(unlike) / 4;
        unlike &= ~(std::uint64_t{15} << 4 * at);
        if (letter(offset + done + at) != same_as_reference) add(offset + done + at);
      }
    }
  }

  void compare(std::size_t offset, std::size_t count, std::size_t contig, std::int64_t position) {
    std::vector<std::uint8_t> reference(count);
    genome_.unpack(contig, position, reference);
    for (std::size_t at = 0; at < count; ++at) {
      const unsigned own = letter(offset + at);
      if (own != reference[at] && own != same_as_reference) add(offset + at);
    }
  }

  [[nodiscard]] Difference* end() const { return next_; }

 private:
  static constexpr unsigned same_as_reference = 0;

  [[nodiscard]] unsigned letter(std::size_t offset) const {
    return pairs_[offset / 2] >> (offset % 2 == 0 ? 4 : 0) & 15;
  }
  void add(std::size_t offset) {
    const unsigned own = letter(offset);
    *next_++ = {static_cast<std::uint16_t>(offset),
                static_cast<std::uint16_t>(std::has_single_bit(own) ? own : sequence::any_base)};
  }

  const std::uint8_t* pairs_;
  const Genome& genome_;
  Difference* next_;
};

/// Puts them after the `read`, and sets its end. Returns whether they align a base.
bool put_operations(std::span<const Operation> given, PackedRead& read) {
  auto* const operations = reinterpret_cast<Operation*>(&read + 1);
  std::uint64_t end = read.position;
  std::size_t bases = 0;
  bool aligns = false;
  for (Operation one : given) {
    if (one.kind == Operation::same || one.kind == Operation::other) one.kind = Operation::pairs;
    if (one.kind > Operation::clip || one.length == 0) continue;
    aligns = aligns || one.kind == Operation::pairs;
    end += one.takes_reference() ? one.length : 0;
    bases += one.takes_read() ? one.length : 0;
    if (read.operation_count > 0 && one.takes_read() &&
        operations[read.operation_count - 1].kind == one.kind)
      operations[read.operation_count - 1].length += one.length;
    else
      operations[read.operation_count++] = one;
  }
  if (aligns && (bases != read.length || end > UINT32_MAX))
    throw InputError("its CIGAR doesn't fit its bases");
  read.end = static_cast<std::uint32_t>(end);
  return aligns;
}
}  // namespace

void PackedRead::unpack(const Genome& genome, std::vector<std::uint8_t>& letters) const {
  letters.resize(length);
  for_operations([&](Operation operation, std::int64_t at, int offset) {
    if (operation.kind == Operation::pairs)
      genome.unpack(contig, at, std::span(letters).subspan(offset, operation.length));
  });
  for (const auto [offset, letter] : differences())
    letters[offset] = static_cast<std::uint8_t>(letter);
}

void pack(PackedRead head, const ReadFields& fields, const Genome& genome,
          List<std::byte>& packed) {
  const std::size_t length = fields.qualities.size();
  if (std::max(length, fields.operations.size()) > max_read_bases)
    throw InputError(fmt::format("it has more than {} bases; the model is one of short reads",
                                 grouped(max_read_bases)));
  head.length = static_cast<std::uint16_t>(length);
  head.name = static_cast<std::uint32_t>(hash_of(std::as_bytes(std::span(fields.name))));
  const std::size_t start = packed.size();
  std::byte* const room =
      packed.extend(sizeof head + 4 * fields.operations.size() + 5 * length + 8);
  PackedRead& read = *new (room) PackedRead(head);
  packed.shorten(start);
  if (length == 0 || !put_operations(fields.operations, read)) return;

  const Range span{genome.place(read.contig, read.position), genome.place(read.contig, read.end)};
  const bool is_plain = length >= 14 && genome.bases() != nullptr &&
                        read.end <= genome.length(read.contig) &&
                        genome.bases()->ambiguities_in(span).empty();
  auto* const differences = reinterpret_cast<Difference*>(&read + 1) + read.operation_count;
  Comparer comparer(fields, genome, differences);
  read.for_operations([&](Operation operation, std::int64_t at, int offset) {
    if (operation.kind != Operation::pairs)
      comparer.add_all(offset, operation.takes_read() ? operation.length : 0);
    else if (is_plain)
      comparer.compare_plain(offset, operation.length, span.begin + (at - read.position));
    else
      comparer.compare(offset, operation.length, read.contig, at);
  });
  read.difference_count = static_cast<std::uint32_t>(comparer.end() - differences);
  auto* const qualities = reinterpret_cast<std::uint8_t*>(comparer.end());
  std::memset(qualities + length, 0, 8);
  if (fields.qualities.front() == UINT8_MAX)
    std::memset(qualities, quality_if_none, length);
  else
    std::memcpy(qualities, fields.qualities.data(), length);
  packed.shorten(start + read.bytes().size());
}
}  // namespace whorl::call
