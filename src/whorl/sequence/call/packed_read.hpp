#pragma once
#include <string_view>

#include "whorl/sequence/call/genome.hpp"

namespace whorl::call {
/// A run of a CIGAR, laid out as in BAM.
struct Operation {
  enum Kind : std::uint8_t { pairs, insertion, deletion, skip, clip, hard_clip, pad, same, other };

  [[nodiscard]] bool takes_read() const {
    return kind == pairs || kind == insertion || kind == clip;
  }
  [[nodiscard]] bool takes_reference() const {
    return kind == pairs || kind == deletion || kind == skip;
  }

  std::uint32_t kind : 4;
  std::uint32_t length : 28;
};

/// A letter of a read that the reference doesn't give: a mismatch, an N, or an inserted or clipped
/// one.
struct Difference {
  std::uint16_t offset;
  std::uint16_t letter;
};

/// A read, compressed against the reference. Its operations, differences and qualities follow it.
struct alignas(8) PackedRead {
  enum Flag : std::uint8_t {
    reverse = 1,
    first_mate = 2,
    second_mate = 4,
    improper = 8,
    part = 16,
    duplicate = 32
  };

  [[nodiscard]] bool has(int some) const { return (flags & some) != 0; }
  [[nodiscard]] Stretch stretch() const {
    return {contig, {static_cast<std::size_t>(position), static_cast<std::size_t>(end)}};
  }
  /// None is a hard clip or a pad, and `pairs` stands for `same` and `other`.
  [[nodiscard]] std::span<const Operation> operations() const {
    return {reinterpret_cast<const Operation*>(this + 1), operation_count};
  }
  [[nodiscard]] std::span<const Difference> differences() const {
    return {reinterpret_cast<const Difference*>(operations().data() + operation_count),
            difference_count};
  }
  [[nodiscard]] const std::uint8_t* qualities() const {
    return reinterpret_cast<const std::uint8_t*>(differences().data() + difference_count);
  }
  [[nodiscard]] std::span<const std::byte> bytes() const {
    return {
        reinterpret_cast<const std::byte*>(this),
        round_up(sizeof *this + std::size_t{4} * (operation_count + difference_count) + length, 8)};
  }
  /// The base then counts for nothing.
  void strike_out(std::size_t offset) {
    reinterpret_cast<std::uint8_t*>(
        this + 1)[std::size_t{4} * (operation_count + difference_count) + offset] = 0;
  }

  /// Calls visit(operation, position, offset) with where each begins in the contig and the read.
  template <class Visit>
  void for_operations(const Visit& visit) const {
    std::int64_t at = position;
    int offset = 0;
    for (const Operation operation : operations()) {
      visit(operation, at, offset);
      at += operation.takes_reference() ? operation.length : 0;
      offset += operation.takes_read() ? static_cast<int>(operation.length) : 0;
    }
  }
  /// Calls visit(position, offset, letter) for the differences that stand against a base.
  template <class Visit>
  void for_mismatches(const Visit& visit) const {
    std::span rest = differences();
    if (rest.empty()) return;
    for_operations([&](Operation operation, std::int64_t at, int offset) {
      const int stop = offset + (operation.takes_read() ? operation.length : 0);
      for (; !rest.empty() && std::cmp_less(rest.front().offset, stop); rest = rest.subspan(1)) {
        if (operation.kind == Operation::pairs)
          visit(at + rest.front().offset - offset, rest.front().offset, rest.front().letter);
      }
    });
  }
  /// All of them, given the `genome` that it was packed against.
  void unpack(const Genome& genome, std::vector<std::uint8_t>& letters) const;

  std::uint64_t fragment = 0;  ///< Its number in the input, where duplicates are yet to be found.
  std::uint32_t name = 0;      ///< A hash.
  std::uint32_t sample = 0;
  std::uint32_t contig = 0;
  std::uint32_t position = 0;
  std::uint32_t end = 0;
  std::uint16_t length = 0;
  std::uint16_t operation_count = 0;
  std::uint32_t difference_count = 0;
  std::uint16_t mapping_quality = 0;
  std::uint16_t flags = 0;
};

/// What BAM has for a read.
struct ReadFields {
  std::string_view name;
  std::span<const Operation> operations;
  const std::uint8_t* letter_pairs = nullptr;  ///< The qualities follow them.
  std::span<const std::uint8_t> qualities;
};

/// `head` has the sample, the contig, the position, the mapping quality and the flags. Appends
/// nothing if the read aligns no base. Throws InputError past max_read_bases.
void pack(PackedRead head, const ReadFields& fields, const Genome& genome, List<std::byte>& packed);

/// `Byte` may be const or not.
template <class Byte, class Visit>
void for_each_read(std::span<Byte> packed, const Visit& visit) {
  using Read = std::conditional_t<std::is_const_v<Byte>, const PackedRead, PackedRead>;
  while (!packed.empty()) {
    Read& read = *reinterpret_cast<Read*>(packed.data());
    packed = packed.subspan(read.bytes().size());
    visit(read);
  }
}
}  // namespace whorl::call
