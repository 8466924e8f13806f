#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "whorl/io/read/request.hpp"
#include "whorl/io/text/cutter.hpp"
#include "whorl/io/text/numbers.hpp"

namespace whorl::io {
enum class CellKind : std::uint8_t { empty, missing, number, text };

/// A number may have either decimal mark.
[[nodiscard]] CellKind kind_of(std::string_view field);

/// One of a file's first rows that is not blank.
struct SampleRow {
  std::string_view text;
  std::vector<std::string_view> fields;  ///< Still in their quotes.
  std::vector<CellKind> kinds;
  TextPlace start;
  TextPlace end;
  bool is_comment = false;  ///< It starts with "# ", which is left out of the fields.

  [[nodiscard]] CellKind kind(std::size_t column) const {
    return column < kinds.size() ? kinds[column] : CellKind::empty;
  }
  [[nodiscard]] std::size_t count(CellKind wanted) const;
};

/// A file's first rows, split at the delimiter that suits them best. It refers to the file's text.
struct Sample {
  char delimiter = '\t';
  std::vector<SampleRow> rows;
  std::size_t width = 0;  ///< The usual number of fields.
};

/// `head` is the file's first lines.
[[nodiscard]] Sample take_sample(std::string_view head, const ReadOptions& options,
                                 bool has_free_text = false);

/// Finds the decimal mark in the given columns of `rows`.
[[nodiscard]] NumberStyle choose_number_style(std::span<const SampleRow> rows, char delimiter,
                                              std::span<const std::size_t> columns,
                                              const Request& request);
}  // namespace whorl::io
