// A radix sort from the top digit: one pass through memory cuts the items into buckets that fit the
// cache, and each is finished there.
#include "whorl/primitives/sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <bit>

#include "whorl/primitives/bucket_writer.hpp"

namespace whorl::primitives::detail {
namespace {
template <class Bits, class Value>
struct Pair {
  Bits key;
  Value value;
};

template <class Bits, class Value>
Bits key_of(const Pair<Bits, Value>& pair) {
  return pair.key;
}
template <std::unsigned_integral Bits>
Bits key_of(Bits key) {
  return key;
}

/// The leading bits in which some keys differ.
template <class Bits>
struct Digit {
  Digit(std::pair<Bits, Bits> bounds, int bits)
      : least(bounds.first),
        shift(std::max(0, static_cast<int>(std::bit_width(bounds.second - least)) - bits)),
        buckets((*this)(bounds.second) + 1) {}
  std::size_t operator()(Bits key) const { return (key - least) >> shift; }

  Bits least;
  int shift;
  std::size_t buckets;
};

/// For keys of many magnitudes: the exponent and the first bits of the distance from the least.
template <class Bits>
struct LogDigit {
  LogDigit(std::pair<Bits, Bits> bounds, int bits)
      : least(bounds.first),
        shift(52 - std::max(1, bits - 5)),
        buckets((*this)(bounds.second) + 1) {}
  std::size_t operator()(Bits key) const {
    const auto distance = static_cast<double>(static_cast<std::int64_t>((key - least) >> 1));
    return (std::bit_cast<std::uint64_t>(distance + 1) - std::bit_cast<std::uint64_t>(1.0)) >>
           shift;
  }

  Bits least;
  int shift;
  std::size_t buckets;
};

/// How many pairs in a sample of the items share a bucket.
template <class AnyDigit, class ItemAt>
std::size_t crowding(const AnyDigit& digit, std::size_t count, ItemAt item_at) {
  std::vector<std::size_t> sizes(digit.buckets);
  std::size_t pairs = 0;
  for (std::size_t at = 0; at < count; at += count / 1021 + 1) {
    pairs += sizes[digit(key_of(item_at(at)))]++;
  }
  return pairs;
}

template <class ItemAt>
auto bounds_of(Range indices, ItemAt item_at) {
  std::pair bounds{key_of(item_at(indices.begin)), key_of(item_at(indices.begin))};
  for (std::size_t index = indices.begin; index < indices.end; ++index) {
    const auto key = key_of(item_at(index));
    bounds = {std::min(bounds.first, key), std::max(bounds.second, key)};
  }
  return bounds;
}

template <class ItemAt>
auto bounds_of(const Threads& threads, std::size_t count, ItemAt item_at) {
  constexpr std::size_t grain = 1 << 16;
  std::vector parts(divide_up(count, grain), bounds_of({0, 1}, item_at));
  threads.for_ranges(count, grain, [&](Range range, std::size_t) {
    parts[range.begin / grain] = bounds_of(range, item_at);
  });
  auto all = parts.front();
  for (const auto& [least, most] : parts)
    all = {std::min(all.first, least), std::max(all.second, most)};
  return all;
}

/// Sorts a bucket that fits the cache. Each thread has one.
template <class Item>
class LeafSorter;

template <std::unsigned_integral Bits>
class LeafSorter<Bits> {
 public:
  std::span<const Bits> sort(std::span<Bits> keys) {
    sorter_(keys.data(), keys.size(), hwy::SortAscending{});
    return keys;
  }

 private:
  hwy::Sorter sorter_;
};

/// VQSort isn't stable. With about a counter for each item, one pass leaves little to do.
template <class Bits, class Value>
class LeafSorter<Pair<Bits, Value>> {
  using Item = Pair<Bits, Value>;

 public:
  std::span<const Item> sort(std::span<Item> items) {
    sorted_.grow_to(items.size(), {});
    const std::span sorted(sorted_.data(), items.size());
    sort_roughly(items, sorted, 0);
    insert_each(sorted);
    return sorted;
  }

 private:
  static constexpr std::size_t few = 16;

  /// Leaves each item in `to` fewer than `few` places from its own. Overwrites `from`.
  void sort_roughly(std::span<Item> from, std::span<Item> to, std::size_t depth) {
    const auto bounds = bounds_of({0, from.size()}, [&](std::size_t at) { return from[at]; });
    if (from.size() <= few || bounds.first == bounds.second) return copy(from, to);
    const Digit digit(bounds, static_cast<int>(std::bit_width(from.size())));
    if (depth == counters_.size()) counters_.emplace_back();
    counters_[depth].assign(digit.buckets, 0);
    const std::span ends(counters_[depth]);
    const auto bucket_at = [&](std::size_t at) { return digit(from[at].key); };
    in_stages<8>({0, from.size()}, bucket_at, std::identity{},
                 [&](std::size_t bucket) { ++ends[bucket]; });
    std::uint32_t total = 0;
    std::uint32_t largest = 0;
    for (std::uint32_t& count : ends) {
      largest = std::max(largest, count);
      total += std::exchange(count, total);
    }
    in_stages<8>(
        {0, from.size()}, [&](std::size_t at) { return std::pair(&from[at], bucket_at(at)); },
        [&](const auto& item) { return std::pair(*item.first, ends[item.second]++); },
        [&](const auto& placed) { to[placed.second] = placed.first; });
    if (largest <= few || digit.shift == 0) return;
    for (std::size_t first = 0; const std::size_t end : ends) {
      if (end - first > few) {
        copy(to.subspan(first, end - first), from.subspan(first));
        sort_roughly(from.subspan(first, end - first), to.subspan(first, end - first), depth + 1);
      }
      first = end;
    }
  }

  static void copy(std::span<const Item> from, std::span<Item> to) {
    std::ranges::copy(from, to.begin());
  }

  static void insert_each(std::span<Item> items) {
    for (std::size_t next = 1; next < items.size(); ++next) {
      const Item item = items[next];
      std::size_t place = next;
      for (; place > 0 && items[place - 1].key > item.key; --place) items[place] = items[place - 1];
      items[place] = item;
    }
  }

  Buffer<Item> sorted_;
  std::vector<std::vector<std::uint32_t>> counters_;  // By depth.
};

/// The caller's arrays, whose keys aren't encoded.
template <class Bits>
struct KeyArray {
  using Item = Bits;
  Item operator()(std::size_t index) const { return order.encode(keys[index]); }
  void store(std::size_t first, std::span<const Item> items) const {
    std::ranges::transform(items, keys + first,
                           [own = order](Bits code) { return own.decode(code); });
  }

  Bits* keys;
  KeyOrder<Bits> order;
};

template <class Bits, class Value>
struct PairArrays {
  using Item = Pair<Bits, Value>;
  Item operator()(std::size_t index) const { return {order.encode(keys[index]), values[index]}; }
  void store(std::size_t first, std::span<const Item> items) const {
    const PairArrays own = *this;
    for (std::size_t at = first; const Item& item : items) {
      own.keys[at] = own.order.decode(item.key);
      own.values[at++] = item.value;
    }
  }

  Bits* keys;
  Value* values;
  KeyOrder<Bits> order;
};

template <class Arrays>
class RadixSort {
  using Item = typename Arrays::Item;

 public:
  RadixSort(const Threads& threads, const Arrays& arrays, std::size_t count)
      : arrays_(arrays), scratch_(count), leaves_(threads.count()) {
    sort(threads, {0, count}, 0);
  }

 private:
  /// The most for a leaf. Buckets are meant to be a quarter of that.
  static constexpr std::size_t leaf_items = (std::size_t{1} << 20) / sizeof(Item);
  static constexpr int most_bits = 12;

  /// Sorts a part of the arrays. If `threads` is one of several, `thread` is its number.
  void sort(const Threads& threads, Range part, std::size_t thread) {
    const auto item_at = [arrays = arrays_, first = part.begin](std::size_t at) {
      return arrays(first + at);
    };
    if (part.size() <= leaf_items) {
      for (std::size_t at = 0; at < part.size(); ++at) scratch_[part.begin + at] = item_at(at);
      return finish(part, thread);
    }
    const auto bounds = bounds_of(threads, part.size(), item_at);
    if (bounds.first == bounds.second) return;
    const int bits =
        std::clamp(static_cast<int>(std::bit_width(part.size() / (leaf_items / 4))), 6, most_bits);
    const auto split_by = [&](const auto& digit) {
      const auto bucket_at = [=](std::size_t at) { return digit(key_of(item_at(at))); };
      const SplitPlan plan(threads, part.size(), digit.buckets, [&](Range share) {
        return count_buckets(share, digit.buckets, bucket_at);
      });
      distribute(threads, plan, &scratch_[part.begin], item_at,
                 [digit](const Item& item) { return digit(key_of(item)); });
      return plan.offsets();
    };
    const Digit digit(bounds, bits);
    const LogDigit log_digit(bounds, bits);
    const bool is_skewed = digit.shift > 0 && 2 * crowding(log_digit, part.size(), item_at) <
                                                  crowding(digit, part.size(), item_at);
    const auto offsets = is_skewed ? split_by(log_digit) : split_by(digit);
    const std::size_t buckets = offsets.size() - 1;

    const auto bucket = [&](std::size_t index) {
      return Range{part.begin + offsets[index], part.begin + offsets[index + 1]};
    };
    const std::size_t most_for_one_thread = std::max(leaf_items, part.size() / threads.count() / 4);
    const auto go_on = [&](const Threads& helpers, Range range, std::size_t own_thread) {
      if (range.size() <= leaf_items && digit.shift > 0) return finish(range, own_thread);
      helpers.for_ranges(range.size(), leaf_items, [&](Range run, std::size_t) {
        arrays_.store(range.begin + run.begin, {&scratch_[range.begin + run.begin], run.size()});
      });
      if (digit.shift > 0) sort(helpers, range, own_thread);
    };
    threads.for_each(buckets, [&](std::size_t index, std::size_t own_thread) {
      if (bucket(index).size() <= most_for_one_thread)
        go_on(alone_, bucket(index), thread + own_thread);
    });
    for (std::size_t index = 0; index < buckets; ++index) {
      if (bucket(index).size() > most_for_one_thread) go_on(threads, bucket(index), thread);
    }
  }

  /// From the scratch array to the caller's.
  void finish(Range part, std::size_t thread) {
    if (part.size() == 0) return;
    arrays_.store(part.begin, leaves_[thread].sort({&scratch_[part.begin], part.size()}));
  }

  Arrays arrays_;
  Buffer<Item> scratch_;
  std::vector<LeafSorter<Item>> leaves_;
  Threads alone_{1};
};
}  // namespace

template <class Bits>
void sort_keys(const Threads& threads, std::span<Bits> keys, KeyOrder<Bits> order) {
  const RadixSort sorted(threads, KeyArray<Bits>{keys.data(), order}, keys.size());
}

template <class Bits, class Value>
void sort_pairs(const Threads& threads, std::span<Bits> keys, std::span<Value> values,
                KeyOrder<Bits> order) {
  const RadixSort sorted(threads, PairArrays<Bits, Value>{keys.data(), values.data(), order},
                         keys.size());
}

using std::uint32_t;
using std::uint64_t;
template void sort_keys(const Threads&, std::span<uint32_t>, KeyOrder<uint32_t>);
template void sort_keys(const Threads&, std::span<uint64_t>, KeyOrder<uint64_t>);
template void sort_pairs(const Threads&, std::span<uint32_t>, std::span<uint32_t>,
                         KeyOrder<uint32_t>);
template void sort_pairs(const Threads&, std::span<uint32_t>, std::span<uint64_t>,
                         KeyOrder<uint32_t>);
template void sort_pairs(const Threads&, std::span<uint64_t>, std::span<uint32_t>,
                         KeyOrder<uint64_t>);
template void sort_pairs(const Threads&, std::span<uint64_t>, std::span<uint64_t>,
                         KeyOrder<uint64_t>);
}  // namespace whorl::primitives::detail
