#pragma once
#include "whorl/core/gpu.hpp"
#include "whorl/core/threads.hpp"
#include "whorl/primitives/arrays.hpp"

namespace whorl::primitives {
namespace detail {
template <class Bits>
void sort_keys(const Threads& threads, std::span<Bits> keys, KeyOrder<Bits> order);
template <class Bits>
void sort_keys(Gpu& gpu, std::span<Bits> keys, KeyOrder<Bits> order);

template <class Bits, class Value>
void sort_pairs(const Threads& threads, std::span<Bits> keys, std::span<Value> values,
                KeyOrder<Bits> order);
template <class Bits, class Value>
void sort_pairs(Gpu& gpu, std::span<Bits> keys, std::span<Value> values, KeyOrder<Bits> order,
                int bits = 8 * sizeof(Bits));

template <class Bits>
void sort_segments(const Threads& threads, std::span<Bits> keys,
                   std::span<const std::size_t> offsets, KeyOrder<Bits> order);
template <class Bits>
void sort_segments(Gpu& gpu, std::span<Bits> keys, std::span<const std::size_t> offsets,
                   KeyOrder<Bits> order);

template <class Keys>
constexpr auto order_of = KeyOrder<BitsOf<ItemOf<Keys>>>::template of<ItemOf<Keys>>();
}  // namespace detail

/// Ascending. It needs as much memory again.
template <class Device, Array Keys>
  requires SortKey<ItemOf<Keys>>
void sort(Device& device, Keys&& keys) {
  detail::sort_keys(device, detail::as_bits(keys), detail::order_of<Keys>);
}

/// The values move with their keys, and those of equal keys keep their order. For larger values,
/// sort their indices and gather.
template <class Device, Array Keys, Array Values>
  requires SortKey<ItemOf<Keys>> && Word<ItemOf<Values>>
void sort_pairs(Device& device, Keys&& keys, Values&& values) {
  detail::require_room(std::size(values), std::size(keys));
  detail::sort_pairs(device, detail::as_bits(keys), detail::as_bits(values).first(std::size(keys)),
                     detail::order_of<Keys>);
}

/// Sorts the keys from each offset up to the next. It is made for millions of short segments.
template <class Device, Array Keys>
  requires SortKey<ItemOf<Keys>>
void sort_segments(Device& device, Keys&& keys, std::span<const std::size_t> offsets) {
  detail::sort_segments(device, detail::as_bits(keys), offsets, detail::order_of<Keys>);
}
}  // namespace whorl::primitives
