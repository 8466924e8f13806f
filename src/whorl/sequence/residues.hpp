#pragma once
#include "whorl/sequence/records.hpp"

namespace whorl::sequence {
/// A residue is its place in this. The usual amino acids are first.
constexpr std::string_view residue_names = "ARNDCQEGHILKMFPSTWYVBJZX*UO";
constexpr std::size_t amino_acids = 20;

[[nodiscard]] constexpr std::uint8_t residue(char name) {
  return static_cast<std::uint8_t>(residue_names.find(name));
}

/// Records of any letters end to end, a byte for each. Copies share the bytes.
class Residues : public Records {
 public:
  /// As a cache file has them.
  struct Parts {
    std::span<const std::uint8_t> residues;
    Index index;
  };

  /// `owner` keeps the `parts` alive. Throws InputError if they don't fit together.
  Residues(const Parts& parts, std::shared_ptr<const void> owner, const Memory& memory = {});

  [[nodiscard]] const Parts& parts() const { return parts_; }
  [[nodiscard]] std::span<const std::uint8_t> in(Range range) const {
    return parts_.residues.subspan(range.begin, range.size());
  }
  [[nodiscard]] std::span<const std::uint8_t> of(std::size_t record) const {
    return in(range_of(record));
  }
  /// Whether all letters are IUPAC's for DNA, and most are A, C, G, T, U or N.
  [[nodiscard]] bool looks_like_dna() const;
  /// Whether A, C, G and T are so common that it is no protein, whatever else it has.
  [[nodiscard]] bool is_plainly_dna() const;

 private:
  Parts parts_;
};

/// Collects records as they are read. What outgrows the budget is spilled.
class ResiduePacker {
 public:
  explicit ResiduePacker(const Memory& memory)
      : memory_(memory), residues_(memory), index_(memory) {}

  void add(std::span<const std::uint8_t> residues) { residues_.append(residues); }
  /// Makes a record of the letters since the last one. Returns false, and makes none, if they are
  /// none.
  bool end_record(std::string_view title) { return index_.add(residues_.size(), title); }
  [[nodiscard]] Residues finish() &&;

 private:
  Memory memory_;
  List<std::uint8_t> residues_;
  IndexBuilder index_;
};
}  // namespace whorl::sequence
