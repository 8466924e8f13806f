#pragma once
#include <cstddef>
#include <shared_mutex>
#include <variant>

#include "whorl/core/buffer.hpp"
#include "whorl/io/read/row_source.hpp"
#include "whorl/io/table_reader.hpp"

namespace whorl::io {
/// Joins batches into one matrix: float32 until a value needs more. It takes little more memory
/// than the rows it holds, even while it grows or widens.
class RowCollector {
 public:
  /// Reserves addresses for `expected_rows`, but never spills on that guess alone.
  RowCollector(std::size_t features, std::size_t expected_rows, Memory memory);

  /// For for_each_batch.
  void add(RowBatch& batch, const TakeTurn& take_turn);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t dropped_rows() const { return dropped_rows_; }

  /// Hands over the values, ids, tags and weights.
  void move_into(NumericTable& table);

 private:
  void make_room(std::size_t rows, bool needs_doubles);
  void widen();
  [[nodiscard]] std::size_t capacity_for(std::size_t rows, std::size_t value_bytes) const;

  std::size_t features_;
  std::size_t expected_rows_;
  Memory memory_;
  std::size_t rows_ = 0;
  std::size_t capacity_rows_ = 0;
  std::size_t dropped_rows_ = 0;
  std::shared_mutex buffer_mutex_;  // Shared while rows are copied in, exclusive to replace it.
  std::variant<Buffer<float>, Buffer<double>> buffer_;
  Texts ids_;
  Texts tags_;
  Buffer<double> weights_;
};
}  // namespace whorl::io
