#pragma once
#include <cstddef>

#include "whorl/io/read/selection.hpp"
#include "whorl/io/text/sample.hpp"

namespace whorl::io {
/// How a text file lays out its table.
struct Dialect {
  char delimiter = ',';
  Schema schema;
  std::size_t usual_fields = 0;     ///< In a row, counting empty ones after the last column.
  std::size_t first_data_row = 0;   ///< Among the sample's rows.
  std::size_t first_data_line = 0;  ///< 0 if the sample has no data.
  TextPlace body;                   ///< What follows the titles and the header.
};

/// Tells titles, the header and data apart, and notes what it chose. Throws InputError if the file
/// has no rows, or if its first row could be names as well as data.
[[nodiscard]] Dialect detect_dialect(const Sample& sample, const Request& request);
}  // namespace whorl::io
