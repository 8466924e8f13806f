#pragma once
#include <memory>

#include "whorl/learn/kmeans/gpu_search.hpp"
#include "whorl/learn/kmeans/search.hpp"

namespace whorl::kmeans {
class PoolSearch;

/// The searches over some points: one on the GPU or in a Pool if there is to be one, and one on the
/// CPU.
class Searcher {
 public:
  /// What a fit holds for each point, at the least: a label, a distance and bounds.
  static constexpr std::size_t bytes_per_point = 20;

  /// Collective. See make_gpu_search().
  Searcher(Context& context, const Points& points, const Frame& frame, std::size_t centers,
           bool uses_gpu, const SumFormat* format = nullptr);
  Searcher(Context& context, const Points& points, const Frame& frame, std::size_t centers,
           std::shared_ptr<PoolSearch> in_pool)
      : context_(context),
        points_(points),
        frame_(frame),
        centers_(centers),
        in_pool_(std::move(in_pool)) {}

  /// Or null.
  [[nodiscard]] PoolSearch* in_pool() const { return in_pool_.get(); }
  [[nodiscard]] GpuSearch* on_gpu() const { return on_gpu_.get(); }
  /// Collective. Beside those it is made on first use.
  [[nodiscard]] Search& on_cpu();

 private:
  Context& context_;
  const Points& points_;
  const Frame& frame_;
  std::size_t centers_;
  std::shared_ptr<PoolSearch> in_pool_;
  std::unique_ptr<GpuSearch> on_gpu_;
  std::unique_ptr<Search> on_cpu_;
};
}  // namespace whorl::kmeans
