#pragma once
#include "whorl/sequence/search/path.hpp"
#include "whorl/sequence/search/protein/significance.hpp"

namespace whorl::search::protein {
/// A matrix with its gap costs, as the vector code looks it up.
struct Scheme {
  Scheme(const sequence::ScoreTable<std::int16_t>& matrix, int open, int extend);
  [[nodiscard]] int score(std::span<const Block> path, Letters query, Letters subject) const;

  sequence::ScoreTable<std::int16_t> scores;
  int gap_open;
  int gap_extend;
  int bias = 0;  ///< Added to the scores for their bytes. With 128 the high ones are 0.
  alignas(16) sequence::ScoreTable<std::uint8_t> low_bytes{};
  alignas(16) sequence::ScoreTable<std::uint8_t> high_bytes{};
};

/// X-drop extension with affine gaps, one way from a point. It fills a row for each letter of the
/// query, in groups of cells. A cell holds its score above its row's origin, or 0 if it was
/// dropped.
class Extension {
 public:
  static constexpr std::size_t group = 8;

  /// The letters on one side of a point, nearest first.
  struct Side {
    const std::uint8_t* nearest = nullptr;
    std::ptrdiff_t step = 1;
    std::size_t size = 0;

    std::uint8_t operator[](std::size_t index) const {
      return nearest[step * static_cast<std::ptrdiff_t>(index)];
    }
  };
  struct Row {
    std::size_t start = 0;    ///< Of its first group, among the cells.
    std::uint32_t first = 0;  ///< Its groups.
    std::uint32_t end = 0;
    int origin = 0;
  };
  /// What the vector code works on.
  struct Table {
    const Scheme* scheme = nullptr;
    Side query;
    Side subject;
    int drop = 0;
    List<std::int16_t> cells;
    std::vector<Row> rows;
    std::vector<std::int16_t>
        gaps;  ///< By column: the scores of ending in a letter of the query alone.
    std::vector<std::uint8_t> indices;  ///< By group: the subject's letters, for shuffles.
    std::size_t best_row = 0;
  };

  explicit Extension(const Memory& memory) : table_{.cells = List<std::int16_t>(memory)} {}

  /// Returns the best score. The scheme and the letters must last for as long as it is asked about.
  int run(const Scheme& scheme, Side query, Side subject, int drop);
  /// Counted along the sides.
  [[nodiscard]] Point end() const;
  /// Adds its blocks, from the end backward.
  void trace(Path& path) const;

 private:
  [[nodiscard]] int score_at(Point point) const;
  [[nodiscard]] std::size_t longest_gap(Point end, std::size_t Point::* side) const;

  Table table_;
  int best_ = 0;
};

int fill_table(Extension::Table& table);
}  // namespace whorl::search::protein
