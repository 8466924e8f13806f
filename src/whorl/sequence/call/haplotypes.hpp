#pragma once
#include "whorl/sequence/call/gaps.hpp"

namespace whorl::call {
/// How well one read fits the haplotypes of a locus.
struct Fit {
  PackedRead* read;
  /// Above that of the best, and no more than a gap or a wrong place would cost.
  std::array<std::uint8_t, max_haplotypes> costs;
  /// The haplotypes, as bits, on which it has fewer mismatches than as it was aligned.
  std::uint16_t explained_by;
  std::uint16_t begin;  ///< The bases that were compared.
  std::uint16_t end;
};

/// Lays a read on each haplotype, by the bases that it has aligned before the locus, by those after
/// it, or by both with one gap between.
class HaplotypeFitter {
 public:
  HaplotypeFitter(const Pile& pile, const Locus& locus);

  [[nodiscard]] Fit fit(PackedRead& read);

 private:
  /// Some of a read's bases. A diagonal is a position less an offset.
  struct Segment {
    int begin;
    int end;
    Range aligned;
    std::int64_t left_diagonal;
    std::int64_t right_diagonal;
  };

  [[nodiscard]] Segment segment_of(const PackedRead& read) const;
  /// Makes `sums` the costs of the segment's first 0, 1, 2 … bases.
  void lay(const Segment& segment, std::size_t haplotype, std::int64_t diagonal,
           std::vector<int>& sums) const;
  [[nodiscard]] int cost_of(const Segment& segment, std::size_t haplotype);
  [[nodiscard]] int gap_cost(std::int64_t bases) const;

  const Pile& pile_;
  const Locus& locus_;
  std::int64_t origin_;  ///< The position of each haplotype's first letter.
  std::vector<std::vector<std::uint8_t>> haplotypes_;
  std::vector<int> shifts_;
  const Gap* slipperiest_ = nullptr;
  std::vector<std::uint8_t> letters_;
  std::vector<int> weights_;
  std::vector<int> from_left_;
  std::vector<int> from_right_;
};
}  // namespace whorl::call
