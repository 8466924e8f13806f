#pragma once
#include <arrow/type_fwd.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "whorl/io/read/row_source.hpp"

namespace whorl::io {
/// The next record batch of some file, or null at its end.
using RecordBatches = std::function<std::shared_ptr<arrow::RecordBatch>()>;

/// How the fields of a Parquet or IPC file become columns. A list of numbers becomes several.
class ArrowColumns {
 public:
  /// read_field(index) gives batches of that field alone. It serves to find how long lists are.
  ArrowColumns(std::shared_ptr<arrow::Schema> fields,
               const std::function<RecordBatches(int)>& read_field, const Request& request);

  [[nodiscard]] const Schema& schema() const { return schema_; }

  /// Returns the fields that batches must hold, ascending. Throws InputError if one that should be
  /// numbers is not.
  std::vector<int> select(const Selection& selection);

  /// How many values a row of those fields has.
  [[nodiscard]] std::size_t values_per_row() const;

  /// Converts `rows` of `source`. The file has `rows_before` rows before `source`.
  void convert(const arrow::RecordBatch& source, Range rows, std::size_t rows_before,
               RowBatch& batch) const;

 private:
  struct Origin {
    int field = 0;
    std::size_t item = 0;
  };
  struct Target {
    std::size_t item = 0;    // In the field's list.
    std::size_t column = 0;  // In the batch.
  };
  struct UsedField {
    int field = 0;
    std::vector<Target> targets;
  };

  void convert_field(const arrow::Array& array, const UsedField& used, Range rows,
                     RowBatch& batch) const;
  [[nodiscard]] std::optional<std::string> cut_at_ragged_list(const arrow::RecordBatch& source,
                                                              Range& rows) const;

  std::shared_ptr<arrow::Schema> fields_;
  const Request& request_;
  Schema schema_;
  std::vector<Origin> origins_;            // For each column of the schema.
  std::vector<std::size_t> list_lengths_;  // For each field; 0 if it is not spread out.
  std::vector<std::size_t> columns_;
  std::vector<UsedField> used_;
  std::vector<std::size_t> text_fields_;  // Among used_.
};
}  // namespace whorl::io
