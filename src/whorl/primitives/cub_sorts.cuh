#pragma once
/// CUB's sorts. As with core/simt.cuh, tests/gpu/host has a stand-in.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "whorl/core/cuda_status.hpp"
#include "whorl/core/gpu_buffer.hpp"

namespace whorl::primitives::detail {
/// CUB says in a first call how much scratch memory it wants.
template <class Sort>
void with_scratch(Gpu& gpu, const Sort& sort) {
  std::size_t bytes = 0;
  whorl::detail::check_cuda(sort(nullptr, bytes), "sorting");
  const GpuBuffer<std::byte> scratch(gpu, bytes);
  whorl::detail::check_cuda(sort(scratch.data(), bytes), "sorting");
}

/// An array and a second one, between which the passes of a sort go back and forth.
template <class T>
struct Twins {
  Twins(Gpu& gpu, std::span<T> items)
      : first(items), second(gpu, items.size()), both(items.data(), second.data()) {}
  void end_in_first(Gpu& gpu) {
    if (both.Current() != first.data()) gpu.copy(second.data(), first.data(), first.size_bytes());
  }

  std::span<T> first;
  GpuBuffer<T> second;
  cub::DoubleBuffer<T> both;
};

template <class Bits>
void radix_sort(Gpu& gpu, std::span<Bits> keys) {
  Twins<Bits> twins(gpu, keys);
  with_scratch(gpu, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, twins.both, keys.size(), 0,
                                          8 * sizeof(Bits), gpu.stream());
  });
  twins.end_in_first(gpu);
}

/// Stable, by the lowest `bits` of the keys.
template <class Bits, class Value>
void radix_sort(Gpu& gpu, std::span<Bits> keys, std::span<Value> values, int bits) {
  Twins<Bits> key_twins(gpu, keys);
  Twins<Value> value_twins(gpu, values);
  with_scratch(gpu, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, key_twins.both, value_twins.both,
                                           keys.size(), 0, bits, gpu.stream());
  });
  key_twins.end_in_first(gpu);
  value_twins.end_in_first(gpu);
}

/// Sorts the keys from each of `begins` to its end into `out`, and leaves the rest of that alone.
template <class Bits>
void sort_ranges(Gpu& gpu, std::span<const Bits> keys, Bits* out,
                 std::span<const std::size_t> begins, const std::size_t* ends) {
  with_scratch(gpu, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedSort::SortKeys(scratch, bytes, keys.data(), out, std::ssize(keys),
                                              std::ssize(begins), begins.data(), ends,
                                              gpu.stream());
  });
}
}  // namespace whorl::primitives::detail
