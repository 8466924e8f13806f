#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "whorl/core/matrix.hpp"
#include "whorl/io/output_file.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl::io {
/// One rank's part of a result column. It refers to the caller's values.
struct Column {
  /// A matrix stands for as many columns as it has.
  using Values = std::variant<std::span<const std::string>, std::span<const std::int32_t>,
                              std::span<const std::int64_t>, std::span<const double>,
                              MatrixView<const double>>;

  std::vector<std::string> names;  ///< One, or one for each column of a matrix.
  Values values;
};

/// Throws the UsageError that write_table would, if the extension of `path` names no table format,
/// or if that format can't hold the text column that the table will have. Needs no communication.
void check_table_path(const std::string& path, bool has_text_column = false);

/// Writes all ranks' rows, in rank order, in the format that the file's extension names: .csv, .tsv
/// or .txt (each also with .gz or .zst), .parquet, .arrow, .feather, .ipc or .npy. Standard output
/// and devices get TSV, and a terminal gets aligned columns. The bytes don't depend on the number
/// of threads or ranks. The caller commits `file`.
///
/// Collective: every rank passes the same names and types, and its own rows, which may be none.
/// A failure is thrown on every rank.
///
///     write_table(context, file, {{{"cluster"}, labels}, {{"distance"}, distances}});
void write_table(Context& context, OutputFile& file, const std::vector<Column>& columns);
}  // namespace whorl::io
