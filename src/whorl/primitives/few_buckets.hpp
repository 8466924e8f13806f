#pragma once
#include <array>
#include <numeric>
#include <vector>

#include "whorl/core/buffer.hpp"
#include "whorl/primitives/arrays.hpp"
#include "whorl/primitives/tiles.hpp"

namespace whorl::primitives::detail {
/// The passes of a split into so few buckets that each can pick its items out with vector code.
template <Word T, class BucketOf>
class FewBuckets {
 public:
  static constexpr std::size_t most = 32 / sizeof(T);

  FewBuckets(std::size_t buckets, const BucketOf& bucket_of)
      : buckets_(buckets), bucket_of_(bucket_of) {}

  [[nodiscard]] std::vector<std::size_t> count(std::span<const T> items) const {
    std::vector<std::size_t> counts(buckets_);
    Bucket all_bits = 0;
    const auto add = [&](std::span<const T> run) {
      Marks marks;
      all_bits |= mark(run, marks);
      for (std::size_t bucket = 0; bucket < buckets_; ++bucket) {
        std::uint8_t own = 0;
        for (std::size_t at = 0; at < run.size(); ++at) {
          own += marks[at] == static_cast<std::uint8_t>(bucket) ? 1 : 0;
        }
        counts[bucket] += own;
      }
    };
    for_runs<run_length, read_streams>(items, add);
    if (all_bits >= most || std::reduce(counts.begin(), counts.end()) != items.size())
      fail_on_bucket();
    return counts;
  }

  /// `starts` are where each bucket's items go in `out`.
  void distribute(std::span<const T> items, T* out, std::vector<std::size_t> starts) const {
    Buffer<T> trays(buckets_ * tray_length);
    std::array<std::size_t, most> ends{};
    for (std::size_t bucket = 0; bucket < buckets_; ++bucket) {
      ends[bucket] = bucket * tray_length;
    }
    const auto empty_trays = [&](bool wholly) {
      for (std::size_t bucket = 0; bucket < buckets_; ++bucket) {
        T* const tray = &trays[bucket * tray_length];
        const std::size_t held = ends[bucket] - bucket * tray_length;
        const std::size_t gone = pour({tray, held}, out + starts[bucket], wholly);
        if (gone > 0 && !wholly) std::copy_n(tray + gone, line_items, tray);
        starts[bucket] += gone;
        ends[bucket] -= gone;
      }
    };
    const auto compress = word_kernels<BitsOf<T>>().compress;
    const auto deal = [&, first = trays.data()](std::span<const T> run) {
      Marks marks;
      mark(run, marks);
      for (std::size_t bucket = 0; bucket < buckets_; ++bucket) {
        ends[bucket] += compress(as_bits(run), marks.data(), static_cast<std::uint8_t>(bucket),
                                 reinterpret_cast<BitsOf<T>*>(first + ends[bucket]));
      }
    };
    for (std::size_t done = 0; done < items.size(); done += round_length) {
      for_runs<run_length>(items.subspan(done, std::min(round_length, items.size() - done)), deal);
      empty_trays(/*wholly=*/false);
    }
    empty_trays(/*wholly=*/true);
    fence_streams();
  }

 private:
  static constexpr std::size_t run_length = 128;
  static constexpr std::size_t line_items = 64 / sizeof(T);
  static constexpr std::size_t round_length = 2048;
  static constexpr std::size_t tray_length = round_length + 5 * line_items;
  using Marks = std::array<std::uint8_t, run_length>;

  using Bucket =
      std::make_unsigned_t<decltype(+std::declval<const BucketOf&>()(std::declval<T>()))>;

  /// Notes the last byte of each item's bucket. Returns the bits that any of those has.
  Bucket mark(std::span<const T> run, Marks& marks) const {
    const BucketOf bucket_of = bucket_of_;  // So that no mark can change what it captured.
    Bucket all_bits = 0;
    for (std::size_t at = 0; at < run.size(); ++at) {
      const auto bucket = static_cast<Bucket>(bucket_of(run[at]));
      all_bits |= bucket;
      marks[at] = static_cast<std::uint8_t>(bucket);
    }
    return all_bits;
  }

  /// Copies all of `held`, or as much as ends with a line of `target`. Returns how many items.
  static std::size_t pour(std::span<const T> held, T* target, bool wholly) {
    const std::size_t head = wholly ? held.size() : items_before_a_line(target);
    if (held.size() < head) return 0;
    const std::size_t lines = (held.size() - head) / line_items;
    std::copy_n(held.data(), head, target);
    stream_lines(held.data() + head, target + head, 64 * lines);
    return head + lines * line_items;
  }

  std::size_t buckets_;
  BucketOf bucket_of_;
};
}  // namespace whorl::primitives::detail
