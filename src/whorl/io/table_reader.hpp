#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "whorl/core/matrix.hpp"
#include "whorl/core/texts.hpp"
#include "whorl/runtime/context.hpp"

struct ArrowArrayStream;

namespace whorl::io {
/// The columns that an analysis used.
struct Features {
  std::vector<std::string> names;
  bool named = true;  ///< False if the table had no names, and these are c0, c1 …
};

struct ReadOptions {
  /// The features, in this order. Empty: every column but `id`, `weights` and a pandas index.
  std::vector<std::string> columns;
  std::string id;       ///< A column that is kept as text.
  std::string tag;      ///< Another. It serves as the id too, if there is none.
  std::string weights;  ///< A numeric column that is kept apart from the features.
  /// Take the columns that stand for these features, such as a model's, in their order. They are
  /// found by name if both sides have names, and otherwise, or among `columns`, by position.
  std::optional<Features> like;
  /// Leave out rows with an empty, NA or NaN cell in a used column, instead of failing.
  bool drop_missing = false;
  /// Read such cells as NaN instead.
  bool keep_missing = false;
  /// In a text file, further words that stand for a missing value.
  std::vector<std::string> missing_words;
  /// Hears the names of all the file's columns before any is picked, and may throw InputError.
  std::function<void(std::span<const std::string>)> check_names;
  /// For a command without --columns: what a message suggests for a cell that is no number.
  std::string advice_on_text;
  /// In a text file, the cells after the end of a short row are empty, and no fault.
  bool pads_short_rows = false;
  /// Without an `id`, a first column of labels is taken for it.
  bool may_label_rows = false;
  /// It is a square matrix with zeros on its diagonal, which tells numbers that are names apart.
  bool is_of_distances = false;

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
  /// Held as float32 when that changes no value of this share. All values are finite, or NaN
  /// under ReadOptions::keep_missing.
  std::variant<Matrix<float>, Matrix<double>> values;
  Texts ids;                      ///< One per row if ReadOptions::id is set.
  Texts tags;                     ///< One per row if ReadOptions::tag is set.
  Buffer<double> weights;         ///< One per row if ReadOptions::weights is set.
  std::size_t total_rows = 0;     ///< On all ranks; at least 1.
  bool has_dropped_rows = false;  ///< On any rank.

  [[nodiscard]] Features features() const { return {names, named}; }
  [[nodiscard]] RealMatrixView view() const {
    return std::visit([](const auto& matrix) { return RealMatrixView(matrix.view()); }, values);
  }
};

/// Reads CSV or TSV (plain, .gz or .zst), Parquet, Arrow IPC or .npy; "-" is standard input.
/// Collective. Throws on every rank the InputError for the earliest fault in the file. What
/// doesn't fit the memory budget is spilled.
[[nodiscard]] NumericTable read_table(Context& context, const std::string& path,
                                      const ReadOptions& options = {});

/// Reads a companion of `data`, such as starting centers, with ReadOptions::like set to its
/// features.
[[nodiscard]] NumericTable read_table_like(Context& context, const std::string& path,
                                           const NumericTable& data,
                                           const ReadOptions& data_options = {});

/// Collective. A run of one column's cells for each rank.
[[nodiscard]] Texts read_texts(
    Context& context, const std::string& path, const std::string& column,
    const std::function<void(std::span<const std::string>)>& hear_names = nullptr);

/// Gets the next rows of this rank, and about how many the file has before them. Returns whether to
/// go on. It must not communicate, as the ranks are called unequally often.
using TakeRows = std::function<bool(const NumericTable& rows, std::size_t rows_before)>;

/// As read_table, in constant memory. The root alone reads a pipe. Returns the rows of all ranks.
std::size_t stream_table(Context& context, const std::string& path, const ReadOptions& options,
                         const TakeRows& take);

/// All of a file that is this rank's own. Not collective. If the run is asked to stop, some rows
/// may be left out.
[[nodiscard]] NumericTable read_own_table(Context& context, const std::string& path,
                                          const ReadOptions& options = {});

/// This rank's rows from Arrow's C stream interface, as pandas, Polars and pyarrow offer it. Takes
/// over the stream. Not collective. If the run is asked to stop, some rows may be left out.
[[nodiscard]] NumericTable read_arrow_stream(Context& context, ArrowArrayStream* stream,
                                             const ReadOptions& options = {});
}  // namespace whorl::io
