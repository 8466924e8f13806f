#include "whorl/sequence/matrices.hpp"

#include <charconv>

#include "whorl/core/words.hpp"
#include "whorl/sequence/matrix_figures.hpp"

namespace whorl::sequence {
namespace {
/// Calls set(row, column, number) for both triangles.
template <class Set>
void read_triangle(std::string_view text, const Set& set, std::size_t first_row = 0) {
  const char* const end = text.data() + text.size();
  const char* next = text.data();
  for (std::size_t row = first_row; next != end; ++row) {
    for (std::size_t column = 0; column <= row; ++column) {
      int number = 0;
      next = std::from_chars(next + 1, end, number).ptr;
      set(row, column, number);
      set(column, row, number);
    }
  }
}

template <class Score>
ScoreTable<std::int8_t> table_of(const Score& score) {
  ScoreTable<std::int8_t> table{};
  for (auto& row : table) row.fill(INT8_MIN);
  for (const char one : residue_names) {
    for (const char other : residue_names)
      table[residue(one)][residue(other)] = static_cast<std::int8_t>(score(one, other));
  }
  return table;
}
}  // namespace

std::vector<std::string> matrix_names() {
  std::vector<std::string> names;
  for (const MatrixFigures& figures : matrix_figures()) names.emplace_back(figures.name);
  return names;
}

SubstitutionMatrix matrix_named(std::string_view name) {
  const MatrixFigures& figures = matrix_figures()[place_among(matrix_names(), name, "matrix")];
  ScoreTable<int> listed{};
  read_triangle(figures.scores, [&](std::size_t row, std::size_t column, int score) {
    listed[row][column] = score;
  });
  AcidTable log_chances{};
  read_triangle(figures.surprises, [&](std::size_t row, std::size_t column, int surprise) {
    log_chances[row][column] = surprise / -1e5;
  });
  const auto place = [](char letter) {
    return residue(letter == 'U' ? 'C' : letter == 'O' ? 'X' : letter);
  };
  return {std::string(figures.name),
          table_of([&](char one, char other) { return listed[place(one)][place(other)]; }),
          log_chances,
          figures.gap_open,
          figures.gap_extend,
          figures.word_threshold,
          figures.hit_window};
}

ScoreTable<std::int8_t> classic_scores(std::string_view name) {
  constexpr std::string_view letters = "ARNDCQEGHILKMFPSTWYVBZX*";
  const SubstitutionMatrix today = matrix_named(name);
  ScoreTable<std::int8_t> listed = today.scores;
  read_triangle(
      matrix_figures()[place_among(matrix_names(), name, "matrix")].first_scores,
      [&](std::size_t row, std::size_t column, int score) {
        listed[residue(letters[row])][residue(letters[column])] = static_cast<std::int8_t>(score);
      },
      today.name == "BLOSUM80" ? 0 : amino_acids);
  const auto place = [&](char letter) {
    return residue(letter == 'U' ? 'C' : letter == 'O' || letter == 'J' ? 'X' : letter);
  };
  return table_of([&](char one, char other) { return listed[place(one)][place(other)]; });
}

ScoreTable<std::int8_t> base_scores(int match, int mismatch) {
  const auto base = [](char letter) {
    return std::string_view("ACGT").find(letter == 'U' ? 'T' : letter);
  };
  return table_of([&](char one, char other) {
    if (std::max(base(one), base(other)) == std::string_view::npos) return 0;
    return base(one) == base(other) ? match : -mismatch;
  });
}
}  // namespace whorl::sequence
