#pragma once
#include "whorl/sequence/records.hpp"
#include "whorl/sequence/two_bits.hpp"

namespace whorl::sequence {
/// A letter is the set of bases that it may be: bit 0 for A, then C, G and T. This spells each.
constexpr std::string_view letter_names = "-ACMGRSVTWYHKDBN";
constexpr std::uint8_t any_base = 15;

[[nodiscard]] constexpr std::uint8_t complement(std::uint8_t letter) {
  return static_cast<std::uint8_t>((letter & 1) << 3 | (letter & 2) << 1 | (letter & 4) >> 1 |
                                   letter >> 3);
}

/// A run of one letter that is not a single base. It lies within a record.
struct Ambiguity {
  std::uint64_t begin = 0;
  std::uint32_t length = 0;
  std::uint32_t letter = 0;
};

/// DNA records end to end, at two bits a base. Copies share the bytes.
class Nucleotides : public Records {
 public:
  /// As a cache file has them.
  struct Parts {
    /// Base i is bits 2 (i % 32) and up of word i / 32: 0 for A to 3 for T, and 0 where it is
    /// ambiguous. Two words follow the last whole one.
    std::span<const std::uint64_t> words;
    std::span<const Ambiguity> ambiguities;
    Index index;
  };

  /// `owner` keeps the `parts` alive. Throws InputError if they don't fit together.
  Nucleotides(const Parts& parts, std::shared_ptr<const void> owner, const Memory& memory = {});

  [[nodiscard]] const Parts& parts() const { return parts_; }

  /// 32 bases from `position` on, the first in the lowest bits. Past the end they are 0.
  [[nodiscard]] std::uint64_t window(std::size_t position) const {
    return window_at(parts_.words.data(), position);
  }
  /// The 32 bases before `position`, the last in the highest bits. Before the start they are 0.
  [[nodiscard]] std::uint64_t window_before(std::size_t position) const {
    return sequence::window_before(parts_.words.data(), position);
  }
  /// The plain bases of one record around `position`, or else the next that there are.
  [[nodiscard]] Range plain_stretch(std::size_t position) const;
  /// Those that reach into `range`.
  [[nodiscard]] std::span<const Ambiguity> ambiguities_in(Range range) const;
  /// Fills `letters` with those from `position` on.
  void unpack(std::size_t position, std::span<std::uint8_t> letters) const;

 private:
  Parts parts_;
};

/// Packs records as they are read. What outgrows the budget is spilled.
class NucleotidePacker {
 public:
  explicit NucleotidePacker(const Memory& memory)
      : words_(memory), ambiguities_(memory), index_(memory) {}

  /// Each from 1 to any_base.
  void add(std::span<const std::uint8_t> letters);
  /// Makes a record of the letters since the last one. Returns false, and makes none, if they are
  /// none.
  bool end_record(std::string_view title) { return index_.add(bases_, title); }
  [[nodiscard]] Nucleotides finish() &&;

 private:
  void add_ambiguous(std::uint8_t letter);

  std::size_t bases_ = 0;
  std::uint64_t open_word_ = 0;
  List<std::uint64_t> words_;
  List<Ambiguity> ambiguities_;
  IndexBuilder index_;
};
}  // namespace whorl::sequence
