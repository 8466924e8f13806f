#pragma once
#include "whorl/core/range.hpp"

namespace whorl {
/// The first index that passes the test, or the end. All after it must pass too.
template <class Test>
[[nodiscard]] std::size_t first_where(Range range, const Test& test) {
  while (range.size() > 0) {
    const std::size_t middle = range.begin + range.size() / 2;
    range = test(middle) ? Range{range.begin, middle} : Range{middle + 1, range.end};
  }
  return range.begin;
}
}  // namespace whorl
