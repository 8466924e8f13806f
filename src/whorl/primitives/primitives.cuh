#pragma once
/// The primitives on a Gpu, for .cu files. Arrays are in its memory, and functions WHORL_PORTABLE.
/// One that returns something waits for the GPU.
#include <thrust/copy.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <bit>

#include "whorl/core/gpu_buffer.hpp"
#include "whorl/core/simt.cuh"
#include "whorl/primitives/map.hpp"
#include "whorl/primitives/merge_sort.hpp"

namespace whorl::primitives {
namespace detail {
template <class T>
T last_of(Gpu& gpu, std::span<const T> items) {
  return to_host(gpu, items.last(1)).front();
}

template <class BucketAt>
struct NoteBucket {
  WHORL_PORTABLE void operator()(std::size_t index) const {
    const auto bucket = static_cast<std::size_t>(bucket_at(index));
    keys[index] = static_cast<std::uint32_t>(bucket < buckets ? bucket : buckets);
    order[index] = index;
  }

  std::uint32_t* keys;
  std::uint64_t* order;
  std::size_t buckets;
  BucketAt bucket_at;
};

struct CountBelow {
  WHORL_PORTABLE void operator()(std::size_t key) const {
    std::size_t low = 0;
    for (std::size_t high = sorted.size(); low < high;) {
      const std::size_t middle = (low + high) / 2;
      sorted[middle] < key ? low = middle + 1 : high = middle;
    }
    counts[key] = low;
  }

  std::span<const std::uint32_t> sorted;
  std::size_t* counts;
};

template <class T, class BucketOf>
struct BucketOfItem {
  WHORL_PORTABLE auto operator()(std::size_t index) const { return bucket_of(items[index]); }

  const T* items;
  BucketOf bucket_of;
};

/// Sets `order` to the indices in the stable order of their buckets. Returns where each bucket
/// begins, and the last one ends, which is short of the end if some index had none of them.
template <class BucketAt>
std::vector<std::size_t> order_by_bucket(Gpu& gpu, std::span<std::uint64_t> order,
                                         std::size_t buckets, const BucketAt& bucket_at) {
  const GpuBuffer<std::uint32_t> keys(gpu, order.size());
  simt::launch_each(gpu, order.size(),
                    NoteBucket<BucketAt>{keys.data(), order.data(), buckets, bucket_at});
  sort_pairs(gpu, as_bits(keys), order, {}, static_cast<int>(std::bit_width(buckets)));
  const GpuBuffer<std::size_t> offsets(gpu, buckets + 1);
  simt::launch_each(gpu, offsets.size(), CountBelow{keys, offsets.data()});
  return to_host(gpu, offsets);
}
}  // namespace detail

template <FunctionObject Body>
void for_each(Gpu& gpu, std::size_t count, const Body& body) {
  simt::launch_each(gpu, count, body);
}

template <Array In, FunctionObject Combine = Plus>
[[nodiscard]] ItemOf<In> reduce(Gpu& gpu, const In& in, ItemOf<In> start = {},
                                const Combine& combine = {}) {
  return simt::with_thrust(gpu, [&](const auto& policy) {
    return thrust::reduce(policy, std::data(in), std::data(in) + std::size(in), start, combine);
  });
}

template <Array X, Array Y>
[[nodiscard]] ItemOf<X> dot(Gpu& gpu, const X& x, const Y& y) {
  detail::require_room(std::size(y), std::size(x));
  return simt::with_thrust(gpu, [&](const auto& policy) {
    return thrust::inner_product(policy, std::data(x), std::data(x) + std::size(x), std::data(y),
                                 ItemOf<X>{});
  });
}

template <Array Items, FunctionObject Less>
void sort(Gpu& gpu, Items&& items, const Less& less) {
  simt::with_thrust(gpu, [&](const auto& policy) {
    thrust::stable_sort(policy, std::data(items), std::data(items) + std::size(items), less);
  });
}

template <Array Keys, Array Values, Array RunKeys, Array RunValues, FunctionObject Combine = Plus>
std::size_t reduce_by_key(Gpu& gpu, const Keys& keys, const Values& values, RunKeys&& run_keys,
                          RunValues&& run_values, const Combine& combine = {}) {
  detail::require_room(std::min({std::size(values), std::size(run_keys), std::size(run_values)}),
                       std::size(keys));
  return simt::with_thrust(gpu, [&](const auto& policy) {
    const auto ends = thrust::reduce_by_key(
        policy, std::data(keys), std::data(keys) + std::size(keys), std::data(values),
        std::data(run_keys), std::data(run_values), cuda::std::equal_to<>{}, combine);
    return static_cast<std::size_t>(ends.first - std::data(run_keys));
  });
}

template <Array In, Array Out, FunctionObject Combine = Plus>
ItemOf<In> exclusive_scan(Gpu& gpu, const In& in, Out&& out, ItemOf<In> start = {},
                          const Combine& combine = {}) {
  using T = ItemOf<In>;
  const std::size_t count = std::size(in);
  detail::require_room(std::size(out), count);
  if (count == 0) return start;
  const T last = detail::last_of<T>(gpu, in);
  simt::with_thrust(gpu, [&](const auto& policy) {
    thrust::exclusive_scan(policy, std::data(in), std::data(in) + count, std::data(out), start,
                           combine);
  });
  return combine(detail::last_of<T>(gpu, {std::data(out), count}), last);
}

template <Array In, Array Out, FunctionObject Combine = Plus>
ItemOf<In> inclusive_scan(Gpu& gpu, const In& in, Out&& out, ItemOf<In> start = {},
                          const Combine& combine = {}) {
  const std::size_t count = std::size(in);
  detail::require_room(std::size(out), count);
  if (count == 0) return start;
  simt::with_thrust(gpu, [&](const auto& policy) {
    thrust::inclusive_scan(policy, std::data(in), std::data(in) + count, std::data(out), start,
                           combine);
  });
  return detail::last_of<ItemOf<In>>(gpu, {std::data(out), count});
}

template <Array In, Array Out, FunctionObject Keep>
std::size_t compact(Gpu& gpu, const In& in, Out&& out, const Keep& keep) {
  detail::require_room(std::size(out), std::size(in));
  return simt::with_thrust(gpu, [&](const auto& policy) {
    const auto* end =
        thrust::copy_if(policy, std::data(in), std::data(in) + std::size(in), std::data(out), keep);
    return static_cast<std::size_t>(end - std::data(out));
  });
}

template <Array Out, FunctionObject Keep>
std::size_t compact_indices(Gpu& gpu, std::size_t count, Out&& out, const Keep& keep) {
  detail::require_room(std::size(out), count);
  using Counter = thrust::counting_iterator<std::size_t>;
  return simt::with_thrust(gpu, [&](const auto& policy) {
    const auto* end = thrust::copy_if(policy, Counter(0), Counter(count), std::data(out), keep);
    return static_cast<std::size_t>(end - std::data(out));
  });
}

template <Array In, Array Out, FunctionObject BucketOf>
std::vector<std::size_t> split(Gpu& gpu, const In& in, Out&& out, std::size_t buckets,
                               const BucketOf& bucket_of) {
  const std::size_t count = std::size(in);
  detail::require_room(std::size(out), count);
  detail::require_buckets(buckets);
  const GpuBuffer<std::uint64_t> order(gpu, count);
  auto offsets = detail::order_by_bucket(
      gpu, order, buckets, detail::BucketOfItem<ItemOf<In>, BucketOf>{std::data(in), bucket_of});
  if (offsets.back() != count) detail::fail_on_bucket();
  gather(gpu, in, order, out);
  return offsets;
}
}  // namespace whorl::primitives
