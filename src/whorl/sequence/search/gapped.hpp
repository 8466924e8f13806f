#pragma once
#include "whorl/sequence/search/aligner.hpp"
#include "whorl/sequence/search/found.hpp"
#include "whorl/sequence/search/ungapped.hpp"

namespace whorl::search {
/// Turns ungapped hits into alignments in two passes: a narrow one that tells which are worth it,
/// and a wide one. One thread uses it for one lot of hits after another.
class GappedSearch {
 public:
  /// `pause` is called often, and may throw.
  GappedSearch(const Rules& rules, const Strands& strands, const Memory& memory,
               std::function<void()> pause);

  /// Returns how many are worth the second pass.
  std::size_t sketch(const Batch& batch, List<UngappedHit>& hits);
  void finish(const Batch& batch);

  [[nodiscard]] std::span<const Alignment> alignments() const { return alignments_; }
  [[nodiscard]] std::span<const Block> blocks_of(const Alignment& alignment) const {
    return {blocks_.begin() + alignment.blocks.begin, alignment.blocks.size()};
  }

 private:
  [[nodiscard]] Point first_anchor(const UngappedHit& hit, const Box& records) const;
  [[nodiscard]] Point second_anchor(Point first) const;
  /// Stores the path, unless its score is below `least`. Then the result's is 0.
  Alignment store(int least);
  /// Stores it as one more alignment.
  void keep(int least);

  const Rules& rules_;
  const Strands& strands_;
  std::function<void()> pause_;
  Aligner aligner_;
  Cover cover_;
  Path path_;
  Path rest_;
  List<Alignment> sketches_;  // Each has its anchor in place of blocks.
  List<Point> anchors_;
  List<Alignment> alignments_;
  List<Block> blocks_;
};
}  // namespace whorl::search
