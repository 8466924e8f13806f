#pragma once
#include <span>

#include "whorl/core/range.hpp"

/// Where the steps of a pipeline are best run.
namespace whorl::sql::device {
/// For each second.
struct Rates {
  double cpu_work = 0;  ///< On all threads.
  double gpu_work = 0;
  double uploaded_bytes = 0;
  double downloaded_bytes = 0;
  double starts = 0;  ///< Of a step on the GPU, with a wait for its end.
};

/// For all rows of a step.
struct Cost {
  double work = 0;
  double input_bytes = 0;
  double output_bytes = 0;
  double resident_bytes = 0;
  double chunks = 1;
  double bytes_for_each_chunk = 0;
};

/// That share of the morsels takes these steps on the GPU, without a copy between them.
struct Placement {
  Range steps;
  double share = 0;
  bool operator==(const Placement&) const = default;
};

/// The rows are divided so that both devices end together, unless one would get next to none.
[[nodiscard]] Placement place(std::span<const Cost> steps, const Rates& rates);
}  // namespace whorl::sql::device
