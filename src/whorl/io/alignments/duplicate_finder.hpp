#pragma once
#include "whorl/io/alignments/bam_record.hpp"
#include "whorl/io/alignments/sorter.hpp"
#include "whorl/sequence/align/duplicates.hpp"

namespace whorl::io {
/// The order of samtools sort. A read without a place comes last.
[[nodiscard]] std::uint64_t sort_key(const BamRecord& record, std::int64_t position);

/// Calls visit(records) with all those of each read or pair, given in the order of the input.
void for_each_fragment(std::span<const std::byte> records,
                       const std::function<void(std::span<const BamRecord>)>& visit);

struct PlacedClaim {
  std::uint64_t origin = 0;  ///< The sort_key of the first base that was read, had it aligned.
  align::Claim claim;
};

/// Appends one for each mapped mate.
void add_claims(std::span<const BamRecord> fragment, std::uint64_t number,
                std::vector<PlacedClaim>& claims);

/// A bit for each fragment.
struct DuplicateMarks {
  [[nodiscard]] bool has(std::uint64_t fragment) const {
    return fragment / 64 < words.size() && (words[fragment / 64] >> fragment % 64 & 1) != 0;
  }

  Buffer<std::uint64_t> words;
};

/// It needs all claims of an origin, or none.
class DuplicateFinder {
 public:
  DuplicateFinder(const Context& context, std::size_t room_bytes)
      : memory_(context.memory()), claims_(context.threads(), room_bytes) {}

  void add(const PlacedClaim& one) {
    claims_.add(one.origin, std::as_bytes(std::span(&one.claim, 1)));
  }
  /// Call it once.
  [[nodiscard]] DuplicateMarks find(std::uint64_t fragments);

 private:
  Memory memory_;
  Sorter claims_;
};
}  // namespace whorl::io
