#pragma once
#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>

/// Ways to combine two values, each with a result that doesn't depend on order or grouping.
/// One of your own is any function object `void(T& into, const T& from)` with that property.
namespace whorl {
enum class Reduction : std::uint8_t { sum, min, max };

/// For integers and ExactSum. Rounded sums depend on their order, so floats don't compile.
struct Sum {
  static constexpr Reduction reduction = Reduction::sum;
  template <class T>
  static constexpr T identity{};
  template <class T>
    requires(!std::floating_point<T>)
  void operator()(T& into, const T& from) const {
    into += from;
  }
};

/// For doubles that are all multiples of one power of two, with totals below 2^53 times it.
/// Such sums never round.
struct GridSum {
  static constexpr Reduction reduction = Reduction::sum;
  template <class T>
  static constexpr T identity{};
  void operator()(double& into, double from) const { into += from; }
};

struct Min {
  static constexpr Reduction reduction = Reduction::min;
  template <class T>
  static constexpr T identity =
      std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity()
                                           : std::numeric_limits<T>::max();
  template <class T>
  void operator()(T& into, const T& from) const {
    into = std::min(into, from);
  }
};

struct Max {
  static constexpr Reduction reduction = Reduction::max;
  template <class T>
  static constexpr T identity =
      std::numeric_limits<T>::has_infinity ? -std::numeric_limits<T>::infinity()
                                           : std::numeric_limits<T>::lowest();
  template <class T>
  void operator()(T& into, const T& from) const {
    into = std::max(into, from);
  }
};

/// MPI can do this reduction by itself.
template <class Combine, class T>
concept NativeReduction = requires { Combine::reduction; } && std::invocable<Combine, T&, T> &&
                          (std::same_as<T, std::int32_t> || std::same_as<T, std::int64_t> ||
                           std::same_as<T, std::uint64_t> || std::same_as<T, double>);
}  // namespace whorl
