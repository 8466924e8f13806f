#pragma once
#include "whorl/sql/plan/plan.hpp"

namespace whorl::sql {
/// What a node did in a run, on all threads and ranks.
struct Actual {
  std::uint64_t rows = 0;
  std::uint64_t nanoseconds = 0;  ///< With those of its inputs.
  std::string method;
  /// The rows that its steps took in on each device, if the run had a GPU.
  std::uint64_t on_cpu = 0;
  std::uint64_t on_gpu = 0;

  [[nodiscard]] const char* device() const {
    return on_gpu == 0 ? "cpu" : on_cpu == 0 ? "gpu" : "both";
  }
};

/// Such as "left join".
[[nodiscard]] std::string name_of(const Node& node);

/// A line for each node, above its inputs. `actual` may be empty.
[[nodiscard]] std::string explain(const Plan& plan, const Registry& registry,
                                  const std::function<Actual(const Node&)>& actual,
                                  bool names_tables = true);
}  // namespace whorl::sql
