#pragma once
#include "whorl/sequence/search/strands.hpp"

namespace whorl::search {
/// The alignments found so far, by their diagonals, for telling whether another adds anything.
class Cover {
 public:
  Cover(std::size_t separation, const Memory& memory)
      : separation_(separation), entries_(memory), heads_(memory) {}

  /// Empties it, for about so many alignments.
  void reset(std::size_t expected);
  void add(const Box& box, int score);
  /// With the blocks that are off the diagonals of its ends.
  void add(std::span<const Block> path, int score);

  /// Whether one that is no worse holds the box, and begins or ends near its diagonal.
  [[nodiscard]] bool hides(const Box& box, int score) const;
  /// Whether such a block runs through it, so that an extension would only find that again.
  [[nodiscard]] bool passes(Point point) const;

 private:
  struct Entry {
    Box box;
    int score = 0;  ///< 0 for a block.
    std::uint32_t next = 0;
  };

  [[nodiscard]] bool are_near(std::size_t diagonal, std::size_t other) const {
    return diagonal - other + separation_ - 1 < 2 * separation_ - 1;
  }
  [[nodiscard]] std::size_t bucket_of(std::size_t diagonal) const;
  void enter(std::size_t bucket, const Box& box, int score);
  template <class Test>
  [[nodiscard]] bool any_in(std::size_t bucket, const Test& test) const;

  std::size_t separation_;
  List<Entry> entries_;  // The first stands for none.
  List<std::uint32_t> heads_;
};
}  // namespace whorl::search
