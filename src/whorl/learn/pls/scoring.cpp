#include "whorl/learn/pls/pls.hpp"
#include "whorl/learn/pls/survey.hpp"

namespace whorl::pls {
Matrix<double> Scoring::apply(MatrixView<const double> rows) const {
  if (rows.columns() != shift.size()) throw UsageError("the rows must have the model's indicators");
  struct Term {
    std::size_t construct;
    std::size_t column;
    double weight;
  };
  std::vector<Term> terms;
  for (std::size_t column = 0; column < weights.columns(); ++column) {
    for (std::size_t construct = 0; construct < weights.rows(); ++construct) {
      if (const double weight = weights.row(construct)[column]; weight != 0)
        terms.push_back({construct, column, weight});
    }
  }
  const Sieve sieve{shift.size(), missing_values, missing == Missing::drop};
  Matrix<double> scores(rows.rows(), weights.rows());
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    for (const auto& [construct, column, weight] : terms) {
      const double value = rows.row(row)[column];
      if (std::isinf(value)) throw InputError("an indicator has an infinite value");
      if (!sieve.is_gap(value))
        scores.row(row)[construct] += weight * (value - shift[column] - mean[column]);
    }
    if (sieve.is_dropped(rows.row(row))) std::ranges::fill(scores.row(row), NAN);
  }
  return scores;
}
}  // namespace whorl::pls
