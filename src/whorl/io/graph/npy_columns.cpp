#include "whorl/io/graph/npy_columns.hpp"

#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <bit>

#include "whorl/io/read/npy_header.hpp"

namespace whorl::io {
namespace {
class NpyColumns final : public GroupedFile {
 public:
  NpyColumns(const InputFile& file, const Request& request) : file_(file) {
    std::string start(NpyHeader::max_bytes, '\0');
    start.resize(file.read(0, start));
    header_ = parse_npy_header(start, file.size());
    if (header_.rows >= 2 && header_.rows <= 3 && header_.columns > 3) {
      std::swap(header_.rows, header_.columns);
      header_.fortran_order = !header_.fortran_order;
    } else if (header_.rows >= 2 && header_.rows <= 3 && header_.columns == 3) {
      request.note("took each row of so small an array for an edge with a weight");
    }
    if (header_.columns > 3 || header_.kind == 'b' || header_.item_bytes > 8 ||
        (header_.kind == 'f' && header_.item_bytes < 4))
      throw InputError("an array of edges has two or three columns, of integers or floats");
    const std::array signed_types{arrow::int8(), arrow::int16(), arrow::int32(), arrow::int64()};
    const std::array unsigned_types{arrow::uint8(), arrow::uint16(), arrow::uint32(),
                                    arrow::uint64()};
    type_ =
        (header_.kind == 'i' ? signed_types : unsigned_types)[std::countr_zero(header_.item_bytes)];
    if (header_.kind == 'f') type_ = header_.item_bytes == 4 ? arrow::float32() : arrow::float64();
  }

  std::shared_ptr<arrow::Schema> fields() override { return schema_of(header_.columns); }

  std::vector<std::size_t> group_rows() override {
    std::vector<std::size_t> rows(header_.rows / rows_per_group, rows_per_group);
    rows.push_back(header_.rows % rows_per_group);
    return rows;
  }

  RecordBatches read(std::size_t first, const std::vector<int>& fields, std::size_t) override {
    return [this, fields, row = first * rows_per_group]() mutable {
      const Range rows{row, std::min(row + rows_per_group, header_.rows)};
      row = rows.end;
      const auto length = static_cast<std::int64_t>(rows.size());
      arrow::ArrayDataVector columns;
      for (const int field : fields) {
        columns.push_back(arrow::ArrayData::Make(
            type_, length, {nullptr, arrow::Buffer::FromString(column(field, rows))}, 0));
      }
      return length == 0 ? nullptr
                         : arrow::RecordBatch::Make(schema_of(fields.size()), length, columns);
    };
  }

 private:
  static constexpr std::size_t rows_per_group = std::size_t{1} << 18;

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema_of(std::size_t columns) const {
    arrow::FieldVector fields;
    while (fields.size() < columns)
      fields.push_back(arrow::field(default_name(fields.size()), type_));
    return arrow::schema(fields);
  }

  [[nodiscard]] std::string column(std::size_t index, Range rows) const {
    const std::size_t item = header_.item_bytes;
    const std::size_t stride = header_.fortran_order ? 1 : header_.columns;
    const std::size_t first =
        rows.begin * stride + index * (header_.fortran_order ? header_.rows : 1);
    // Long enough to be on the heap, and so aligned.
    std::string bytes(rows.size() * stride * item + 32, '\0');
    std::ignore = file_.read(header_.data_offset + first * item, bytes);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      char* const cell = &bytes[row * item];
      std::memmove(cell, &bytes[row * stride * item], item);
      if (header_.swapped) std::reverse(cell, cell + item);
    }
    return bytes;
  }

  const InputFile& file_;
  NpyHeader header_;
  std::shared_ptr<arrow::DataType> type_;
};
}  // namespace

std::unique_ptr<GroupedFile> open_npy_columns(const InputFile& file, const Request& request) {
  return std::make_unique<NpyColumns>(file, request);
}
}  // namespace whorl::io
