#pragma once
#include <array>
#include <vector>

#include "whorl/core/buffer.hpp"
#include "whorl/primitives/arrays.hpp"
#include "whorl/primitives/tiles.hpp"

/// The two passes of a stable partition, for split and for the radix sort.
namespace whorl::primitives::detail {
/// Collects each bucket's items until they fill cache lines of the output, and writes those past
/// the caches. Otherwise each line would be read first, and evict another bucket's.
template <class T, std::size_t line_bytes>
class BucketWriter {
 public:
  /// `starts` are where each bucket's items go in `out`.
  BucketWriter(T* out, std::span<const std::size_t> starts) : lines_(starts.size() * line_items) {
    for (const std::size_t start : starts) {
      // Lines end where the output's do, so the first is partly another bucket's.
      const auto lead = reinterpret_cast<std::uintptr_t>(out + start) % 64 / sizeof(T);
      counts_.push_back(static_cast<std::uint32_t>(lead));
      pending_.push_back({lead, out + start});
    }
  }

  /// Writes item_at(index) to bucket_of(item) for each of the `indices`.
  template <class ItemAt, class BucketOf>
  void write(Range indices, ItemAt item_at, BucketOf bucket_of) {
    T* const lines = lines_.data();
    std::uint32_t* const counts = counts_.data();
    in_stages<4>(
        indices, item_at,
        [&](const T& item) {
          const std::size_t bucket = bucket_of(item);
          return std::pair(item, bucket * line_items + counts[bucket]++ % line_items);
        },
        [&](const auto& placed) {
          lines[placed.second] = placed.first;
          if ((placed.second + 1) % line_items == 0) [[unlikely]]
            flush(placed.second);
        });
  }

  void finish() {
    for (std::size_t bucket = 0; bucket < counts_.size(); ++bucket) {
      const T* const line = &lines_[bucket * line_items];
      std::copy(line + pending_[bucket].first, line + counts_[bucket] % line_items,
                pending_[bucket].target);
    }
    fence_streams();
  }

 private:
  static constexpr std::size_t line_items = line_bytes / sizeof(T);

  struct Pending {
    std::size_t first;  // In the line.
    T* target;
  };

  [[gnu::noinline]] void flush(std::size_t last_slot) {
    auto& [first, target] = pending_[last_slot / line_items];
    const T* const line = &lines_[last_slot + 1 - line_items];
    if (first == 0) {
      stream_lines(line, target, line_items * sizeof(T));
    } else {
      std::copy(line + first, line + line_items, target);
    }
    target += line_items - std::exchange(first, 0);
  }

  Buffer<T> lines_;
  std::vector<std::uint32_t> counts_;
  std::vector<Pending> pending_;
};

/// How many of the `indices`, fewer than 2^32, go to each bucket.
template <class BucketAt>
std::vector<std::size_t> count_buckets(Range indices, std::size_t buckets, BucketAt bucket_at) {
  // Each stream has its own counters, as items of one bucket would wait for each other.
  std::vector<std::uint32_t> counters(buckets * read_streams);
  const auto add = [first = counters.data(), buckets](std::size_t bucket, std::size_t stream) {
    if (bucket >= buckets) fail_on_bucket();
    ++first[bucket * read_streams + stream];
  };
  const std::size_t part = indices.size() / read_streams / 2 * 2;
  for (std::size_t index = indices.begin; index < indices.begin + part; index += 2) {
    std::array<std::size_t, 2 * read_streams> found{};
    for (std::size_t at = 0; at < found.size(); ++at) {
      found[at] = bucket_at(index + at % read_streams * part + at / read_streams);
    }
    for (std::size_t at = 0; at < found.size(); ++at) add(found[at], at % read_streams);
  }
  for (std::size_t index = indices.begin + read_streams * part; index < indices.end; ++index) {
    add(bucket_at(index), 0);
  }
  std::vector<std::size_t> counts(buckets);
  for (std::size_t at = 0; at < counters.size(); ++at) counts[at / read_streams] += counters[at];
  return counts;
}

/// Where the items of each share of an array go, bucket by bucket.
class SplitPlan {
 public:
  /// count(indices) says how many of those go to each bucket.
  SplitPlan(const Threads& threads, std::size_t items, std::size_t buckets,
            const std::function<std::vector<std::size_t>(Range)>& count)
      : items_(items),
        starts_(std::clamp<std::size_t>(items / (256 * buckets + 8192), 1, 4 * threads.count()) +
                (items >> 31)),
        offsets_(buckets + 1) {
    threads.for_each(shares(),
                     [&](std::size_t index, std::size_t) { starts_[index] = count(share(index)); });
    for (std::size_t bucket = 0, total = 0; bucket < buckets; ++bucket) {
      for (auto& starts : starts_) total += std::exchange(starts[bucket], total);
      offsets_[bucket + 1] = total;
    }
  }

  [[nodiscard]] std::size_t shares() const { return starts_.size(); }
  [[nodiscard]] Range share(std::size_t index) const { return even_share(items_, index, shares()); }
  [[nodiscard]] const std::vector<std::size_t>& starts(std::size_t index) const {
    return starts_[index];
  }
  /// Where each bucket begins, and the last one ends.
  [[nodiscard]] const std::vector<std::size_t>& offsets() const { return offsets_; }

 private:
  std::size_t items_;
  std::vector<std::vector<std::size_t>> starts_;
  std::vector<std::size_t> offsets_;
};

/// Puts item_at(index) into `out` as the plan says.
template <class T, class ItemAt, class BucketOf>
void distribute(const Threads& threads, const SplitPlan& plan, T* out, ItemAt item_at,
                BucketOf bucket_of) {
  const std::size_t buckets = plan.offsets().size() - 1;
  const bool streams = is_large(plan.offsets().back() * sizeof(T)) && buckets <= 8192 &&
                       reinterpret_cast<std::uintptr_t>(out) % sizeof(T) == 0;
  threads.for_each(plan.shares(), [&](std::size_t share, std::size_t) {
    const Range indices = plan.share(share);
    const auto write_with = [&](auto writer) {
      writer.write(indices, item_at, bucket_of);
      writer.finish();
    };
    // Longer lines make for fewer surprising branches, but all should fit the cache.
    if constexpr (64 % sizeof(T) == 0) {
      if (streams && buckets <= 512)
        return write_with(BucketWriter<T, 512>(out, plan.starts(share)));
      if (streams) return write_with(BucketWriter<T, 128>(out, plan.starts(share)));
    }
    std::vector<std::size_t> next = plan.starts(share);
    in_stages<4>(
        indices, item_at, [&](const T& item) { return std::pair(item, next[bucket_of(item)]++); },
        [&](const auto& placed) { out[placed.second] = placed.first; });
  });
}
}  // namespace whorl::primitives::detail
