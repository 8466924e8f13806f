#include "whorl/precision_arrays/engine.hpp"
#include "whorl/primitives/map.hpp"
#include "whorl/primitives/merge_sort.hpp"

namespace whorl::precision {
namespace {
/// By the nearest doubles first, which leaves few ties to compare in full.
Buffer<std::uint64_t> order_on_host(const Threads& threads, ConstView x) {
  Buffer<double> keys(x.size);
  Buffer<std::uint64_t> indices(x.size);
  primitives::for_each(threads, x.size, [&](std::size_t item) {
    const double key = detail::double_at(x, item);
    keys[item] = std::isnan(key) ? detail::not_a_number : key + 0.0;
    indices[item] = item;
  });
  primitives::sort_pairs(threads, keys, indices);
  for (std::size_t first = 0, end = 0; first < x.size; first = end) {
    for (++end; end < x.size && keys[end] == keys[first];) ++end;
    if (end - first > 1)
      primitives::sort(threads, std::span(&indices[first], end - first), detail::ComesBefore{x});
  }
  return indices;
}
}  // namespace

Buffer<std::uint64_t> order(Processor processor, ConstView x) {
  detail::require_alike(processor, {x});
  if (processor.gpu == nullptr) return order_on_host(*processor.threads, x);
  Buffer<std::uint64_t> indices(x.size);
  processor.gpu->download(detail::order_on_gpu(*processor.gpu, x).data(),
                          std::as_writable_bytes(std::span(indices)));
  return indices;
}

void sort(Processor processor, ConstView x, View result) {
  detail::require_alike(processor, {x, result});
  detail::require_size(result.size, x.size);
  if (processor.gpu != nullptr) {
    const auto indices = detail::order_on_gpu(*processor.gpu, x);
    return detail::take_on_gpu(*processor.gpu, {x, indices.data(), result});
  }
  const auto indices = order_on_host(*processor.threads, x);
  primitives::for_each(*processor.threads, x.size, detail::TakeNumber{x, indices.data(), result});
}
}  // namespace whorl::precision
