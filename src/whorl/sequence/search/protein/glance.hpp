#pragma once
#include "whorl/sequence/search/protein/extension.hpp"

namespace whorl::search::protein {
/// What the extensions both ways from a point will score, at a fifth of their cost. Nine in ten
/// need no more. It keeps no table, and stays within 32 diagonals of the point's.
struct Glance {
  /// Also for all that is higher.
  static constexpr int high = INT8_MAX;

  [[nodiscard]] int score() const;

  const sequence::ScoreTable<std::int8_t>* scores = nullptr;
  int gap_open = 0;
  int gap_extend = 0;
  int drop = 0;
  std::array<Extension::Side, 2> query;
  std::array<Extension::Side, 2> subject;
};
}  // namespace whorl::search::protein
