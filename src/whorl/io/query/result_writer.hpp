#pragma once
#include "whorl/io/write/batch_encoder.hpp"
#include "whorl/runtime/context.hpp"
#include "whorl/sql/table.hpp"

namespace whorl::io {
/// Regroups rows into larger batches, which the rows alone cut.
class Slabs {
 public:
  Slabs(std::size_t rows, std::function<void(const sql::Batch&)> take)
      : rows_(rows), take_(std::move(take)) {}

  void add(const sql::Batch& batch);
  void flush();

 private:
  std::size_t rows_;
  std::function<void(const sql::Batch&)> take_;
  sql::Builder waiting_;
  std::size_t text_bytes_ = 0;
};

/// Writes a query's rows on the root.
class ResultWriter {
 public:
  /// Without a format, the file's name gives it. Throws UsageError if it can't hold the fields.
  ResultWriter(const Context& context, OutputFile& file, std::optional<FileFormat> format,
               std::vector<sql::Field> fields);

  /// Returns whether more is wanted.
  bool add(const sql::Batch& batch);
  void finish();

 private:
  void write(const sql::Batch& rows);
  void write_text(const sql::Batch& rows);
  [[nodiscard]] Slab as_slab(const sql::Batch& rows) const;

  const Context& context_;
  OutputFile& file_;
  FileFormat format_;
  std::vector<sql::Field> fields_;
  Slabs slabs_;
  std::unique_ptr<Encoder> slab_encoder_;
  std::unique_ptr<BatchEncoder> batch_encoder_;
  bool has_written_ = false;
};
}  // namespace whorl::io
