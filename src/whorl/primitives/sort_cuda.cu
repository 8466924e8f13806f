#include "whorl/primitives/cub_sorts.cuh"
#include "whorl/primitives/networks.hpp"
#include "whorl/primitives/primitives.cuh"

namespace whorl::primitives::detail {
namespace {
template <class Bits>
struct Recode {
  WHORL_PORTABLE Bits operator()(Bits key) const {
    return decodes ? order.decode(key) : order.encode(key);
  }

  KeyOrder<Bits> order;
  bool decodes;
};

/// Calls `sort` while the keys are unsigned numbers of the same order.
template <class Bits, class Sort>
void while_encoded(Gpu& gpu, std::span<Bits> keys, KeyOrder<Bits> order, const Sort& sort) {
  if (order.always != 0) map(gpu, keys, keys, Recode<Bits>{order, false});
  sort();
  if (order.always != 0) map(gpu, keys, keys, Recode<Bits>{order, true});
}

/// Size class c, up to this one, has the segments of more than 2^(c − 1) keys and at most 2^c. The
/// next has all that are longer.
constexpr std::size_t last_network_class = 5;

struct SizeClass {
  static constexpr std::size_t count = last_network_class + 2;
  WHORL_PORTABLE std::size_t operator()(std::size_t segment) const {
    const std::size_t begin = offsets[segment];
    const std::size_t end = offsets[segment + 1];
    if (end < begin || end > keys) return count;
    std::size_t size_class = 0;
    while (size_class <= last_network_class && end - begin > std::size_t{1} << size_class) {
      ++size_class;
    }
    return size_class;
  }

  const std::size_t* offsets;
  std::size_t keys;
};

/// A thread sorts one segment in its registers.
template <class Bits, std::size_t size>
struct SortByNetwork {
  template <int low, int high>
  WHORL_PORTABLE static void exchange(Bits (&held)[size]) {
    const Bits one = held[low];
    const Bits other = held[high];
    held[low] = one < other ? one : other;
    held[high] = one < other ? other : one;
  }

  template <std::size_t... step>
  WHORL_PORTABLE static void run(Bits (&held)[size], std::index_sequence<step...> /*steps*/) {
    (exchange<network<size>.exchanges[step].low, network<size>.exchanges[step].high>(held), ...);
  }

  WHORL_PORTABLE void operator()(std::size_t index) const {
    Bits* const segment = keys + offsets[segments[index]];
    const std::size_t length = offsets[segments[index] + 1] - offsets[segments[index]];
    Bits held[size];
    WHORL_UNROLL
    for (std::size_t at = 0; at < size; ++at) {
      held[at] = at < length ? order.encode(segment[at]) : ~Bits{0};
    }
    run(held, std::make_index_sequence<network<size>.length>{});
    WHORL_UNROLL
    for (std::size_t at = 0; at < size; ++at) {
      if (at < length) segment[at] = order.decode(held[at]);
    }
  }

  Bits* keys;
  const std::size_t* offsets;
  const std::uint64_t* segments;
  KeyOrder<Bits> order;
};

template <class Bits>
void sort_long_segments(Gpu& gpu, std::span<Bits> keys, std::span<const std::size_t> offsets,
                        std::span<const std::uint64_t> segments, KeyOrder<Bits> order) {
  if (segments.empty()) return;
  const GpuBuffer<std::size_t> begins(gpu, segments.size());
  const GpuBuffer<std::size_t> ends(gpu, segments.size());
  const GpuBuffer<Bits> unsorted(gpu, keys.size());
  gather(gpu, offsets, segments, begins);
  gather(gpu, offsets.subspan(1), segments, ends);
  while_encoded(gpu, keys, order, [&] {
    gpu.copy(keys.data(), unsorted.data(), keys.size_bytes());
    sort_ranges<Bits>(gpu, unsorted, keys.data(), begins, ends.data());
  });
}
}  // namespace

template <class Bits>
void sort_keys(Gpu& gpu, std::span<Bits> keys, KeyOrder<Bits> order) {
  if (keys.size() > 1) while_encoded(gpu, keys, order, [&] { radix_sort(gpu, keys); });
}

template <class Bits, class Value>
void sort_pairs(Gpu& gpu, std::span<Bits> keys, std::span<Value> values, KeyOrder<Bits> order,
                int bits) {
  if (keys.size() > 1)
    while_encoded(gpu, keys, order, [&] { radix_sort(gpu, keys, values, bits); });
}

template <class Bits>
void sort_segments(Gpu& gpu, std::span<Bits> keys, std::span<const std::size_t> offsets,
                   KeyOrder<Bits> order) {
  if (offsets.size() < 2) return;
  const GpuBuffer<std::uint64_t> segments(gpu, offsets.size() - 1);
  const auto starts =
      order_by_bucket(gpu, segments, SizeClass::count, SizeClass{offsets.data(), keys.size()});
  if (starts.back() != segments.size()) fail_on_offsets();
  const auto of_class = [&](std::size_t size_class) {
    return segments.first(starts[size_class + 1]).subspan(starts[size_class]);
  };
  [&]<std::size_t... below>(std::index_sequence<below...>) {
    (simt::launch_each(gpu, of_class(below + 1).size(),
                       SortByNetwork<Bits, std::size_t{2} << below>{
                           keys.data(), offsets.data(), of_class(below + 1).data(), order}),
     ...);
  }(std::make_index_sequence<last_network_class>{});
  sort_long_segments(gpu, keys, offsets, of_class(last_network_class + 1), order);
}

using U32 = std::uint32_t;
using U64 = std::uint64_t;
template void sort_keys(Gpu&, std::span<U32>, KeyOrder<U32>);
template void sort_keys(Gpu&, std::span<U64>, KeyOrder<U64>);
template void sort_pairs(Gpu&, std::span<U32>, std::span<U32>, KeyOrder<U32>, int);
template void sort_pairs(Gpu&, std::span<U32>, std::span<U64>, KeyOrder<U32>, int);
template void sort_pairs(Gpu&, std::span<U64>, std::span<U32>, KeyOrder<U64>, int);
template void sort_pairs(Gpu&, std::span<U64>, std::span<U64>, KeyOrder<U64>, int);
template void sort_segments(Gpu&, std::span<U32>, std::span<const std::size_t>, KeyOrder<U32>);
template void sort_segments(Gpu&, std::span<U64>, std::span<const std::size_t>, KeyOrder<U64>);
}  // namespace whorl::primitives::detail
