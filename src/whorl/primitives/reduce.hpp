#pragma once
#include <array>
#include <optional>
#include <vector>

#include "whorl/core/buffer.hpp"
#include "whorl/primitives/arrays.hpp"
#include "whorl/primitives/tiles.hpp"

namespace whorl::primitives {
namespace detail {
template <class T, class Combine>
constexpr bool is_word_sum = std::is_integral_v<T> && Word<T> && std::is_same_v<Combine, Plus>;

/// From left to right, over at least one item.
template <class T, class Combine>
T fold(std::span<const T> items, const Combine& combine) {
  T total = items.front();
  for (const T& item : items.subspan(1)) total = combine(total, item);
  return total;
}

/// In any order, but always the same one.
template <class T, class Combine>
T fold_in_lanes(std::span<const T> items, const Combine& combine) {
  constexpr std::size_t lanes = 16;
  if constexpr (is_word_sum<T, Combine>) {
    return static_cast<T>(word_kernels<BitsOf<T>>().sum(as_bits(items)));
  } else {
    if (items.size() < lanes) return fold(items, combine);
    std::array<T, lanes> parts;
    std::ranges::copy(items.first(lanes), parts.begin());
    std::size_t at = lanes;
    for (; at + lanes <= items.size(); at += lanes) {
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        parts[lane] = combine(parts[lane], items[at + lane]);
      }
    }
    for (; at < items.size(); ++at) parts[0] = combine(parts[0], items[at]);
    return fold<T>(parts, combine);
  }
}
}  // namespace detail

/// `start` combined with all items. `combine` must be associative and commutative.
template <Array In, class Combine = Plus>
[[nodiscard]] ItemOf<In> reduce(const Threads& threads, const In& in, ItemOf<In> start = {},
                                const Combine& combine = {}) {
  using T = ItemOf<In>;
  const std::span<const T> items(in);
  Buffer<T> parts(divide_up(items.size(), detail::tile_items<T>));
  threads.for_ranges(items.size(), detail::tile_items<T>, [&](Range tile, std::size_t) {
    parts[tile.begin / detail::tile_items<T>] =
        detail::fold_in_lanes(items.subspan(tile.begin, tile.size()), combine);
  });
  for (const T& part : parts) start = combine(start, part);
  return start;
}

/// For each run of equal keys, its key and its values combined. Returns the number of runs. The
/// outputs need room for as many as there are keys. `combine` must be associative.
template <Array Keys, Array Values, Array RunKeys, Array RunValues, class Combine = Plus>
std::size_t reduce_by_key(const Threads& threads, const Keys& keys, const Values& values,
                          RunKeys&& run_keys, RunValues&& run_values, const Combine& combine = {}) {
  using T = ItemOf<Values>;
  const std::size_t count = std::size(keys);
  detail::require_room(std::min({std::size(values), std::size(run_keys), std::size(run_values)}),
                       count);
  constexpr std::size_t tile_items = detail::tile_items<T> / 2 + 1;
  const auto* key = std::data(keys);
  const std::span<const T> terms(values);
  const auto starts_run = [key](std::size_t at) { return at == 0 || !(key[at] == key[at - 1]); };

  // What each tile adds to a run that began before it.
  std::vector<std::optional<std::pair<std::size_t, T>>> rests(divide_up(count, tile_items));
  std::size_t runs = 0;
  const auto reduce_tile = [&](Range tile, std::size_t, const detail::InTurn& in_turn) {
    std::size_t own_runs = 0;
    for (std::size_t at = tile.begin; at < tile.end; ++at) own_runs += starts_run(at) ? 1 : 0;
    std::size_t run = 0;
    in_turn([&] { run = std::exchange(runs, runs + own_runs); });
    for (std::size_t first = tile.begin, end = first; first < tile.end; first = end) {
      T total = terms[first];
      for (++end; end < tile.end && !starts_run(end); ++end) total = combine(total, terms[end]);
      if (first > tile.begin || starts_run(first)) {
        std::data(run_keys)[run] = key[first];
        std::data(run_values)[run++] = total;
      } else {
        rests[tile.begin / tile_items].emplace(run - 1, total);
      }
    }
  };
  detail::for_chained_tiles(threads, count, tile_items, reduce_tile);
  for (const auto& rest : rests) {
    if (!rest) continue;
    T& total = std::data(run_values)[rest->first];
    total = combine(total, rest->second);
  }
  return runs;
}
}  // namespace whorl::primitives
