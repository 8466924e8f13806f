#pragma once
#include "whorl/sequence/pairwise/strip.hpp"

namespace whorl::pairwise {
/// Aligns one pair after another, of any length, in linear memory.
///
/// Of alignments that tie, it takes the one that ends first in the target and then last in the
/// query. From there back it prefers a pair of letters to a gap in the target to one in the query,
/// and the shortest gap. So neither the vectors' width nor where the table is cut changes the
/// result.
class OnePair {
 public:
  /// `pause` is called often, and may throw. A table of more than `kept_cells` is cut up to be
  /// traced.
  OnePair(const Scoring& scoring, Memory memory, std::function<void()> pause,
          std::size_t kept_cells = 1 << 22)
      : scoring_(scoring),
        memory_(std::move(memory)),
        pause_(std::move(pause)),
        kept_cells_(kept_cells),
        strip_(scoring) {}

  [[nodiscard]] int score(Letters query, Letters target);
  /// Returns the score.
  int align(Letters query, Letters target);
  /// Of the last alignment.
  [[nodiscard]] const Extent& extent() const { return extent_; }
  void append_cigar(std::string& text) const;

 private:
  enum class Move : std::uint8_t { seek_end, decide, gap_up, gap_left, done };
  struct Step {
    char kind;
    std::uint32_t count;
  };
  class OwnBorder;

  [[nodiscard]] OwnBorder first_border(std::size_t letters) const;
  [[nodiscard]] bool is_small(Range rows, Range columns) const;
  Peak sweep(Range rows, Range columns, Border top, Border left, bool keeps_cells = false);
  /// Fills the whole table, and returns where the alignment ends.
  Peak find_end(Letters query, Letters target, bool keeps_cells);
  /// Goes back through the part of the table from a corner to where the trace stands.
  void trace(std::size_t first_row, std::size_t first_column, Border top, Border left);
  /// The same in cells that were kept.
  void walk(std::size_t first_row, std::size_t first_column, Border top);
  void step(char kind, std::size_t count = 1);

  const Scoring& scoring_;
  Memory memory_;
  std::function<void()> pause_;
  std::size_t kept_cells_;
  Strip strip_;
  Letters query_;
  Letters target_;

  std::size_t row_ = 0;
  std::size_t column_ = 0;
  Move move_ = Move::done;
  int sought_ = 0;  // The score at the end, or the ramped one after the gap that the trace is in.
  std::vector<Step> steps_;
  Extent extent_;
};
}  // namespace whorl::pairwise
