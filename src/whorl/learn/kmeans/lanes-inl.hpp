// Vector helpers that the k-means kernels share. Included once per instruction set.
#if defined(WHORL_KMEANS_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WHORL_KMEANS_LANES_INL
#undef WHORL_KMEANS_LANES_INL
#else
#define WHORL_KMEANS_LANES_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "whorl/learn/kmeans/points.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::kmeans::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::ScalableTag<double>;
using Floats = hn::ScalableTag<float>;
using Ints = hn::ScalableTag<std::int32_t>;
constexpr std::size_t double_lanes = hn::MaxLanes(Doubles{});
constexpr std::size_t float_lanes = hn::MaxLanes(Floats{});

/// The coordinates from `column` on.
template <class Tag, class T>
HWY_INLINE auto load(Tag tag, Point<T> point, std::size_t column) {
  if constexpr (std::is_same_v<T, float>) {
    const auto values = hn::LoadU(hn::Rebind<float, Tag>{}, point.values + column);
    return hn::Mul(hn::PromoteTo(tag, values), hn::Set(tag, point.scale));
  } else {
    return hn::Mul(hn::LoadU(tag, point.values + column), hn::Set(tag, point.scale));
  }
}

/// A vector from the start of `values`, filled up with zeros if they end sooner.
template <class Tag, class T>
HWY_INLINE auto load_some(Tag tag, std::span<const T> values) {
  if (values.size() >= hn::Lanes(tag)) return hn::LoadU(tag, values.data());
  std::array<T, hn::MaxLanes(Tag{})> padded{};
  std::ranges::copy(values, padded.begin());
  return hn::LoadU(tag, padded.data());
}

/// An upper bound on a distance after a center has drifted, whichever way the sum rounds.
template <class Vector>
HWY_INLINE Vector grown(Floats tag, Vector upper, Vector drift) {
  return hn::MulAdd(upper, hn::Set(tag, 1 + 0x1p-22F), drift);
}

/// The same for a lower bound.
template <class Vector>
HWY_INLINE Vector shrunk(Floats tag, Vector lower, Vector drift) {
  return hn::MulSub(lower, hn::Set(tag, 1 - 0x1p-22F), drift);
}

HWY_INLINE std::uint64_t bits_of(hn::Mask<Floats> mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(Floats{}, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

/// Appends `first + lane` for each lane that is set. `list` needs room for a whole vector more.
HWY_INLINE std::size_t append_lanes(hn::Mask<Floats> mask, std::size_t first, std::int32_t* list,
                                    std::size_t length) {
#if HWY_TARGET == HWY_AVX3
  // Compressing straight to memory is many times slower on Zen 4.
  const auto lanes = hn::Compress(hn::Iota(Ints{}, 0), hn::RebindMask(Ints{}, mask));
#else
  // Here Highway's Compress copies its whole table to the stack on every call.
  static constexpr auto lanes_by_mask = [] {
    std::array<std::array<std::uint8_t, float_lanes>, 1 << float_lanes> table{};
    for (std::size_t bits = 0; bits < table.size(); ++bits) {
      for (std::uint8_t lane = 0, count = 0; lane < float_lanes; ++lane) {
        if ((bits >> lane & 1) != 0) table[bits][count++] = lane;
      }
    }
    return table;
  }();
  const auto bytes =
      hn::LoadU(hn::Rebind<std::uint8_t, Ints>{}, lanes_by_mask[bits_of(mask)].data());
  const auto lanes = hn::PromoteTo(Ints{}, bytes);
#endif
  hn::StoreU(hn::Add(lanes, hn::Set(Ints{}, static_cast<std::int32_t>(first))), Ints{},
             list + length);
  return length + hn::CountTrue(Floats{}, mask);
}

HWY_INLINE void prefetch(const void* start, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += 64) {
    __builtin_prefetch(static_cast<const char*>(start) + offset, 0, 2);
  }
}
}  // namespace whorl::kmeans::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
