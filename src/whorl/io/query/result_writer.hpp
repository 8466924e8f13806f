#pragma once
#include "whorl/io/write/batch_encoder.hpp"
#include "whorl/runtime/context.hpp"
#include "whorl/sql/table.hpp"

namespace whorl::io {
inline constexpr std::size_t slab_text_bytes = std::size_t{16} << 20;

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
  sql::Slabs slabs_;
  std::unique_ptr<Encoder> slab_encoder_;
  std::unique_ptr<BatchEncoder> batch_encoder_;
  bool has_written_ = false;
};
}  // namespace whorl::io
