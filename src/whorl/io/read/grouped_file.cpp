#include "whorl/io/read/grouped_file.hpp"

#include <arrow/array/concatenate.h>
#include <arrow/compute/cast.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/api.h>

#include "whorl/io/arrow_status.hpp"

namespace whorl::io {
namespace {
/// One column of one group, in pieces of equally many rows.
struct StagedColumn {
  std::shared_ptr<arrow::Schema> schema;
  std::size_t first_piece = 0;
};

class StagedGroup {
 public:
  StagedGroup(GroupedFile& file, std::size_t group, std::size_t rows,
              const std::vector<int>& fields, std::size_t batch_rows)
      : batches_(divide_up(rows, batch_rows)) {
    for (const int field : fields) {
      columns_.push_back({.first_piece = pieces_.size()});
      stage(file.read(group, {field}, batch_rows), static_cast<std::int64_t>(rows),
            static_cast<std::int64_t>(batch_rows));
      file.relax();
    }
  }

  /// Null after the last.
  std::shared_ptr<arrow::RecordBatch> next() {
    if (next_batch_ == batches_) return nullptr;
    arrow::FieldVector fields;
    arrow::ArrayVector arrays;
    for (const StagedColumn& column : columns_) {
      arrow::io::BufferReader bytes(
          arrow::Buffer::FromString(std::string(pieces_[column.first_piece + next_batch_])));
      on_disk_.relax();
      arrays.push_back(
          checked(arrow::ipc::ReadRecordBatch(
                      column.schema, nullptr,
                      {.memory_pool = arrow::system_memory_pool(), .use_threads = false}, &bytes))
              ->column(0));
      fields.push_back(column.schema->field(0));
    }
    ++next_batch_;
    return arrow::RecordBatch::Make(arrow::schema(fields), arrays.front()->length(), arrays);
  }

 private:
  void stage(const RecordBatches& source, std::int64_t rows, std::int64_t batch_rows) {
    std::shared_ptr<arrow::Array> rest;
    while (rows > 0) {
      const std::int64_t wanted = std::min(rows, batch_rows);
      while (!rest || rest->length() < wanted) {
        const auto batch = source();
        if (!batch) throw InputError(std::string(damaged_file));
        const auto more = without_dictionary(batch->column(0));
        rest = rest && rest->length() > 0
                   ? checked(arrow::Concatenate({rest, more}, arrow::system_memory_pool()))
                   : more;
      }
      auto& schema = columns_.back().schema;
      if (!schema) schema = arrow::schema({arrow::field("", rest->type())});
      const auto piece = arrow::RecordBatch::Make(schema, wanted, {rest->Slice(0, wanted)});
      pieces_.push_back(
          std::string_view(*checked(arrow::ipc::SerializeRecordBatch(
              *piece, arrow::ipc::IpcWriteOptions{.memory_pool = arrow::system_memory_pool(),
                                                  .use_threads = false}))),
          on_disk_);
      on_disk_.relax();
      rest = rest->Slice(wanted);
      rows -= wanted;
    }
  }

  static std::shared_ptr<arrow::Array> without_dictionary(
      const std::shared_ptr<arrow::Array>& array) {
    if (array->type_id() != arrow::Type::DICTIONARY) return array;
    return checked(arrow::compute::Cast(
        *array, static_cast<const arrow::DictionaryType&>(*array->type()).value_type()));
  }

  Memory on_disk_{0, 0};
  Texts pieces_;
  std::vector<StagedColumn> columns_;
  std::size_t batches_;
  std::size_t next_batch_ = 0;
};
}  // namespace

RecordBatches read_by_column(GroupedFile& file, std::size_t first, const std::vector<int>& fields,
                             std::size_t batch_rows) {
  return [&file, fields, batch_rows, group = first, rows = file.group_rows(),
          staged = std::shared_ptr<StagedGroup>()]() mutable {
    auto batch = staged ? staged->next() : nullptr;
    for (; !batch && group < rows.size(); ++group) {
      staged.reset();
      staged = std::make_shared<StagedGroup>(file, group, rows[group], fields, batch_rows);
      batch = staged->next();
    }
    return batch;
  };
}
}  // namespace whorl::io
