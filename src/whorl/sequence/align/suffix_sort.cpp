#include "whorl/sequence/align/suffix_sort.hpp"

#include <compare>
#include <numeric>

#include "whorl/core/buffer.hpp"
#include "whorl/sequence/two_bits.hpp"

namespace whorl::align {
namespace {
using sequence::base_at;
using sequence::window_at;

constexpr std::size_t bucket_bases = 8;
constexpr std::size_t buckets = std::size_t{1} << 2 * bucket_bases;

/// The positions whose remainder by `period` is below `root`, or a multiple of it. Any two
/// positions reach such ones in the same number of steps.
struct Cover {
  static constexpr std::size_t root = 32;
  static constexpr std::size_t period = root * root;
  static constexpr std::size_t members = 2 * root - 1;

  static bool has(std::size_t position) { return position % period < root || position % root == 0; }
  static std::size_t number_of(std::size_t position) {
    const std::size_t rest = position % period;
    return position / period * members + (rest < root ? rest : root - 1 + rest / root);
  }
  static std::size_t steps_for(std::size_t one, std::size_t other) {
    return ((one - other) % root - one) % period;
  }
};

class Sorter {
 public:
  Sorter(Context& context, const SuffixJob& job)
      : context_(context),
        job_(job),
        parts_(std::min<std::size_t>(context.threads().count(), 1 + job.bases / (64 * buckets))),
        ranks_((job.bases / Cover::period + 1) * Cover::members, context.memory()) {}

  void rank_sample() {
    count(Cover::has);
    Buffer<Suffix> sample = sorted(
        {0, buckets}, Cover::has,
        [&](std::size_t one, std::size_t other) { return compare(one, other, Cover::period) < 0; });
    std::vector<Range> ties;
    rank(sample, {0, sample.size()}, ties, [&](const Suffix& one, const Suffix& other) {
      return one.key == other.key && compare(one.position, other.position, Cover::period) == 0;
    });
    for (std::size_t depth = Cover::period; !ties.empty(); depth *= 2) {
      in_parallel(ties.size(), 256, [&](Range some) {
        for (const Range tie : std::span(ties).subspan(some.begin, some.size())) {
          const std::span tied(&sample[tie.begin], tie.size());
          for (Suffix& suffix : tied) suffix.key = rank_at(suffix.position + depth);
          std::ranges::sort(tied, {}, &Suffix::key);
        }
      });
      for (const Range tie : std::exchange(ties, {}))
        rank(sample, tie, ties, [](const Suffix& a, const Suffix& b) { return a.key == b.key; });
    }
  }

  void sort_all() {
    const auto all = [](std::size_t /*position*/) { return true; };
    const auto is_before = [&](std::size_t one, std::size_t other) {
      const std::size_t steps = Cover::steps_for(one, other);
      const std::strong_ordering order = compare(one, other, steps);
      return order != 0 ? order < 0 : rank_at(one + steps) < rank_at(other + steps);
    };
    count(all);
    for (Range block; block.end < buckets; block.begin = block.end) {
      const std::size_t done = start_of(block.begin);
      context_.report({"indexing", "", static_cast<double>(done), static_cast<double>(job_.bases)});
      const std::size_t end = done + job_.room_bytes(done) / sizeof(Suffix);
      ++block.end;
      while (block.end < buckets && start_of(block.end + 1) <= end) ++block.end;
      job_.take(sorted(block, all, is_before));
    }
  }

 private:
  void in_parallel(std::size_t items, std::size_t grain, const std::function<void(Range)>& body) {
    context_.threads().for_ranges(items, grain, [&](Range some, std::size_t /*thread*/) {
      if (context_.is_asked_to_stop()) throw Error("indexing was stopped");
      body(some);
    });
  }

  [[nodiscard]] std::size_t start_of(std::size_t bucket) const { return starts_[bucket * parts_]; }
  [[nodiscard]] std::uint32_t rank_at(std::size_t position) const {
    return position < job_.bases ? ranks_[Cover::number_of(position)] : 0;
  }

  /// By their first `depth` bases.
  [[nodiscard]] std::strong_ordering compare(std::size_t one, std::size_t other,
                                             std::size_t depth) const {
    const std::size_t shared = std::min(depth, job_.bases - std::max(one, other));
    for (std::size_t at = 0; at < shared; at += 32) {
      const std::uint64_t bits = window_at(job_.text, one + at) ^ window_at(job_.text, other + at);
      if (bits == 0) continue;
      at += sequence::zeros_below(bits) / 2;
      if (at >= shared) break;
      return base_at(job_.text, one + at) <=> base_at(job_.text, other + at);
    }
    return shared < depth ? other <=> one : std::strong_ordering::equal;
  }

  /// Calls visit(position, bucket) for a part of the text.
  template <class Visit>
  void scan(std::size_t part, const Visit& visit) const {
    const Range range = even_share(job_.bases, part, parts_);
    std::size_t bucket =
        sequence::reversed_bases(window_at(job_.text, range.begin)) >> (66 - 2 * bucket_bases);
    for (std::size_t first = range.begin; first < range.end; first += 32) {
      std::uint64_t bases = window_at(job_.text, first + bucket_bases - 1);
      for (std::size_t at = first, end = std::min(first + 32, range.end); at < end; ++at) {
        bucket = (bucket << 2 | (bases & 3)) % buckets;
        bases >>= 2;
        visit(at, bucket);
      }
    }
  }

  template <class Test>
  void count(const Test& is_wanted) {
    starts_.assign(buckets * parts_ + 1, 0);
    context_.threads().for_each(parts_, [&](std::size_t part, std::size_t /*thread*/) {
      std::vector<std::size_t> counts(buckets);
      scan(part, [&](std::size_t at, std::size_t bucket) { counts[bucket] += is_wanted(at); });
      for (std::size_t bucket = 0; bucket < buckets; ++bucket)
        starts_[bucket * parts_ + part] = counts[bucket];
    });
    std::exclusive_scan(starts_.begin(), starts_.end(), starts_.begin(), std::size_t{0});
  }

  /// The suffixes of some buckets, which count() has counted.
  template <class Test, class Order>
  Buffer<Suffix> sorted(Range block, const Test& is_wanted, const Order& is_before) {
    const std::size_t first = start_of(block.begin);
    Buffer<Suffix> suffixes(start_of(block.end) - first, context_.memory());
    context_.threads().for_each(parts_, [&](std::size_t part, std::size_t /*thread*/) {
      std::vector<Suffix*> next;
      for (std::size_t bucket = block.begin; bucket < block.end; ++bucket)
        next.push_back(suffixes.data() + (starts_[bucket * parts_ + part] - first));
      scan(part, [&, block](std::size_t at, std::size_t bucket) {
        if (bucket - block.begin >= block.size() || !is_wanted(at)) return;
        *next[bucket - block.begin]++ = {
            sequence::reversed_bases(window_at(job_.text, at + bucket_bases)), at,
            at == 0 ? 0 : base_at(job_.text, at - 1)};
      });
    });
    in_parallel(block.size(), 4, [&](Range some) {
      for (std::size_t bucket = block.begin + some.begin; bucket < block.begin + some.end; ++bucket)
        std::sort(suffixes.data() + (start_of(bucket) - first),
                  suffixes.data() + (start_of(bucket + 1) - first),
                  [&](const Suffix& one, const Suffix& other) {
                    return one.key != other.key ? one.key < other.key
                                                : is_before(one.position, other.position);
                  });
    });
    return suffixes;
  }

  /// Suffixes that tie get the rank of the first, and are added to `ties`.
  template <class Test>
  void rank(std::span<const Suffix> sample, Range range, std::vector<Range>& ties,
            const Test& do_tie) {
    for (Range run{range.begin, range.begin}; run.end < range.end; run.begin = run.end) {
      for (; run.end < range.end && (run.size() == 0 || do_tie(sample[run.begin], sample[run.end]));
           ++run.end)
        ranks_[Cover::number_of(sample[run.end].position)] =
            static_cast<std::uint32_t>(run.begin + 1);
      if (run.size() > 1) ties.push_back(run);
    }
  }

  Context& context_;
  const SuffixJob& job_;
  std::size_t parts_;
  Buffer<std::uint32_t> ranks_;
  std::vector<std::size_t> starts_;  // By bucket, and within it by part of the text.
};
}  // namespace

void sort_suffixes(Context& context, const SuffixJob& job) {
  Sorter sorter(context, job);
  sorter.rank_sample();
  sorter.sort_all();
}
}  // namespace whorl::align
