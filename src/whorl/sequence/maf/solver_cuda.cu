#include <mutex>

#include "whorl/core/gpu_buffer.hpp"
#include "whorl/core/simt.cuh"
#include "whorl/sequence/maf/solver.hpp"

namespace whorl::maf {
namespace {
static_assert(lanes == simt::warp_lanes);

/// All its lanes get the same totals, so they take the same steps.
struct Warp {
  template <class Sum>
  [[nodiscard]] WHORL_DEVICE Sum total(double frequency) const {
    Sum sum;
    for (std::size_t at = lane; at - lane < people; at += lanes)
      sum = sum.with(Sum::of(none[at], one[at], two[at], frequency));
    for (unsigned distance = lanes / 2; distance > 0; distance /= 2) {
      const auto [first, second] = sum;
      sum = sum.with(
          {simt::shuffle_xor<lanes>(first, distance), simt::shuffle_xor<lanes>(second, distance)});
    }
    return sum;
  }

  const double* none;
  const double* one;
  const double* two;
  std::size_t people;
  unsigned lane;
};

struct FindPeaks {
  static constexpr unsigned threads = 128;

  WHORL_DEVICE void operator()(simt::Place place) const {
    const std::size_t at = (place.block * threads + place.thread) / lanes;
    if (at >= count) return;
    const Site site = sites[at];
    const Warp warp{none + site.first, one + site.first, two + site.first, site.people,
                    place.thread % simt::warp_lanes};
    const Peak peak = find_peak(warp, site);
    if (warp.lane == 0) peaks[at] = peak;
  }

  const double* none;
  const double* one;
  const double* two;
  const Site* sites;
  std::size_t count;
  Peak* peaks;
};
}  // namespace

Solver make_gpu_solver(Gpu& gpu) {
  return {[&gpu, turn = std::make_shared<std::mutex>()](const Batch& batch, std::span<Peak> peaks) {
            const std::scoped_lock lock(*turn);
            gpu.serve_this_thread();
            const auto column = [&](int copies) {
              return to_gpu(gpu, std::span(batch.columns[copies]).first(batch.people()));
            };
            const std::array columns{column(0), column(1), column(2)};
            const auto sites = to_gpu(gpu, batch.sites);
            const GpuBuffer<Peak> found(gpu, peaks.size());
            simt::launch(gpu, divide_up(peaks.size() * lanes, FindPeaks::threads),
                         FindPeaks{columns[0].data(), columns[1].data(), columns[2].data(),
                                   sites.data(), peaks.size(), found.data()});
            gpu.download(found.data(), std::as_writable_bytes(peaks));
          },
          std::min<std::size_t>(gpu.free_bytes() / 64, 1 << 21)};
}
}  // namespace whorl::maf
