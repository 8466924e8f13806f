#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "whorl/core/matrix.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl::io {
struct ReadOptions {
  /// The features, in this order. Empty: every column but `id`, `weights` and a pandas index.
  std::vector<std::string> columns;
  std::string id;       ///< A column that is kept as text.
  std::string weights;  ///< A numeric column that is kept apart from the features.
  /// Leave out rows with an empty, NA or NaN cell in a used column, instead of failing.
  bool drop_missing = false;

  // For text files. What is unset is worked out from the first lines.
  std::optional<bool> header;
  std::optional<char> delimiter;
  std::optional<char> decimal;
  std::string encoding;  ///< An iconv name. Empty: UTF-8.
};

/// One rank's share of a table's rows. The shares, in rank order, are the file's rows in order.
struct NumericTable {
  std::vector<std::string> names;  ///< Of the features.
  bool named = true;               ///< False if the file has no names, and these are c0, c1 …
  /// Held as float32 when that changes no value of this share. All values are finite.
  std::variant<Matrix<float>, Matrix<double>> values;
  std::vector<std::string> ids;  ///< One per row if ReadOptions::id is set.
  std::vector<double> weights;   ///< One per row if ReadOptions::weights is set.
  std::size_t total_rows = 0;    ///< On all ranks; at least 1.

  [[nodiscard]] RealMatrixView view() const {
    return std::visit([](const auto& matrix) { return RealMatrixView(matrix.view()); }, values);
  }
};

/// Reads CSV or TSV (plain, .gz or .zst), Parquet, Arrow IPC or .npy; "-" is standard input.
/// Collective. Throws on every rank the InputError for the earliest fault in the file.
[[nodiscard]] NumericTable read_table(Context& context, const std::string& path,
                                      const ReadOptions& options = {});

/// Reads a companion of `data`, such as starting centers, and returns the columns that stand for
/// its features, in their order. They are found by name if both tables have names, and otherwise by
/// position. Collective, and shared out among the ranks, as read_table is.
[[nodiscard]] NumericTable read_table_like(Context& context, const std::string& path,
                                           const NumericTable& data,
                                           const ReadOptions& data_options = {});
}  // namespace whorl::io
