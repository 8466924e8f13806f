#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <parquet/arrow/writer.h>

#include <bit>

#include "whorl/io/arrow_status.hpp"
#include "whorl/io/write/batch_encoder.hpp"

namespace whorl::io {
namespace {
constexpr std::string_view encoding_failed = "Arrow could not encode the table";

class NpyEncoder final : public Encoder {
 public:
  NpyEncoder(OutputFile& file, std::size_t total_rows) : file_(file), total_rows_(total_rows) {}

  void write(const Slab& slab) override {
    const std::size_t width = slab.names.size();
    if (std::exchange(width_, width) == 0) file_.write(header());
    written_rows_ += slab.rows;
    values_.resize(slab.rows * width);
    std::size_t first_column = 0;
    for (const ColumnGroup& group : slab.groups) {
      std::visit(
          [&]<class Cell>(const std::vector<Cell>& cells) {
            if constexpr (std::is_same_v<Cell, std::int64_t>) require_exact(cells);
            if constexpr (std::is_arithmetic_v<Cell>) {
              for (std::size_t row = 0; row < slab.rows; ++row) {
                std::copy_n(cells.data() + row * group.width, group.width,
                            values_.data() + row * width + first_column);
              }
            }
          },
          group.cells);
      first_column += group.width;
    }
    file_.write({reinterpret_cast<const char*>(values_.data()), values_.size() * sizeof(double)});
  }

  void finish() override {
    if (std::exchange(total_rows_, written_rows_) != written_rows_) file_.overwrite_start(header());
  }

 private:
  static void require_exact(std::span<const std::int64_t> cells) {
    for (const std::int64_t cell : cells) {
      if (cell > std::int64_t{1} << 53)
        throw Error(
            fmt::format("a .npy result holds doubles, which would round {}; write "
                        ".parquet or .csv",
                        cell));
    }
  }

  // Version 1.0, padded to 128 bytes, of which 118 (the letter v) follow the length.
  [[nodiscard]] std::string header() const {
    const std::string fields =
        fmt::format("{{'descr': '{}f8', 'fortran_order': False, 'shape': ({}, {}), }}",
                    std::endian::native == std::endian::little ? '<' : '>', total_rows_, width_);
    return std::string("\x93NUMPY\1\0v\0", 10) + fmt::format("{:117}\n", fields);
  }

  OutputFile& file_;
  std::size_t total_rows_;
  std::size_t width_ = 0;
  std::size_t written_rows_ = 0;
  std::vector<double> values_;
};

// Keeps what Arrow writes until take(), so that no exception of ours passes through Arrow.
class PendingBytes final : public arrow::io::OutputStream {
 public:
  arrow::Status Write(const void* data, std::int64_t size) override {
    bytes_.append(static_cast<const char*>(data), static_cast<std::size_t>(size));
    position_ += size;
    return arrow::Status::OK();
  }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }

  std::string take() { return std::exchange(bytes_, {}); }

 private:
  std::string bytes_;
  std::int64_t position_ = 0;
};

// Arrow's own allocator keeps tens of megabytes, which a small budget can't spare.
arrow::MemoryPool* lean_pool() { return arrow::system_memory_pool(); }

template <class Cell>
std::shared_ptr<arrow::Array> to_array(const std::vector<Cell>& cells, std::size_t column,
                                       std::size_t width) {
  typename arrow::CTypeTraits<Cell>::BuilderType builder(lean_pool());
  check<Error>(builder.Reserve(static_cast<std::int64_t>(cells.size() / width)), encoding_failed);
  for (std::size_t index = column; index < cells.size(); index += width) {
    bool is_null = false;
    if constexpr (std::floating_point<Cell>) is_null = std::isnan(cells[index]);
    check<Error>(is_null ? builder.AppendNull() : builder.Append(cells[index]), encoding_failed);
  }
  return checked<Error>(builder.Finish(), encoding_failed);
}

std::shared_ptr<arrow::RecordBatch> to_batch(const Slab& slab) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const ColumnGroup& group : slab.groups) {
    for (std::size_t column = 0; column < group.width; ++column) {
      arrays.push_back(std::visit(
          [&](const auto& cells) { return to_array(cells, column, group.width); }, group.cells));
      fields.push_back(arrow::field(slab.names[fields.size()], arrays.back()->type()));
    }
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), static_cast<std::int64_t>(slab.rows),
                                  arrays);
}

class ArrowEncoder final : public BatchEncoder {
 public:
  ArrowEncoder(OutputFile& file, Format format) : file_(file), format_(format) {}

  void write(const Slab& slab) override { write(*to_batch(slab)); }

  void write(const arrow::RecordBatch& batch) override {
    if (format_ == Format::parquet) {
      write_row_group(batch);
    } else {
      if (!ipc_) {
        ipc_ = checked<Error>(
            arrow::ipc::MakeFileWriter(pending_, batch.schema(), {.memory_pool = lean_pool()}),
            encoding_failed);
      }
      check<Error>(ipc_->WriteRecordBatch(batch), encoding_failed);
    }
    file_.write(pending_->take());
  }

  void finish() override {
    check<Error>(parquet_ ? parquet_->Close() : ipc_->Close(), encoding_failed);
    file_.write(pending_->take());
  }

 private:
  void write_row_group(const arrow::RecordBatch& batch) {
    if (!parquet_) {
      parquet::WriterProperties::Builder properties;
      properties.compression(arrow::Compression::SNAPPY)->memory_pool(lean_pool());
      // Ids and measured values hardly repeat, and trying a dictionary takes time and memory.
      for (const auto& field : batch.schema()->fields()) {
        if (!arrow::is_integer(field->type()->id())) properties.disable_dictionary(field->name());
      }
      parquet::ArrowWriterProperties::Builder arrow_properties;
      if (std::ranges::any_of(batch.schema()->fields(), &arrow::Field::HasMetadata))
        arrow_properties.store_schema();
      parquet_ = checked<Error>(
          parquet::arrow::FileWriter::Open(*batch.schema(), lean_pool(), pending_,
                                           properties.build(), arrow_properties.build()),
          encoding_failed);
    }
    check<Error>(parquet_->NewRowGroup(), encoding_failed);
    for (const auto& column : batch.columns()) {
      check<Error>(parquet_->WriteColumnChunk(*column), encoding_failed);
    }
  }

  OutputFile& file_;
  Format format_;
  std::shared_ptr<PendingBytes> pending_ = std::make_shared<PendingBytes>();
  std::unique_ptr<parquet::arrow::FileWriter> parquet_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> ipc_;
};
}  // namespace

std::unique_ptr<Encoder> make_npy_encoder(OutputFile& file, std::size_t total_rows) {
  return std::make_unique<NpyEncoder>(file, total_rows);
}

std::unique_ptr<BatchEncoder> make_batch_encoder(OutputFile& file, Format format) {
  return std::make_unique<ArrowEncoder>(file, format);
}
}  // namespace whorl::io
