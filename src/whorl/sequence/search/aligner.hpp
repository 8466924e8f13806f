#pragma once
#include "whorl/sequence/search/band.hpp"
#include "whorl/sequence/search/greedy.hpp"

namespace whorl::search {
/// Gapped extension both ways from a point, by the method that the costs allow.
class Aligner {
 public:
  Aligner(const Rules& rules, const Strands& strands, const Memory& memory)
      : rules_(rules), strands_(strands), left_(rules, memory), right_(rules, memory) {}

  /// Returns the score, or maybe 0 if that is below `doubted`. The alignment stays within
  /// `records`.
  int extend(Point anchor, const Box& records, int drop, int doubted = 0);
  /// That of the last extension.
  void trace(Path& path);

 private:
  struct Side {
    Side(const Rules& rules, const Memory& memory)
        : flanks(memory), band(rules), greedy(rules.costs, memory) {}

    Flanks flanks;
    Band band;
    Greedy greedy;
    Path settled;  ///< From the anchor outward, up to `start`.
    Point start;   ///< Where the flanks begin, counted from the anchor.
    Point end;     ///< Counted from there.
  };

  int extend_side(Side& side, Point limit, int drop);
  /// Adds the blocks from `start` to `end` to the settled ones.
  void settle(Side& side) const;

  const Rules& rules_;
  const Strands& strands_;
  Side left_;
  Side right_;
  Point anchor_;
};
}  // namespace whorl::search
