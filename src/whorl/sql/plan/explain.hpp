#pragma once
#include "whorl/sql/plan/plan.hpp"

namespace whorl::sql {
/// What a node did in a run, on all threads and ranks.
struct Actual {
  std::uint64_t rows = 0;
  std::uint64_t nanoseconds = 0;  ///< With those of its inputs.
  std::string method;
};

/// A line for each node, above its inputs. `actual` may be empty.
[[nodiscard]] std::string explain(const Plan& plan, const Registry& registry,
                                  const std::function<Actual(const Node&)>& actual);
}  // namespace whorl::sql
