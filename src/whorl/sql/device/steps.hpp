#pragma once
#include "whorl/sql/device/columns.hpp"
#include "whorl/sql/expression/aggregates.hpp"

namespace whorl::sql {
class Prober;
struct OrderKey;
}  // namespace whorl::sql

namespace whorl::sql::device {
/// An operator on the GPU. It gives the rows of its twin on the CPU, in the same order.
class Step {
 public:
  struct Outlet {
    std::size_t most_rows;
    std::function<void(const GpuBatch&)> pass_on;
    /// For a step that ends on the host.
    std::function<void(const Batch&)> land;
  };

  virtual ~Step() = default;
  /// Sends what stays on the GPU. Returns false if the step can't run there after all.
  virtual bool upload(const Workshop& workshop) = 0;
  virtual void run(const Workshop& workshop, const GpuBatch& batch, const Outlet& outlet) = 0;

  double work = 0;  ///< For a row, counting 1 for each part of an expression.
  std::size_t resident_bytes = 0;
  std::size_t bytes_for_each_chunk = 0;  ///< That it sends, beside the chunk.
  std::size_t scratch_bytes = 0;         ///< For a row.
  bool ends_on_host = false;
};
/// Null where the GPU lacks what the step needs.
using StepPointer = std::unique_ptr<Step>;

// All expressions are located.
[[nodiscard]] StepPointer projection(const Exprs& values);
[[nodiscard]] StepPointer selection(const Exprs& conditions, std::vector<std::size_t> slots);
/// `condition` has all of the join's, on the probe's columns and then the build's.
[[nodiscard]] StepPointer probing(std::shared_ptr<Prober> prober, const Expr& condition,
                                  std::size_t probe_columns, std::size_t budget);
/// Sorts a chunk by one key, and drops rows that can't be among the first `wanted` of any order
/// that starts with it. The others stay as they stood.
[[nodiscard]] StepPointer shortlist(const Columns& layout, const OrderKey& key, std::size_t wanted);
/// It lands the keys of each group, and a column for each aggregate: its state, or for one that
/// picks a value, that.
[[nodiscard]] StepPointer grouping(const Columns& layout, std::vector<std::size_t> keys,
                                   const std::vector<AggregateCall>& calls,
                                   std::vector<std::vector<std::size_t>> arguments);
}  // namespace whorl::sql::device
