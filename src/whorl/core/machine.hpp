#pragma once
#include <cstddef>
#include <vector>

namespace whorl::machine {
/// The numbers of the cores that this process may run on, ascending.
[[nodiscard]] std::vector<int> allowed_cores();

/// How many cores the host has, or as many as its control group's CPU quota is worth.
[[nodiscard]] std::size_t core_limit();

/// The host's memory, or its control group's limit if that is lower.
[[nodiscard]] std::size_t memory_limit_bytes();

/// The most memory that this process has had resident.
[[nodiscard]] std::size_t peak_memory_bytes();
}  // namespace whorl::machine
