#pragma once
#include <cstddef>
#include <span>

#include "whorl/core/threads.hpp"
#include "whorl/learn/kmeans/frame.hpp"

namespace whorl::kmeans {
/// Reorders `order`, a list of rows of `centers`, so that each run of `run_length` holds centers
/// that are near each other, and neighbouring runs mostly are too. Only speed depends on it.
void sort_into_neighbourhoods(const Threads& threads, MatrixView<const double> centers,
                              const Frame& frame, std::size_t run_length,
                              std::span<std::size_t> order);
}  // namespace whorl::kmeans
