#pragma once
#include "whorl/primitives/reduce.hpp"

namespace whorl::primitives {
namespace detail {
/// A thread writes each tile's sums while it reads its next, so that memory is busy both ways.
template <class Bits>
Bits scan_sums(const Threads& threads, std::span<const Bits> in, Bits* out, Bits total,
               bool inclusive) {
  // In place, the lines are in the cache already.
  const bool streams = is_large(in.size_bytes()) && in.data() != out;
  const auto scan = word_kernels<Bits>().scan;
  std::vector<ScanJob<Bits>> jobs(threads.count());
  const auto take_tile = [&](Range tile, std::size_t thread, const InTurn& in_turn) {
    const auto items = in.subspan(tile.begin, tile.size());
    const Bits own = scan(jobs[thread], items);
    in_turn([&] {
      jobs[thread] = {items, out + tile.begin, std::exchange(total, total + own), inclusive,
                      streams};
    });
  };
  for_chained_tiles(threads, in.size(), tile_items<Bits>, take_tile);
  threads.for_each(jobs.size(), [&](std::size_t job, std::size_t) { scan(jobs[job], {}); });
  return total;
}

template <bool inclusive, class T, class Combine>
T scan(const Threads& threads, std::span<const T> in, std::span<T> out, T total,
       const Combine& combine) {
  require_room(out.size(), in.size());
  if constexpr (is_word_sum<T, Combine>) {
    return static_cast<T>(scan_sums(threads, as_bits(in), as_bits(out).data(),
                                    static_cast<BitsOf<T>>(total), inclusive));
  } else {
    const auto scan_tile = [&](Range tile, std::size_t, const InTurn& in_turn) {
      const T own = fold(in.subspan(tile.begin, tile.size()), combine);
      T before = own;
      in_turn([&] { before = std::exchange(total, combine(total, own)); });
      T running = before;
      for (std::size_t at = tile.begin; at < tile.end; ++at) {
        const T next = combine(running, in[at]);
        out[at] = inclusive ? next : running;
        running = next;
      }
    };
    for_chained_tiles(threads, in.size(), tile_items<T>, scan_tile);
    return total;
  }
}
}  // namespace detail

/// out[i] is `start` combined with the items before i. Returns it combined with all. The arrays
/// may be the same. `combine` must be associative.
template <Array In, Array Out, class Combine = Plus>
ItemOf<In> exclusive_scan(const Threads& threads, const In& in, Out&& out, ItemOf<In> start = {},
                          const Combine& combine = {}) {
  return detail::scan<false, ItemOf<In>>(threads, in, out, start, combine);
}

/// The same, but out[i] includes item i.
template <Array In, Array Out, class Combine = Plus>
ItemOf<In> inclusive_scan(const Threads& threads, const In& in, Out&& out, ItemOf<In> start = {},
                          const Combine& combine = {}) {
  return detail::scan<true, ItemOf<In>>(threads, in, out, start, combine);
}
}  // namespace whorl::primitives
