#pragma once
#include "whorl/sequence/align/align.hpp"
#include "whorl/sequence/align/stages.hpp"

namespace whorl::align {
/// Some reads of a batch as the stages see them, numbered from 0.
struct PackedReads {
  void pack(const Reads& batch, Range some, std::uint64_t seed);

  std::vector<PackedRead> reads;
  std::vector<std::uint64_t> words;
};

/// Without anchors.
[[nodiscard]] Tables tables_of(const Index& index, const PackedReads& packed);
}  // namespace whorl::align
