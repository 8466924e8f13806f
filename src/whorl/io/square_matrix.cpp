#include "whorl/io/square_matrix.hpp"

#include <fmt/format.h>

#include <cmath>

#include "whorl/io/read/reading.hpp"

namespace whorl::io {
namespace {
void require_square(std::size_t rows, std::size_t columns, std::string_view advice = "") {
  if (rows == columns) return;
  throw InputError(fmt::format("the matrix must be square, but has {} and {}{}",
                               counted(rows, "row"), counted(columns, "column"), advice));
}
}  // namespace

ReadOptions for_a_square_matrix(ReadOptions options) {
  options.keep_missing = options.pads_short_rows = options.may_label_rows = true;
  options.advice_on_text = "if this column labels the rows, name it with --id";
  return options;
}

void require_square(const NumericTable& table) {
  const std::size_t columns = table.names.size();
  require_square(table.total_rows, columns,
                 table.total_rows == columns + 1 && !table.named
                     ? "; if its first line has names, pass --header yes"
                 : table.total_rows + 1 == columns
                     ? "; if a column labels the rows, name it with --id"
                     : "");
}

bool looks_like_distances(Cluster& cluster, const NumericTable& table) {
  if (table.total_rows != table.names.size() || table.total_rows < 3) return false;
  const std::size_t first = cluster.place(table.view().rows()).first;
  int fits = 1;
  table.view().visit([&](auto rows) {
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      if (rows.row(row)[first + row] != 0 ||
          2 * std::ranges::count(rows.row(row), 0) > std::ssize(rows.row(row)))
        fits = 0;
    }
  });
  return cluster.allreduce(fits, Min{}) == 1;
}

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
  NumericTable table = read_table(context, path, for_a_square_matrix(std::move(options)));
  const std::size_t columns = table.names.size();
  std::vector<double> values;
  // Don't gather a long table that was given by mistake.
  if (table.total_rows == columns) {
    table.view().visit([&](auto own) { values.assign(own.values().begin(), own.values().end()); });
  }
  values = context.cluster().concatenate(values);
  try {
    require_square(table);
    return as_symmetric_matrix(std::move(table.names),
                               Matrix<double>(MatrixView(values.data(), columns, columns)));
  } catch (const InputError& error) {
    throw InputError(name_of(path) + ": " + error.what());
  }
}
}  // namespace whorl::io
