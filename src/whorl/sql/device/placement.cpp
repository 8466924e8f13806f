#include "whorl/sql/device/placement.hpp"

namespace whorl::sql::device {
Placement place(std::span<const Cost> steps, const Rates& rates) {
  constexpr double least_share = 0.15;
  Placement best;
  double best_gain = 0;
  for (std::size_t first = 0; first < steps.size(); ++first) {
    double on_cpu = 0;
    double without_download = steps[first].input_bytes / rates.uploaded_bytes;
    double once = 0;
    for (std::size_t last = first; last < steps.size(); ++last) {
      const Cost& step = steps[last];
      on_cpu += step.work / rates.cpu_work;
      without_download +=
          step.work / rates.gpu_work + (step.work > 0 ? step.chunks / rates.starts : 0);
      without_download += step.chunks * step.bytes_for_each_chunk / rates.uploaded_bytes;
      once += step.resident_bytes / rates.uploaded_bytes;
      const double on_gpu = without_download + step.output_bytes / rates.downloaded_bytes;
      const double even = on_cpu / (on_cpu + on_gpu);
      const double share = even > 1 - least_share ? 1 : even;
      const double gain = on_cpu - share * on_gpu - once;
      if (share >= least_share && gain > best_gain)
        best = {{first, last + 1}, share}, best_gain = gain;
    }
  }
  return best;
}
}  // namespace whorl::sql::device
