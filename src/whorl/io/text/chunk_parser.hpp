#pragma once
#include <cstddef>
#include <string>
#include <vector>

#include "whorl/io/read/row_source.hpp"
#include "whorl/io/text/dialect.hpp"
#include "whorl/io/text/records.hpp"

namespace whorl::io {
/// Turns the chunks of one file into batches, on any number of threads.
class ChunkParser {
 public:
  /// `dialect` and `request` must outlive the parser.
  ChunkParser(const Dialect& dialect, const Selection& selection, NumberStyle style,
              const Request& request);

  /// Throws InputError for the chunk's first fault.
  void parse(const TextChunk& chunk, RowBatch& batch) const {
    if (!parse_regular(chunk, batch)) parse_by_record(chunk, batch);
  }

  /// The quick way, through Arrow. False if the chunk has anything but full rows of values that may
  /// stay.
  [[nodiscard]] bool parse_regular(const TextChunk& chunk, RowBatch& batch) const;

  /// The way that copes with blank rows and missing values, and knows each row's line.
  void parse_by_record(const TextChunk& chunk, RowBatch& batch) const;

  using Fields = std::vector<std::string_view>;
  /// Throws InputError unless the record has the table's columns.
  void check_shape(const Record& record, const Fields& fields) const;

 private:
  void append_row(const Fields& fields, RowBatch& batch) const;
  [[nodiscard]] std::string describe_cell(const Record& record, std::size_t column) const;
  [[nodiscard]] std::string explain(const std::string& cell, const Record& record) const;

  const Dialect& dialect_;
  const Request& request_;
  NumberStyle style_;
  std::vector<std::size_t> columns_;
  std::vector<std::size_t> texts_;
  std::vector<std::size_t> spare_columns_;
};
}  // namespace whorl::io
