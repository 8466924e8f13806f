#pragma once
#include "whorl/sequence/pairwise/scoring.hpp"

namespace whorl::pairwise {
/// Ramped scores along the top or the left of a part of the table, whose rows are the query's
/// letters.
struct Border {
  int* cells = nullptr;  ///< A top has the corner before them.
  int* gaps = nullptr;   ///< What a gap that crosses the border there would score.

  [[nodiscard]] Border operator+(std::size_t steps) const { return {cells + steps, gaps + steps}; }
};

/// The highest local score, in the first column that has it. Its row is at most `row`.
struct Peak {
  int score = 0;
  std::size_t row = 0;
  std::size_t column = 0;

  [[nodiscard]] bool beats(const Peak& other) const {
    return std::tie(score, other.column, row) > std::tie(other.score, column, other.row);
  }
};

/// Fills some rows of one pair's table, in 32 bits. Each lane has a run of the rows, and learns of
/// gaps from the lanes above only for the next column, which ramped scores make exact.
class Strip {
 public:
  /// Rows of so many suit every width of vector.
  static constexpr std::size_t row_unit = 64;

  /// What the vector code is given.
  struct Work {
    const Scoring* scoring;
    Letters target;
    std::size_t rows;
    std::size_t depth;  ///< The rows of each lane.
    const int* profile;
    int* cells;         ///< The left border. Each column ends with a vector of the gaps from above.
    std::size_t pitch;  ///< From one column to the next; 0 if they are not kept.
    int* gaps_across;
    Border top;
    int corner_ramp;
  };

  explicit Strip(const Scoring& scoring);

  /// Turns the top into the bottom, and the left into the right. The bottom's gaps are right only
  /// for whole units of rows. Ranges count letters of the whole pair.
  Peak fill(Letters query, Letters target, Range rows, Range columns, Border top, Border left,
            bool keeps_cells);
  /// One of those that were kept. Its row counts from 0, and its column from 1.
  [[nodiscard]] int cell(std::size_t row, std::size_t column) const {
    const int* const own = &cells_[column * pitch_];
    return std::max(own[places_[row]], own[depth_ * lanes_ + places_[row] % lanes_]);
  }

 private:
  void make_profile(Letters rows, Letters columns);

  const Scoring& scoring_;
  std::size_t lanes_;
  std::size_t depth_ = 0;
  std::size_t pitch_ = 0;
  std::vector<std::uint8_t> rows_;     // That the profile is of.
  std::uint32_t profiled_ = 0;         // A bit for each letter of targets.
  std::vector<std::uint32_t> places_;  // Of the rows in a column.
  Buffer<int> profile_;
  Buffer<int> cells_;
  Buffer<int> gaps_across_;
};

constexpr int impossible = -(1 << 29);

[[nodiscard]] std::size_t strip_lanes();
/// The peak's column counts from 1 in the work's own.
Peak fill_columns(const Strip::Work& work);
}  // namespace whorl::pairwise
