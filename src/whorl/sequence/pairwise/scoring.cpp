#include "whorl/sequence/pairwise/scoring.hpp"

#include <fmt/format.h>

#include <numeric>

#include "whorl/core/words.hpp"

namespace whorl::pairwise {
Mode mode_named(std::string_view text) {
  return static_cast<Mode>(place_among({"local", "global", "semiglobal"}, text, "mode"));
}

void check(const Options& options) {
  const auto limit = [](std::optional<int> value, int least, int most, std::string_view what) {
    if (value && (*value < least || *value > most))
      throw UsageError(
          fmt::format("the {} must be from {} to {}, not {}", what, least, most, *value));
  };
  limit(options.match, 1, 100, "score of a match");
  limit(options.mismatch, 0, 100, "cost of a mismatch");
  limit(options.gap_open, 0, 1000, "cost of opening a gap");
  limit(options.gap_extend, 0, 1000, "cost of extending a gap");
  if (options.gap_open == 0 && options.gap_extend == 0)
    throw UsageError("a gap must cost something");
  if (options.matrix.empty()) return;
  if (options.match || options.mismatch)
    throw UsageError("give either a matrix, or a match and a mismatch");
  (void)sequence::matrix_named(options.matrix);
}

Scoring::Scoring(const Options& options, bool letters_are_dna)
    : mode(options.mode),
      is_dna(options.matrix.empty() && (options.match || options.mismatch || letters_are_dna)) {
  check(options);
  std::iota(meanings.begin(), meanings.end(), 0);
  if (is_dna) {
    const int match = options.match.value_or(2);
    const int mismatch = options.mismatch.value_or(3);
    name = fmt::format("{}/-{}", match, mismatch);
    scores = sequence::base_scores(match, mismatch);
    gap_open = options.gap_open.value_or(5);
    gap_extend = options.gap_extend.value_or(2);
    meanings[sequence::residue('U')] = sequence::residue('T');
  } else {
    const auto matrix =
        sequence::matrix_named(options.matrix.empty() ? "BLOSUM62" : options.matrix);
    name = matrix.name;
    scores = sequence::classic_scores(name);
    gap_open = options.gap_open.value_or(matrix.gap_open);
    gap_extend = options.gap_extend.value_or(matrix.gap_extend);
  }
  constexpr std::size_t letters = sequence::residue_names.size();
  for (const auto& row : std::span(scores).first(letters)) {
    highest = std::max<int>(highest, std::ranges::max(row));
    lowest = std::min<int>(lowest, std::ranges::min(std::span(row).first(letters)));
  }
}
}  // namespace whorl::pairwise
