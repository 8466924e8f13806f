#pragma once
#include <algorithm>

#include "whorl/core/buffer.hpp"
#include "whorl/primitives/sort.hpp"

/// Sorting for items that are no plain keys.
namespace whorl::primitives {
/// By operator<, with what is unequal to itself last.
struct Ascending {
  template <class T>
  WHORL_PORTABLE bool operator()(const T& one, const T& other) const {
    return one < other || (other != other && one == one);  // NOLINT(misc-redundant-expression)
  }
};

/// Stable. It needs as much memory again.
template <Array Items, FunctionObject Less>
void sort(const Threads& threads, Items&& items, const Less& less) {
  constexpr std::size_t tile = 4096;
  const std::size_t count = std::size(items);
  auto* from = std::data(items);
  if (count <= tile) return std::stable_sort(from, from + count, less);
  threads.for_ranges(count, tile, [&](Range run, std::size_t) {
    std::stable_sort(from + run.begin, from + run.end, less);
  });
  Buffer<ItemOf<Items>> spare(count);
  auto* to = spare.data();
  for (std::size_t sorted = tile; sorted < count; sorted *= 2, std::swap(from, to)) {
    threads.for_ranges(count, 2 * sorted, [&](Range run, std::size_t) {
      auto* const middle = from + std::min(run.begin + sorted, run.end);
      std::merge(from + run.begin, middle, middle, from + run.end, to + run.begin, less);
    });
  }
  if (from == spare.data()) std::copy_n(from, count, to);
}

/// Defined in primitives.cuh.
template <Array Items, FunctionObject Less>
void sort(Gpu& gpu, Items&& items, const Less& less);

template <class Device, Array Items>
  requires std::is_class_v<ItemOf<Items>>
void sort(Device& device, Items&& items) {
  primitives::sort(device, items, Ascending{});
}
}  // namespace whorl::primitives
