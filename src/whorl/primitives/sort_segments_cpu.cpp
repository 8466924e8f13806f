// Segments of one length are sorted side by side, one in each lane of the vectors.
#include <hwy/contrib/sort/vqsort.h>

#include <utility>
#include <vector>

#include "whorl/core/buffer.hpp"
#include "whorl/primitives/networks.hpp"
#include "whorl/primitives/sort.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/primitives/sort_segments_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::primitives::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Each of `rows` is `width` keys, one from each segment.
template <class Bits>
HWY_INLINE void run_network(std::span<const Exchange> exchanges, Bits* rows, std::size_t width) {
  const hn::ScalableTag<Bits> tag;
  for (const auto [low, high] : exchanges) {
    for (std::size_t lane = 0; lane < width; lane += hn::Lanes(tag)) {
      const auto one = hn::Load(tag, rows + low * width + lane);
      const auto other = hn::Load(tag, rows + high * width + lane);
      hn::Store(hn::Min(one, other), tag, rows + low * width + lane);
      hn::Store(hn::Max(one, other), tag, rows + high * width + lane);
    }
  }
}

constexpr std::size_t side_by_side = 16;

void run_network32(std::span<const Exchange> exchanges, std::uint32_t* rows) {
  run_network(exchanges, rows, side_by_side);
}
void run_network64(std::span<const Exchange> exchanges, std::uint64_t* rows) {
  run_network(exchanges, rows, side_by_side);
}
}  // namespace whorl::primitives::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::primitives::detail {
HWY_EXPORT(run_network32);
HWY_EXPORT(run_network64);

namespace {
using HWY_NAMESPACE::side_by_side;
constexpr std::size_t longest_network = 64;

std::span<const Exchange> network_for(std::size_t length) {
  static const auto networks = [] {
    std::array<std::vector<Exchange>, longest_network + 1> all;
    for (std::size_t size = 0; size < all.size(); ++size) {
      for_each_exchange(size, [&](Exchange exchange) { all[size].push_back(exchange); });
    }
    return all;
  }();
  return networks[length];
}

template <class Bits>
class SegmentSorter {
 public:
  explicit SegmentSorter(KeyOrder<Bits> order) : order_(order) {}

  /// A short segment waits until there are enough of its length.
  void add(std::span<Bits> segment) {
    if (segment.size() < 2) return;
    if (segment.size() > longest_network) {
      for (Bits& key : segment) key = order_.encode(key);
      sorter_(segment.data(), segment.size(), hwy::SortAscending{});
      for (Bits& key : segment) key = order_.decode(key);
      return;
    }
    Waiting& waiting = by_length_[segment.size()];
    waiting.segments[waiting.count++] = segment.data();
    if (waiting.count == side_by_side) sort_waiting(segment.size());
  }

  void finish() {
    for (std::size_t length = 2; length <= longest_network; ++length) sort_waiting(length);
  }

 private:
  struct Waiting {
    std::array<Bits*, side_by_side> segments{};
    std::size_t count = 0;
  };

  void sort_waiting(std::size_t length) {
    const std::span segments(by_length_[length].segments.data(),
                             std::exchange(by_length_[length].count, 0));
    if (segments.empty()) return;
    const KeyOrder order = order_;
    Bits* const rows = rows_.data();
    for (std::size_t lane = 0; const Bits* keys : segments) {
      for (std::size_t at = 0; at < length; ++at) rows[at * side_by_side + lane] = keys[at];
      ++lane;
    }
    const std::span all(rows, length * side_by_side);
    if (order.always != 0)
      for (Bits& key : all) key = order.encode(key);
    if constexpr (sizeof(Bits) == 4) {
      HWY_DYNAMIC_DISPATCH(run_network32)(network_for(length), rows);
    } else {
      HWY_DYNAMIC_DISPATCH(run_network64)(network_for(length), rows);
    }
    if (order.always != 0)
      for (Bits& key : all) key = order.decode(key);
    for (std::size_t lane = 0; Bits* keys : segments) {
      for (std::size_t at = 0; at < length; ++at) keys[at] = rows[at * side_by_side + lane];
      ++lane;
    }
  }

  KeyOrder<Bits> order_;
  hwy::Sorter sorter_;
  Buffer<Bits> rows_{longest_network * side_by_side};
  std::array<Waiting, longest_network + 1> by_length_;
};
}  // namespace

template <class Bits>
void sort_segments(const Threads& threads, std::span<Bits> keys,
                   std::span<const std::size_t> offsets, KeyOrder<Bits> order) {
  if (offsets.size() < 2) return;
  threads.for_ranges(offsets.size() - 1, 1 << 16, [&](Range some, std::size_t) {
    const auto edges = offsets.subspan(some.begin, some.size() + 1);
    if (!std::ranges::is_sorted(edges) || edges.back() > keys.size()) fail_on_offsets();
  });
  const auto segment = [&](const std::size_t& start) {
    return keys.subspan(start, (&start)[1] - start);
  };
  // A task has the segments that start among its keys, so only its last can be very long.
  constexpr std::size_t task_keys = 1 << 17;
  const auto starts = offsets.first(offsets.size() - 1);
  std::vector<std::span<Bits>> long_ones(divide_up(offsets.back(), task_keys));
  threads.for_ranges(offsets.back(), task_keys, [&](Range task, std::size_t) {
    SegmentSorter sorter(order);
    for (const std::size_t& start : std::span(std::ranges::lower_bound(starts, task.begin),
                                              std::ranges::lower_bound(starts, task.end))) {
      if (segment(start).size() > std::max(task_keys, offsets.back() / threads.count())) {
        long_ones[task.begin / task_keys] = segment(start);
      } else {
        sorter.add(segment(start));
      }
    }
    sorter.finish();
  });
  for (const auto one : long_ones) {
    if (!one.empty()) sort_keys(threads, one, order);
  }
}

template void sort_segments(const Threads&, std::span<std::uint32_t>, std::span<const std::size_t>,
                            KeyOrder<std::uint32_t>);
template void sort_segments(const Threads&, std::span<std::uint64_t>, std::span<const std::size_t>,
                            KeyOrder<std::uint64_t>);
}  // namespace whorl::primitives::detail
#endif
