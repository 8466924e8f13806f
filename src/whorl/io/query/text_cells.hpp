#pragma once
#include "whorl/io/text/numbers.hpp"
#include "whorl/sql/values/vector.hpp"

/// The cells of a text file as typed values.
namespace whorl::io {
/// What a column's cells have shown so far.
struct Evidence {
  void add(std::string_view cell, bool was_quoted, const NumberStyle& style, std::size_t line);
  /// For later cells.
  void add(const Evidence& later);
  [[nodiscard]] sql::Type type() const;
  /// What may surprise about its type, or empty.
  [[nodiscard]] std::string doubt() const;

  unsigned ways = ~0U;  ///< A bit for each way to read a cell that suits all.
  std::size_t values = 0;
  std::size_t words = 0;  ///< Cells that can only be text.
  std::size_t first_word_line = 0;
  bool has_leading_zero = false;
  bool has_long_whole = false;  ///< One that a double would round.
  bool has_unquoted = false;
};

/// For a cell that the evidence has seen, in a column that is not text. Returns false for NULL.
bool read_cell(std::string_view cell, const Evidence& evidence, const NumberStyle& style,
               sql::Vector& column, std::size_t row);
}  // namespace whorl::io
