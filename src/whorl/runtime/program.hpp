#pragma once
#include <functional>
#include <string_view>

#include "whorl/cluster/cluster.hpp"

namespace whorl {
/// The whole of a main(): joins the cluster, runs `body` and returns the exit status. An exception
/// on any rank ends all ranks with one line on standard error, which starts with `name`, and with
/// status 1, 2 for a UsageError, or 128 plus the number of the signal that stopped the run.
[[nodiscard]] int run_program(std::string_view name, const std::function<void(Cluster&)>& body);
}  // namespace whorl
