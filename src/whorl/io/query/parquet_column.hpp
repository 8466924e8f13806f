#pragma once
#include <arrow/io/type_fwd.h>
#include <parquet/metadata.h>

#include "whorl/io/query/parquet_values.hpp"

namespace whorl::io {
/// One column of one row group.
class ChunkReader {
 public:
  virtual ~ChunkReader() = default;
  /// Passes over so many rows, and returns how many can then be read at once. Some must be left.
  virtual std::size_t advance(std::size_t rows) = 0;
  /// As for a Cursor, whose batch is the next `count` rows.
  [[nodiscard]] virtual sql::Vector read(std::size_t count, const sql::Picks* picked) = 0;
  [[nodiscard]] virtual std::shared_ptr<const sql::Coding> coded(std::size_t /*count*/,
                                                                 const sql::Picks* /*picked*/) {
    return nullptr;
  }
};

/// Reads straight from the pages, and unpacks none that has no wanted row. Null unless all have
/// plain values, codes or deltas of integers.
[[nodiscard]] std::unique_ptr<ChunkReader> read_pages(
    const std::shared_ptr<arrow::io::RandomAccessFile>& file,
    const parquet::ColumnChunkMetaData& chunk, const parquet::ColumnDescriptor& column,
    const PlainValues& format);
}  // namespace whorl::io
