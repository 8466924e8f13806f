#pragma once
#include "whorl/sequence/search/protein/rules.hpp"

/// Matrices for the letters that a pair of proteins has, after Yu and Altschul (2005).
namespace whorl::search::protein {
/// Their scores are so many times finer than the usual ones.
constexpr int fineness = 32;

using Shares = std::array<double, sequence::amino_acids>;

struct Composition {
  explicit Composition(Letters letters);

  Shares shares{};
  std::size_t known = 0;  ///< The letters that they are of.
  std::size_t letters_in_all = 0;
};

struct AdjustedMatrix {
  sequence::ScoreTable<std::int16_t> scores;
  Adjustment method = Adjustment::none;
};

class Adjuster {
 public:
  explicit Adjuster(const Rules& rules);

  /// None if either has no known letter.
  [[nodiscard]] std::optional<AdjustedMatrix> adjust(const Composition& query,
                                                     const Composition& subject) const;

 private:
  [[nodiscard]] bool are_too_unlike(const Composition& query, const Composition& subject) const;
  [[nodiscard]] Shares with_pseudocounts(const Composition& composition) const;
  /// The log odds of the pair chances that are nearest to the matrix's, among those with these
  /// margins and BLAST's relative entropy.
  [[nodiscard]] std::optional<sequence::AcidTable> fit(const Shares& rows,
                                                       const Shares& columns) const;
  /// The factor, from 0.5 to 1, that gives the matrix its usual meaning for these letters.
  [[nodiscard]] double scale_for(const Shares& rows, const Shares& columns) const;

  const Rules& rules_;
  Shares background_{};
  sequence::AcidTable log_odds_{};
};
}  // namespace whorl::search::protein
