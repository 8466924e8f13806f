#pragma once
#include <span>
#include <string_view>

namespace whorl::sequence {
/// The tables are lower triangles, in the order of residue_names.
struct MatrixFigures {
  std::string_view name;
  int gap_open;
  int gap_extend;
  int word_threshold;
  int hit_window;
  std::string_view scores;     ///< As far as '*'.
  std::string_view surprises;  ///< −100,000 times the logarithm of a pair's chance.
  /// The last rows of the triangle as it was first published, which has no J: from B on, or all.
  std::string_view first_scores;
};

[[nodiscard]] std::span<const MatrixFigures> matrix_figures();
}  // namespace whorl::sequence
