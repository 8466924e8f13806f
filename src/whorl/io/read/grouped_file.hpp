#pragma once
#include "whorl/io/file_format.hpp"
#include "whorl/io/read/arrow_columns.hpp"
#include "whorl/io/read/input_file.hpp"

namespace whorl::io {
/// A file whose rows come in groups, each of which is decoded from its start.
class GroupedFile {
 public:
  virtual ~GroupedFile() = default;
  [[nodiscard]] virtual std::shared_ptr<arrow::Schema> fields() = 0;
  [[nodiscard]] virtual std::vector<std::size_t> group_rows() = 0;
  /// Batches from group `first` on; of about `batch_rows` rows, if the format leaves a choice.
  [[nodiscard]] virtual RecordBatches read(std::size_t first, const std::vector<int>& fields,
                                           std::size_t batch_rows) = 0;
  /// Whether read() can go straight to a group.
  [[nodiscard]] virtual bool can_seek() const { return true; }
  /// Called now and then, to give back memory that reading has touched.
  virtual void relax() {}
};

/// For Parquet or IPC.
[[nodiscard]] std::unique_ptr<GroupedFile> open_grouped(const InputFile& file, Format format,
                                                        const Context& context);

/// As file.read(), in the memory that one column takes. A decoder holds megabytes for each column
/// that it has open, so this decodes a group column by column into a scratch file.
[[nodiscard]] RecordBatches read_by_column(GroupedFile& file, std::size_t first,
                                           const std::vector<int>& fields, std::size_t batch_rows);
}  // namespace whorl::io
