#pragma once
#include "whorl/core/random.hpp"
#include "whorl/learn/pls/pls.hpp"

namespace whorl::test {
/// Correlated answers, with a few gaps in every third column.
inline Matrix<double> make_answers(std::size_t rows, std::size_t columns) {
  const Random random(rows);
  Matrix<double> answers(rows, columns);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      const bool is_gap = column % 3 == 1 && random.below(50, columns + 1 + column, row) == 0;
      answers.row(row)[column] =
          is_gap ? NAN : random.uniform(columns, row) + random.uniform(column, row);
    }
  }
  return answers;
}

/// A takes the first two columns, B the next, and C the rest.
inline pls::Spec make_spec(std::size_t columns, bool is_moderated = false) {
  std::string text = is_moderated ? "C ~ A + B + A:B" : "C ~ A + B";
  text += "; A <~ x0 + x1; B =~ x2";
  for (std::size_t column = 3; column < columns; ++column)
    text.append("; C =~ x").append(std::to_string(column));
  return pls::Spec(text);
}

/// All that is no NaN.
inline std::vector<double> fit_numbers(Context& context, RealMatrixView rows, const pls::Spec& spec,
                                       const pls::Options& options) {
  MatrixScan table(rows);
  std::vector<double> numbers;
  for (const pls::Estimate& estimate : pls::fit(context, table, spec, options).estimates) {
    for (const double number : {estimate.value, estimate.se, estimate.ci_low}) {
      if (!std::isnan(number)) numbers.push_back(number);
    }
  }
  return numbers;
}
}  // namespace whorl::test
