#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "whorl/core/matrix.hpp"
#include "whorl/core/texts.hpp"
#include "whorl/runtime/context.hpp"
#include "whorl/storage/output_file.hpp"

namespace whorl::io {
/// One rank's part of a result column. It refers to the caller's values.
struct Column {
  /// A matrix stands for as many columns as it has.
  using Values = std::variant<std::span<const std::string>, const Texts*,
                              std::span<const std::int32_t>, std::span<const std::int64_t>,
                              std::span<const double>, MatrixView<const double>>;

  std::vector<std::string> names;  ///< One, or one for each column of a matrix.
  Values values;
};

/// Puts the ids first. If another column has their name, theirs gets the prefix "input_".
void prepend_ids(std::vector<Column>& columns, const std::string& name, const Texts& ids);

/// Throws the UsageError that write_table would, if the extension of `path` names no table format,
/// or if that format can't hold the text column that the table will have. Needs no communication.
void check_table_path(const std::string& path, bool has_text_column = false);

/// Writes all ranks' rows, in rank order, in the format that the file's extension names: .csv, .tsv
/// or .txt (each also with .gz or .zst), .parquet, .arrow, .feather, .ipc or .npy. Standard output
/// and devices get TSV, and a terminal gets aligned columns. The bytes don't depend on the number
/// of threads or ranks. NaN becomes an empty cell or a null. The caller commits `file`.
///
/// Collective: every rank passes the same names and types, and its own rows, which may be none.
/// A failure is thrown on every rank.
///
///     write_table(context, file, {{{"cluster"}, labels}, {{"distance"}, distances}});
void write_table(Context& context, OutputFile& file, const std::vector<Column>& columns);

/// As write_table, for rows that come a few at a time. The root's go straight to the file, and
/// those of other ranks wait in a scratch file for their turn.
class TableWriter {
 public:
  /// Collective. Only the names and types of `shape` count. `total_rows` may be a wrong guess.
  TableWriter(Context& context, OutputFile& file, const std::vector<Column>& shape,
              std::size_t total_rows = 0);
  ~TableWriter();

  /// This rank's next rows. Not collective.
  void append(const std::vector<Column>& columns);
  /// Collective. `last_rows`, if any, need no scratch file.
  void finish(const std::vector<Column>& last_rows = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};
}  // namespace whorl::io
