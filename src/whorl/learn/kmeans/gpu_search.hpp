#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "whorl/learn/kmeans/frame.hpp"
#include "whorl/learn/kmeans/sums.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl::kmeans {
/// Finds on the GPU what Search finds, to the bit. The points stay there from call to call, as far
/// as they fit. No call is collective.
class GpuSearch {
 public:
  /// Hears how far a pass is, and says whether to go on with it.
  using Pace = std::function<bool(std::size_t done, std::size_t total)>;

  /// Some points' nearest centers, among those from `first_center` to somewhere after it.
  struct Found {
    Range points;
    std::size_t first_center = 0;
    std::span<const std::int32_t> labels;  ///< They count from first_center.
    std::span<const double> squares;
  };

  GpuSearch() = default;
  GpuSearch(const GpuSearch&) = delete;
  GpuSearch& operator=(const GpuSearch&) = delete;
  virtual ~GpuSearch() = default;

  /// Calls `take` until every point has met every center.
  virtual void meet(MatrixView<const double> centers, const Pace& pace,
                    const std::function<void(const Found&)>& take) = 0;

  /// Whether there is room for all the centers and their sums, which reassign() needs.
  [[nodiscard]] virtual bool can_sum() const = 0;

  /// Moves each point to its nearest center, and returns how that changes the sums. It comes from
  /// where the last call left it, or if `is_first` from no cluster.
  [[nodiscard]] virtual SumTable reassign(MatrixView<const double> centers, bool is_first,
                                          const Pace& pace) = 0;
};

/// On the context's GPU, for about so many `centers`. Without a `format` it can't sum. `points` are
/// no subset. Throws Error if the GPU's budget is too small for even a few rows and centers.
[[nodiscard]] std::unique_ptr<GpuSearch> make_gpu_search(Context& context, const Points& points,
                                                         const Frame& frame, std::size_t centers,
                                                         const SumFormat* format);
}  // namespace whorl::kmeans
