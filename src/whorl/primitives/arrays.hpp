#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include "whorl/core/error.hpp"
#include "whorl/core/portable.hpp"

/// What the primitives take, on either device.
namespace whorl::primitives {
template <class Items>
using ItemOf = std::remove_cvref_t<decltype(*std::data(std::declval<Items&>()))>;

/// Items in a row, such as a span, a Buffer or a GpuBuffer.
template <class Items>
concept Array =
    std::is_trivially_copyable_v<ItemOf<Items>> && requires(Items& items) { std::size(items); };

template <class T>
concept Word = (sizeof(T) == 4 || sizeof(T) == 8) && alignof(T) == sizeof(T);

/// Floats sort by their bits: −NaN, −∞ … −0, +0 … +∞, +NaN.
template <class T>
concept SortKey = std::is_arithmetic_v<T> && Word<T>;

/// Such as a lambda. A plain function's address means nothing to a GPU.
template <class T>
concept FunctionObject = std::is_class_v<T>;

constexpr std::size_t max_buckets = std::size_t{1} << 16;

struct Plus {
  template <class T>
  WHORL_PORTABLE T operator()(const T& one, const T& other) const {
    if constexpr (std::is_integral_v<T>) {
      using Wrapping = std::make_unsigned_t<T>;
      return static_cast<T>(static_cast<Wrapping>(one) + static_cast<Wrapping>(other));
    } else {
      return one + other;
    }
  }
};

namespace detail {
template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// For kernels that are compiled once for each size of item.
template <Array Items>
auto as_bits(Items&& items) {
  using Item = std::remove_pointer_t<decltype(std::data(items))>;
  using Bits = std::conditional_t<std::is_const_v<Item>, const BitsOf<Item>, BitsOf<Item>>;
  return std::span(reinterpret_cast<Bits*>(std::data(items)), std::size(items));
}

/// Turns a key's bits into an unsigned number of the same order, and back.
template <class Bits>
struct KeyOrder {
  static constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);

  template <class Key>
  static constexpr KeyOrder of() {
    return {std::is_signed_v<Key> ? sign : 0, std::is_floating_point_v<Key> ? sign - 1 : 0};
  }
  [[nodiscard]] WHORL_PORTABLE Bits encode(Bits key) const {
    return key ^ always ^ (if_negative & spread_sign(key));
  }
  [[nodiscard]] WHORL_PORTABLE Bits decode(Bits code) const {
    return code ^ always ^ (if_negative & ~spread_sign(code));
  }
  /// Without a branch, as nothing predicts signs.
  WHORL_PORTABLE static Bits spread_sign(Bits bits) { return Bits{0} - bits / sign; }

  Bits always = 0;
  Bits if_negative = 0;
};

inline void require_room(std::size_t size, std::size_t needed) {
  if (size >= needed) return;
  throw UsageError("an array has " + std::to_string(size) + " items, and needs " +
                   std::to_string(needed));
}

inline void require_buckets(std::size_t buckets) {
  if (1 <= buckets && buckets <= max_buckets) return;
  throw UsageError("a split takes from 1 to " + std::to_string(max_buckets) + " buckets");
}

[[noreturn, gnu::cold]] inline void fail_on_bucket() {
  throw UsageError("an item's bucket is not below the number of buckets");
}

[[noreturn]] inline void fail_on_offsets() {
  throw UsageError("the offsets of segments must not fall, nor pass the end of the keys");
}
}  // namespace detail
}  // namespace whorl::primitives
