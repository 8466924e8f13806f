#pragma once
#include "whorl/sequence/align/choice.hpp"

namespace whorl::align {
/// Spells out the chosen places of a batch's reads, one read after another, and counts them.
class Describer {
 public:
  Describer(const sequence::Nucleotides& reference, const Reads& batch, bool is_paired)
      : reference_(reference), batch_(batch), is_paired_(is_paired) {}

  /// `operations` are those that the places refer to.
  void add(const Prospect& read, std::span<const Choice> choices,
           std::span<const Operation> operations, bool is_proper);

  Alignments alignments;
  Tally tally;

 private:
  void compare(const Place& place, bool is_primary, Alignment& alignment);

  const sequence::Nucleotides& reference_;
  const Reads& batch_;
  bool is_paired_;
  std::vector<std::uint8_t> read_room_;
  std::vector<std::uint8_t> reference_room_;
};

/// Grows the `list` until it has that `index`.
template <class T>
T& grown_to(std::vector<T>& list, std::size_t index) {
  if (index >= list.size()) list.resize(index + 1);
  return list[index];
}

/// Until finish(), a cycle's bases are only how many more it has than the one before.
void finish(Tally& tally);
void write(const Tally& tally, ByteWriter& writer);
/// Adds one that was written.
void add(ByteReader& reader, Tally& tally);
}  // namespace whorl::align
