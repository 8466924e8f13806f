#pragma once
#include "whorl/learn/pls/model.hpp"
#include "whorl/learn/pls/pls.hpp"

namespace whorl::pls {
[[nodiscard]] std::string_view name(Scheme scheme);
[[nodiscard]] std::string_view name(Procedure procedure);
[[nodiscard]] std::string_view name(Missing missing);
[[nodiscard]] std::string_view name(Interval interval);

/// Throws UsageError.
void check(const Options& options, const Model& model);

/// All of the two that shapes the result.
[[nodiscard]] Checkpoint::Facts facts_of(const Options& options, const Model& model);
}  // namespace whorl::pls
