#pragma once
#include "whorl/core/buffer.hpp"
#include "whorl/sql/plan/plan.hpp"

/// Rows in order, by way of 64-bit words that sort as the values do.
namespace whorl::sql {
struct OrderKey {
  std::size_t slot = 0;
  bool descends = false;
  bool has_nulls_first = false;
};
using OrderKeys = std::vector<OrderKey>;
[[nodiscard]] OrderKeys order_keys(const std::vector<SortKey>& keys, const Columns& layout);

/// A row that comes before another has no greater word.
[[nodiscard]] std::vector<std::uint64_t> leading_words(const Batch& batch, OrderKey key);
/// Below, at or above zero.
[[nodiscard]] int compare_rows(const Batch& one, std::size_t row, const Batch& other,
                               std::size_t other_row, const OrderKeys& keys);
/// Sorts rows by their words elsewhere, stably, and returns whether it could.
using SortPairs = std::function<bool(std::span<std::uint64_t>, std::span<std::uint32_t>)>;
/// The numbers of the rows. Equal ones keep their order.
[[nodiscard]] Buffer<std::uint32_t> sorted_rows(const Batch& batch, const OrderKeys& keys,
                                                const Memory& memory,
                                                const SortPairs& elsewhere = nullptr);
}  // namespace whorl::sql
