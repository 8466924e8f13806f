#pragma once
#include <array>
#include <string>
#include <vector>

#include "whorl/sequence/residues.hpp"

namespace whorl::sequence {
/// By two residues. The rows and columns past the last are for padding.
template <class Score>
using ScoreTable = std::array<std::array<Score, 32>, 32>;
/// Pads a sequence, and scores so low that no alignment takes it in.
constexpr std::uint8_t no_residue = 31;

using AcidTable = std::array<std::array<double, amino_acids>, amino_acids>;

/// One of the matrices of BLAST+, where U scores as C, and O as X.
struct SubstitutionMatrix {
  std::string name;
  ScoreTable<std::int8_t> scores;
  /// The logarithms of the chances of aligned pairs that the scores stand for.
  AcidTable log_chances;
  /// What blastp takes with it. A gap of L letters costs gap_open + L gap_extend.
  int gap_open = 0;
  int gap_extend = 0;
  int word_threshold = 0;
  int hit_window = 0;
};

[[nodiscard]] std::vector<std::string> matrix_names();
/// In any case. Throws UsageError.
[[nodiscard]] SubstitutionMatrix matrix_named(std::string_view name);
/// As it was first published, and as parasail and EMBOSS have it. B, Z and X score otherwise, J is
/// X, and BLOSUM80 counts thirds of bits.
[[nodiscard]] ScoreTable<std::int8_t> classic_scores(std::string_view name);

/// For DNA: U is T, and letters other than ACGT score 0.
[[nodiscard]] ScoreTable<std::int8_t> base_scores(int match, int mismatch);
}  // namespace whorl::sequence
