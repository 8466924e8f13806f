#pragma once
#include <arrow/type_fwd.h>

#include "whorl/sql/table.hpp"

/// Between Arrow's columns and those of queries. What Arrow has no type for travels as text, in a
/// field whose metadata names the type.
namespace whorl::io {
[[nodiscard]] sql::Field field_of(const arrow::Field& field);
/// `type` is what field_of() gave.
[[nodiscard]] sql::Vector vector_of(const std::shared_ptr<arrow::Array>& array, sql::Type type);

/// Parquet has no intervals.
[[nodiscard]] std::shared_ptr<arrow::Schema> arrow_schema(const std::vector<sql::Field>& fields,
                                                          bool has_intervals);
[[nodiscard]] std::shared_ptr<arrow::RecordBatch> to_record_batch(
    const sql::Batch& batch, const std::shared_ptr<arrow::Schema>& schema);
}  // namespace whorl::io
