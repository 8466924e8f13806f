#pragma once
#include "whorl/primitives/bucket_writer.hpp"
#include "whorl/primitives/few_buckets.hpp"

namespace whorl::primitives {
/// Copies the items to another array in the order of bucket_of(item), and within a bucket in their
/// old order. Returns where each bucket begins, and the last one ends. `bucket_of` must be pure.
template <Array In, Array Out, class BucketOf>
std::vector<std::size_t> split(const Threads& threads, const In& in, Out&& out, std::size_t buckets,
                               const BucketOf& bucket_of) {
  detail::require_room(std::size(out), std::size(in));
  detail::require_buckets(buckets);
  using T = ItemOf<In>;
  const std::span<const T> items(in);
  if constexpr (Word<T>) {
    using Few = detail::FewBuckets<T, std::decay_t<BucketOf>>;
    if (buckets <= Few::most && detail::is_large(items.size_bytes())) {
      const Few few(buckets, bucket_of);
      const auto part = [&](Range share) { return items.subspan(share.begin, share.size()); };
      const detail::SplitPlan plan(threads, items.size(), buckets,
                                   [&](Range share) { return few.count(part(share)); });
      threads.for_each(plan.shares(), [&](std::size_t share, std::size_t) {
        few.distribute(part(plan.share(share)), std::data(out), plan.starts(share));
      });
      return plan.offsets();
    }
  }
  const auto item_at = [first = items.data()](std::size_t index) { return first[index]; };
  const detail::SplitPlan plan(threads, items.size(), buckets, [&](Range share) {
    return detail::count_buckets(share, buckets, [=](std::size_t index) {
      return static_cast<std::size_t>(bucket_of(item_at(index)));
    });
  });
  detail::distribute(threads, plan, std::data(out), item_at, bucket_of);
  return plan.offsets();
}
}  // namespace whorl::primitives
