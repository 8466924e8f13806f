#include "whorl/learn/kmeans/searcher.hpp"

namespace whorl::kmeans {
Searcher::Searcher(Context& context, const Points& points, const Frame& frame, std::size_t centers,
                   bool uses_gpu, const SumFormat* format)
    : context_(context), points_(points), frame_(frame), centers_(centers) {
  if (uses_gpu) {
    context.cluster().together(
        [&] { on_gpu_ = make_gpu_search(context, points, frame, centers, format); });
  } else {
    std::ignore = on_cpu();
  }
}

Search& Searcher::on_cpu() {
  if (on_cpu_) return *on_cpu_;
  // What is written to in every iteration gets the memory before the codes do.
  const auto room_for_labels = context_.memory().reserve(points_.size() * bytes_per_point);
  on_cpu_ = is_narrow(points_.columns(), centers_)
                ? make_narrow_search(context_, points_, frame_, centers_)
                : make_wide_search(context_, points_, frame_);
  return *on_cpu_;
}
}  // namespace whorl::kmeans
