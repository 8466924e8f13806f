#pragma once
#include "whorl/sequence/align/pairing.hpp"

namespace whorl::align {
/// A place that is reported.
struct Choice {
  const Place* place = nullptr;  ///< Null if there is none.
  int mapping_quality = 0;
  int next_score = 0;
};

[[nodiscard]] Choice choose_alone(const Prospect& read, int min_score);

/// Nothing, unless a proper pair beats the best places of each mate.
[[nodiscard]] std::optional<std::array<Choice, 2>> choose_pair(const Pairing& pairing,
                                                               std::span<const Prospect, 2> mates,
                                                               int min_score);

/// To the primary choice, adds those for the other parts of a chimeric read.
void choose_other_parts(const Prospect& read, int min_score, std::vector<Choice>& choices);
}  // namespace whorl::align
