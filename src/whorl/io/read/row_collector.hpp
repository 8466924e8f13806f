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
  /// Reserves addresses for `expected_rows`, but on that guess alone for at most `memory_bytes`.
  RowCollector(std::size_t features, std::size_t expected_rows, std::size_t memory_bytes);

  /// For for_each_batch.
  void add(RowBatch& batch, const TakeTurn& take_turn);

  [[nodiscard]] std::size_t dropped_rows() const { return dropped_rows_; }

  /// Hands over the values, ids and weights.
  void move_into(NumericTable& table);

 private:
  void make_room(std::size_t rows, bool needs_doubles);
  template <class Real>
  void move_to_buffer_of(std::size_t rows);

  std::size_t features_;
  std::size_t expected_rows_;
  std::size_t memory_bytes_;
  std::size_t rows_ = 0;
  std::size_t capacity_rows_ = 0;
  std::size_t dropped_rows_ = 0;
  std::shared_mutex buffer_mutex_;  // Shared while rows are copied in, exclusive to replace it.
  std::variant<Buffer<float>, Buffer<double>> buffer_;
  std::vector<std::string> ids_;
  std::vector<double> weights_;
};
}  // namespace whorl::io
