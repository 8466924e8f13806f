#pragma once
#include "whorl/io/read/row_source.hpp"

namespace whorl::io {
/// Fills in a table's values with some rows of these fields, by the scan of queries and on all
/// threads. Returns false unless they are finite numbers that fit the budget.
[[nodiscard]] bool load_parquet_numbers(const Context& context, const InputFile& file,
                                        std::span<const std::size_t> group_rows,
                                        std::span<const std::size_t> fields, Range rows,
                                        NumericTable& table);
}  // namespace whorl::io
