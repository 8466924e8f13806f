#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "whorl/precision/multi_term.hpp"
#include "whorl/precision/text.hpp"
#include "whorl/precision_arrays/operations.hpp"

namespace whorl::test {
using precision::Array;
using precision::ConstView;
using precision::Format;
using precision::Operation;
using precision::View;

struct NamedOperation {
  Operation operation;
  const char* name;
};
#define WHORL_NAMED(name) NamedOperation{Operation::name, #name},
inline constexpr std::array all_operations{WHORL_OPERATIONS(WHORL_NAMED)};
#undef WHORL_NAMED

inline const Threads& one_thread() {
  static const Threads threads(1);
  return threads;
}

inline Array array_of(int bits, const std::vector<std::string>& texts) {
  Array array(one_thread(), Format::of(bits), texts.size());
  for (std::size_t at = 0; at < texts.size(); ++at) precision::parse(texts[at], array, at);
  return array;
}

inline Array applied(precision::Processor processor, Operation operation, ConstView x,
                     ConstView y) {
  Array result(processor, x.format, std::max(x.size, y.size));
  is_binary(operation) ? apply(processor, operation, x, y, result)
                       : apply(processor, operation, x, result);
  return result;
}

inline std::vector<std::uint64_t> words_of(ConstView numbers) {
  std::vector<std::uint64_t> words;
  for (std::size_t item = 0; item < numbers.size; ++item) {
    for (int at = 0; at < numbers.format.words(); ++at)
      words.push_back(numbers.at(item)[at * numbers.word_step]);
  }
  return words;
}

/// Every pair of the values at which functions have their special cases.
inline std::array<Array, 2> special_pairs(int bits) {
  std::vector<std::string> values{"nan"};
  for (const std::string size : {"0", "inf", "1", "2", "3", "0.5", "2.5", "1e300", "1e-250", "800"})
    values.insert(values.end(), {size, std::string("-").append(size)});
  std::vector<std::string> x;
  std::vector<std::string> y;
  for (const auto& one : values) {
    x.insert(x.end(), values.size(), one);
    y.insert(y.end(), values.begin(), values.end());
  }
  return {array_of(bits, x), array_of(bits, y)};
}

/// Makes operands of the kinds that break careless algorithms.
class Sampler {
 public:
  Sampler(std::uint64_t seed, int bits) : random_(seed), format_(Format::of(bits)) {}

  std::array<Array, 2> operands(Operation operation, std::size_t count) {
    std::array<Array, 2> both{Array(one_thread(), format_, count),
                              Array(one_thread(), format_, count)};
    for (std::size_t at = 0; at < count; ++at) {
      const View x = both[0].view().part(at, 1);
      const View y = both[1].view().part(at, 1);
      draw_awkward(x);
      draw_awkward(y);
      if (between(0, 2) == 0) relate(operation, x, y);
    }
    return both;
  }

 private:
  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

  /// Random bits, or long runs of equal ones, which make ties, carries and gaps.
  void draw(View number, int exponent) {
    const bool has_runs = between(0, 2) == 0;
    const int digits = between(0, 5) == 0 ? between(0, 13) : format_.bits / 4 + 40;
    std::string text = between(0, 1) == 0 ? "0x1." : "-0x1.";
    for (int at = 0; at < digits;) {
      const int run = has_runs ? between(1, 30) : 0;
      text.append(run, between(0, 1) == 0 ? '0' : 'f');
      text +=
          "0123456789abcdef"[has_runs && between(0, 1) == 0 ? 1 << between(0, 3) : between(0, 15)];
      at += run + 1;
    }
    precision::parse(text.append("p").append(std::to_string(exponent)), number, 0);
  }

  void combine(Operation operation, View x, ConstView y) {
    apply(one_thread(), operation, x, y, x);
  }
  void transform(Operation operation, View x) { apply(one_thread(), operation, x, x); }
  Array drawn(int exponent) {
    Array number(one_thread(), format_, 1);
    draw(number, exponent);
    return number;
  }
  [[nodiscard]] Array whole(int value) const {
    return array_of(format_.bits, {std::to_string(value)});
  }

  /// By a share of itself that may be as small as its last place.
  void nudge(View x) {
    Array change = drawn(-between(1, format_.bits + 20));
    combine(Operation::multiply, change, x);
    combine(Operation::add, x, change);
  }

  void draw_awkward(View x) {
    const int kind = between(0, 9);
    const int reach = kind == 0 ? 1023 : kind == 1 ? 120 : kind == 2 ? 10 : 3;
    draw(x, between(-std::min(reach, 780), reach));
    if (kind == 3 || kind == 4) {
      convert(one_thread(), whole(kind == 3 ? 2 * between(0, 1) - 1 : between(-130, 130)), x);
      if (kind == 4) combine(Operation::divide, x, whole(1 << between(0, 7)));
      if (between(0, 3) > 0) nudge(x);
    } else if (kind == 5) {
      draw(x, between(0, 50));
      transform(Operation::rint, x);
      Array step = whole(0);
      transform(Operation::acos, step);
      combine(Operation::multiply, x, step);
      if (between(0, 1) == 0) combine(Operation::divide, x, whole(128));
      if (between(0, 1) == 0) nudge(x);
    }
  }

  void relate(Operation operation, View x, View y) {
    if (operation == Operation::pow) {
      // The result's exponent may be anywhere in its range.
      transform(Operation::abs, x);
      Array logarithm = applied(one_thread(), Operation::log, x, x);
      draw(y, between(4, 8));
      return combine(Operation::divide, y, logarithm);
    }
    if (operation == Operation::sqrt) return combine(Operation::multiply, x, x);
    if (operation == Operation::divide) return combine(Operation::multiply, x, y);
    apply(one_thread(), between(0, 1) == 0 ? Operation::negate : Operation::copy, x, y);
    if (between(0, 9) > 0) nudge(y);
  }

  std::mt19937_64 random_;
  Format format_;
};
}  // namespace whorl::test
