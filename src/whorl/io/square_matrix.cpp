#include "whorl/io/square_matrix.hpp"

#include <fmt/format.h>

#include <cmath>

#include "whorl/io/read/reading.hpp"

namespace whorl::io {
namespace {
void require_square(std::size_t rows, std::size_t columns) {
  if (rows == columns) return;
  throw InputError(fmt::format("the matrix must be square, but has {} and {}", counted(rows, "row"),
                               counted(columns, "column")));
}
}  // namespace

SymmetricMatrix as_symmetric_matrix(std::vector<std::string> names, Matrix<double> values) {
  require_square(values.rows(), values.columns());
  for (std::size_t row = 0; row < values.rows(); ++row) {
    for (std::size_t column = 0; column <= row; ++column) {
      double& lower = values.row(row)[column];
      double& upper = values.row(column)[row];
      if (std::isnan(lower)) lower = upper;
      const auto cell = [&] {
        return fmt::format("row {}, column {}", row + 1, shown(names[column]));
      };
      if (!std::isfinite(lower)) throw InputError(cell() + ": the value is missing");
      const double scale = std::sqrt(std::abs(values.row(row)[row] * values.row(column)[column]));
      if (std::abs(lower - upper) > 1e-6 * std::max(scale, std::abs(lower))) {
        throw InputError(fmt::format(
            "{}: {} faces {} across the diagonal; the matrix must be symmetric, with its rows in "
            "the order of its columns",
            cell(), lower, upper));
      }
      upper = lower;
    }
  }
  return {std::move(names), std::move(values)};
}

SymmetricMatrix read_symmetric_matrix(Context& context, const std::string& path,
                                      ReadOptions options) {
  options.keep_missing = options.pads_short_rows = true;
  options.advice_on_text = "if this column labels the rows, name it with --id";
  NumericTable table = read_table(context, path, options);
  const std::size_t columns = table.names.size();
  std::vector<double> values;
  // Don't gather a long table that was given by mistake.
  if (table.total_rows == columns) {
    table.view().visit([&](auto own) { values.assign(own.values().begin(), own.values().end()); });
  }
  values = context.cluster().concatenate(values);
  try {
    require_square(table.total_rows, columns);
    return as_symmetric_matrix(std::move(table.names),
                               Matrix<double>(MatrixView(values.data(), columns, columns)));
  } catch (const InputError& error) {
    throw InputError(name_of(path) + ": " + error.what());
  }
}
}  // namespace whorl::io
