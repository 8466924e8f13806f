#pragma once
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "whorl/core/portable.hpp"

namespace whorl::precision {
/// How the numbers of an array are held.
struct Format {
  static constexpr int most_bits = 1 << 24;

  /// 106 is double-double, 212 quad-double, and any other from 2 to most_bits has many digits.
  /// Throws UsageError.
  [[nodiscard]] static Format of(std::int64_t bits);

  /// In one number: its terms, or a head and its limbs.
  [[nodiscard]] WHORL_PORTABLE int words() const {
    return terms > 0 ? terms : 1 + (bits + 63) / 64;
  }
  bool operator==(const Format&) const = default;

  int bits = 0;
  int terms = 0;  ///< 0 for many digits.
};

/// Numbers that someone else owns. Those of terms are fastest with an `item_step` of 1.
template <class Word>
struct BasicView {
  // NOLINTNEXTLINE(*-explicit-constructor)
  WHORL_PORTABLE operator BasicView<const Word>() const
    requires(!std::is_const_v<Word>)
  {
    return {format, size, words, item_step, word_step, is_on_gpu};
  }

  /// `count` numbers from `first` on, `step` apart.
  [[nodiscard]] WHORL_PORTABLE BasicView part(std::size_t first, std::size_t count,
                                              std::ptrdiff_t step = 1) const {
    return {format, count, at(first), item_step * step, word_step, is_on_gpu};
  }
  /// The first word of a number.
  [[nodiscard]] WHORL_PORTABLE Word* at(std::size_t item) const {
    return words + static_cast<std::ptrdiff_t>(item) * item_step;
  }
  [[nodiscard]] WHORL_PORTABLE double term(std::size_t item, int place) const {
    double value = 0;
    std::memcpy(&value, at(item) + place * word_step, sizeof value);
    return value;
  }
  WHORL_PORTABLE void set_term(std::size_t item, int place, double value) const {
    std::memcpy(at(item) + place * word_step, &value, sizeof value);
  }

  Format format;
  std::size_t size = 0;
  Word* words = nullptr;
  std::ptrdiff_t item_step = 0;
  std::ptrdiff_t word_step = 0;
  bool is_on_gpu = false;
};
using View = BasicView<std::uint64_t>;
using ConstView = BasicView<const std::uint64_t>;

/// Of DoubleDouble, QuadDouble or ManyDigits values in the host's memory.
template <class T>
[[nodiscard]] auto view_of(T* values, std::size_t count = 1) {
  using Word = std::conditional_t<std::is_const_v<T>, const std::uint64_t, std::uint64_t>;
  constexpr int words = sizeof(T) / sizeof(Word);
  constexpr bool has_terms = requires { values->term(0); };
  return BasicView<Word>{
      {T::bits, has_terms ? words : 0}, count, reinterpret_cast<Word*>(values), words, 1};
}

/// Between two formats, to the nearest number. All are in the host's memory.
void convert_one(ConstView from, View to, std::size_t item);
}  // namespace whorl::precision
