#pragma once
#include <vector>

#include "whorl/primitives/reduce.hpp"

namespace whorl::primitives {
/// The sum of the products of the items of `x` and the first as many of `y`.
template <Array X, Array Y>
[[nodiscard]] ItemOf<X> dot(const Threads& threads, const X& x, const Y& y) {
  using T = ItemOf<X>;
  detail::require_room(std::size(y), std::size(x));
  constexpr std::size_t tile = detail::tile_items<T>;
  Buffer<T> parts(divide_up(std::size(x), tile));
  threads.for_ranges(std::size(x), tile, [&](Range run, std::size_t) {
    std::vector<T> products(run.size());
    for (std::size_t at = run.begin; at < run.end; ++at)
      products[at - run.begin] = std::data(x)[at] * std::data(y)[at];
    parts[run.begin / tile] = detail::fold_in_lanes<T>(products, Plus{});
  });
  return reduce(threads, parts);
}
}  // namespace whorl::primitives
