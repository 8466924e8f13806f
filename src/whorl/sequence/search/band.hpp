#pragma once
#include "whorl/sequence/search/flank.hpp"
#include "whorl/sequence/search/path.hpp"

namespace whorl::search {
/// X-drop extension with affine gaps. It fills anti-diagonals, a round of them between looks at
/// which cells still live. A cell holds its score above an origin, or 0 if it has been dropped.
class Band {
 public:
  static constexpr std::size_t round_steps = 8;
  /// Widths are multiples of it on every instruction set, and as many dropped cells precede a row.
  static constexpr std::size_t lanes = 16;

  /// What the vector code does a round with. All is from the cell with the least of the query on.
  struct Work {
    const Rules* rules;
    std::int16_t* rows;  ///< The last two of the round before, and room for this one's.
    std::size_t width;
    std::int16_t* subject_gaps;  ///< The scores of ending in a letter of the subject alone.
    std::int16_t* query_gaps;    ///< These move down a place with each step.
    const std::uint8_t* query;
    const std::uint8_t* subject;  ///< These move up, and are read backward.
    int floor;
  };

  explicit Band(const Rules& rules) : rules_(rules), cells_(Memory()) {}

  /// It pauses when its memory is full, or it has run into a long stretch of matches.
  Extension extend(Flanks& flanks, int drop);
  [[nodiscard]] bool has_paused() const { return has_paused_; }
  [[nodiscard]] int score_at(Point point) const { return cell(point) - cell({}); }
  /// Adds the blocks of the last extension, from its `end` backward.
  void trace(const Flanks& flanks, Point end, Path& path) const;

 private:
  struct Round {
    std::size_t first = 0;  ///< Letters of the query, in its first cells.
    std::size_t width = 0;
    std::size_t start = 0;  ///< In cells_.

    [[nodiscard]] std::size_t row(std::size_t index) const {
      return start + index * (width + lanes) + lanes;
    }
  };

  Round begin_round(Range live);
  [[nodiscard]] Range live_after(const Round& round, Point sizes) const;
  [[nodiscard]] Point find(std::size_t round, int value) const;
  [[nodiscard]] int cell(Point point) const;
  [[nodiscard]] std::size_t longest_gap(Point end, std::size_t Point::* side) const;

  const Rules& rules_;
  List<std::int16_t> cells_;
  std::vector<Round> rounds_;
  std::vector<std::int16_t> subject_gaps_;  // By the query's letters; 0 between extensions.
  std::vector<std::int16_t> query_gaps_;    // By the subject's, from the end.
  bool has_paused_ = false;
};

/// A quick look, in bytes and on 32 diagonals: false if extensions along both flanks die soon with
/// less than the `least` score between them.
[[nodiscard]] bool may_reach(const Costs& costs, const Flanks& left, const Flanks& right, int drop,
                             int least);

/// Returns the highest cell.
int fill_round(const Band::Work& work);
}  // namespace whorl::search
