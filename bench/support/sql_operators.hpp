#pragma once
#include "whorl/runtime/context.hpp"

namespace whorl::bench {
/// Prints the time of each operator on the context's GPU, beside its twin on the CPU.
void time_sql_operators(Context& on_gpu, std::size_t rows, int runs);
}  // namespace whorl::bench
