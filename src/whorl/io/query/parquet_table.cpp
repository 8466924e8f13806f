#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/statistics.h>

#include <cmath>

#include "whorl/io/arrow_status.hpp"
#include "whorl/io/query/arrow_vectors.hpp"
#include "whorl/io/query/parquet_column.hpp"
#include "whorl/io/query/tables.hpp"
#include "whorl/io/variants/hts_input.hpp"

namespace whorl::io {
namespace {
using namespace sql;

template <class Work>
auto reading(const Work& work) try {
  return work();
} catch (const parquet::ParquetException& error) {
  throw InputError(std::string(damaged_file) + ", or not Parquet (" + error.what() + ")");
}

/// If the stored values are the cells as they are.
std::optional<PlainValues> plain_format(const parquet::ColumnDescriptor& column, Type type) {
  const parquet::LogicalType& logical = *column.logical_type();
  const auto is_plain = [&] {
    switch (column.physical_type()) {
      case parquet::Type::INT32:
        return type.is_word() && type.kind != Kind::bigint && type.kind != Kind::timestamp;
      case parquet::Type::INT64:
        if (!logical.is_timestamp()) return type.is_word() && type.is_exact();
        return type.kind == Kind::timestamp &&
               static_cast<const parquet::TimestampLogicalType&>(logical).time_unit() ==
                   parquet::LogicalType::TimeUnit::MICROS;
      case parquet::Type::FLOAT:
      case parquet::Type::DOUBLE:
        return type.is_float();
      case parquet::Type::BYTE_ARRAY:
        return type.is_text();
      case parquet::Type::FIXED_LEN_BYTE_ARRAY:
        return type.kind == Kind::decimal && 0 < column.type_length() && column.type_length() <= 16;
      default:
        return false;
    }
  };
  if (!is_plain() || column.max_repetition_level() > 0 || column.max_definition_level() > 1)
    return std::nullopt;
  return PlainValues{type, column.physical_type(), static_cast<std::size_t>(column.type_length())};
}

/// For all other types and encodings.
class ArrowColumn final : public ChunkReader {
 public:
  ArrowColumn(std::unique_ptr<arrow::RecordBatchReader> batches, Type type)
      : batches_(std::move(batches)), type_(type) {}

  std::size_t advance(std::size_t rows) override {
    for (row_ += rows; row_ == held_.size; row_ = 0) {
      const auto batch = checked(batches_->Next());
      if (!batch) throw InputError(std::string(damaged_file));
      check(batch->ValidateFull());
      held_ = vector_of(batch->column(0), type_);
    }
    return held_.size - row_;
  }

  Vector read(std::size_t count, const Picks* picked) override {
    const Vector cells = held_.slice(row_, count);
    return picked != nullptr ? cells.take(*picked) : cells;
  }

 private:
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  Type type_;
  Vector held_;
  std::size_t row_ = 0;
};

struct GroupCursor final : Cursor {
  GroupCursor(const std::string& its_name, std::size_t rows) : name(its_name), left(rows) {}

  template <class Work>
  // NOLINTNEXTLINE(modernize-use-nodiscard): it may be void.
  auto guarded(const Work& work) const {
    return in_file(name, [&] { return reading(work); });
  }
  std::size_t next() override {
    const std::size_t done = count;
    left -= done;
    count = std::min(left, batch_rows);
    if (count == 0) return 0;
    for (const auto& reader : columns)
      count = std::min(count, guarded([&] { return reader->advance(done); }));
    return count;
  }
  Vector column(std::size_t at, const Picks* rows) override {
    return guarded([&] { return columns[at]->read(count, rows); });
  }
  std::shared_ptr<const Coding> coded(std::size_t at, const Picks* rows) override {
    return guarded([&] { return columns[at]->coded(count, rows); });
  }

  const std::string& name;
  std::size_t left;
  std::size_t count = 0;
  std::unique_ptr<parquet::arrow::FileReader> arrow_reader;
  std::vector<std::unique_ptr<ChunkReader>> columns;
};

/// A morsel is a row group.
class ParquetTable final : public Table {
 public:
  explicit ParquetTable(const LocalFile& file)
      : path_(file.path), metadata_(parquet::ReadMetaData(open_file())) {
    name = file.name;
    morsels = metadata_->num_row_groups();
    rows = static_cast<double>(std::max<std::int64_t>(metadata_->num_rows(), 0));
    parquet::arrow::SchemaManifest manifest;
    check(parquet::arrow::SchemaManifest::Make(metadata_->schema(), metadata_->key_value_metadata(),
                                               parquet::ArrowReaderProperties(), &manifest));
    for (const parquet::arrow::SchemaField& own : manifest.schema_fields) {
      const Field& field = fields.emplace_back(field_of(*own.field));
      leaves_.push_back(own.column_index);
      formats_.push_back(
          field.unsupported.empty()
              ? plain_format(*metadata_->schema()->Column(own.column_index), field.type)
              : std::nullopt);
    }
  }

  [[nodiscard]] std::unique_ptr<Cursor> open(std::size_t morsel,
                                             std::span<const std::size_t> wanted) const override {
    return in_file(name, [&] {
      return reading([&] { return open_group(static_cast<int>(morsel), wanted); });
    });
  }

  [[nodiscard]] std::optional<Vector> bounds(std::size_t morsel, std::size_t field) const override {
    return in_file(
        name, [&] { return reading([&] { return bounds_of(static_cast<int>(morsel), field); }); });
  }

 private:
  [[nodiscard]] std::shared_ptr<arrow::io::RandomAccessFile> open_file() const {
    return checked(arrow::io::ReadableFile::Open(path_, arrow::system_memory_pool()),
                   "cannot open it");
  }

  [[nodiscard]] std::unique_ptr<Cursor> open_group(int number,
                                                   std::span<const std::size_t> wanted) const {
    const auto group = metadata_->RowGroup(number);
    if (group->num_rows() < 0) throw InputError(std::string(damaged_file));
    auto cursor = std::make_unique<GroupCursor>(name, group->num_rows());
    const auto file = open_file();
    for (const std::size_t field : wanted) {
      const int leaf = leaves_[field];
      auto& reader = cursor->columns.emplace_back();
      if (const auto& format = formats_[field])
        reader = read_pages(file, *group->ColumnChunk(leaf), *metadata_->schema()->Column(leaf),
                            *format);
      if (reader) continue;
      if (!cursor->arrow_reader) cursor->arrow_reader = open_with_arrow(file);
      reader = std::make_unique<ArrowColumn>(
          checked(cursor->arrow_reader->GetRecordBatchReader({number}, {leaf})),
          fields[field].type);
    }
    return cursor;
  }

  [[nodiscard]] std::unique_ptr<parquet::arrow::FileReader> open_with_arrow(
      const std::shared_ptr<arrow::io::RandomAccessFile>& file) const {
    parquet::ReaderProperties properties(arrow::system_memory_pool());
    properties.enable_buffered_stream();
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrow_properties(false);
    arrow_properties.set_pre_buffer(false);
    arrow_properties.set_batch_size(4 * batch_rows);
    arrow_properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(file, properties, metadata_));
    return checked(
        builder.memory_pool(arrow::system_memory_pool())->properties(arrow_properties)->Build());
  }

  [[nodiscard]] std::optional<Vector> bounds_of(int group, std::size_t field) const {
    auto plain = formats_[field];
    if (!plain) return std::nullopt;
    const auto statistics = metadata_->RowGroup(group)->ColumnChunk(leaves_[field])->statistics();
    if (!statistics || !statistics->HasMinMax()) return std::nullopt;
    const auto bytes = std::make_shared<std::string>();
    for (const std::string& end : {statistics->EncodeMin(), statistics->EncodeMax()}) {
      const auto length = static_cast<std::uint32_t>(end.size());
      bytes
          ->append(reinterpret_cast<const char*>(&length),
                   plain->type.is_text() ? sizeof length : 0)
          .append(end);
    }
    bytes->append(slack, '\0');
    plain->rest = {reinterpret_cast<const std::uint8_t*>(bytes->data()), bytes->size() - slack};
    Vector ends = plain->read(2, nullptr);
    ends.heap = bytes;
    if (ends.type.is_float() && std::isunordered(ends.cells<double>()[0], ends.cells<double>()[1]))
      return std::nullopt;
    return ends;
  }

  std::string path_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<int> leaves_;
  std::vector<std::optional<PlainValues>> formats_;
};
}  // namespace

TablePointer parquet_table(const LocalFile& file) {
  return reading([&] { return std::make_shared<ParquetTable>(file); });
}
}  // namespace whorl::io
