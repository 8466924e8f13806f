// The CPU's primitives beside a plain copy, and its sorts beside oneTBB's and the standard one.
#include "whorl/primitives/primitives.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_sort.h>

#include <cmath>
#include <cstring>
#include <ranges>

#include "support/timing.hpp"
#include "whorl/core/simd.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl::bench {
namespace {
constexpr std::size_t array_bytes = std::size_t{1} << 30;

template <class T, class Make>
void fill(const Threads& threads, Buffer<T>& items, const Make& make) {
  primitives::for_each(threads, items.size(),
                       [&make, first = items.data()](std::size_t at) { first[at] = make(at); });
}

/// By the faster of memcpy and streaming stores.
double seconds_to_copy(const Threads& threads, std::span<const std::byte> from, void* to) {
  const auto copy = [&](bool streams) {
    threads.for_each(threads.count(), [&](std::size_t index, std::size_t) {
      const Range share = even_share(from.size(), index, threads.count());
      primitives::detail::copy_bytes(from.subspan(share.begin, share.size()),
                                     static_cast<std::byte*>(to) + share.begin, streams);
      primitives::detail::fence_streams();
    });
  };
  return std::min(best_seconds(1, [&] { copy(false); }), best_seconds(1, [&] { copy(true); }));
}

template <class T>
void beside_a_copy(const Threads& threads) {
  Buffer<T> in(array_bytes / sizeof(T));
  Buffer<T> out(in.size());
  fill(threads, in, [](std::size_t at) { return static_cast<T>(scramble(at)); });
  // A shared machine's bandwidth comes and goes, so copies and runs take turns. The input counts
  // once, however often it is read. `job` returns how many items it writes.
  const auto time = [&](const std::string& name, const std::function<std::size_t()>& job) {
    double copying = INFINITY;
    std::size_t written = 0;
    const double seconds = best_seconds(
        7, [&] { written = job(); },
        [&] {
          copying =
              std::min(copying, seconds_to_copy(threads, std::as_bytes(std::span(in)), out.data()));
        });
    const double rate = static_cast<double>(array_bytes + written * sizeof(T)) / seconds / 1e9;
    const double ceiling = 2 * array_bytes / copying / 1e9;
    fmt::print("{:<24}{:>3}-bit{:>7.1f} GB/s   copy {:.1f} GB/s{:>6.0f}%\n", name, 8 * sizeof(T),
               rate, ceiling, 100 * rate / ceiling);
    return written;
  };

  T total = 0;
  time("reduce", [&] {
    total = primitives::reduce(threads, in);
    return 0;
  });
  time("scan", [&] {
    primitives::exclusive_scan(threads, in, out);
    return out.size();
  });
  T sum = 0;
  for (std::size_t at = 0; at < in.size(); sum += in[at++]) {
    if (out[at] != sum) require(false, "scan");
  }
  require(total == sum, "reduce");

  for (const T tenths : {1, 5, 9}) {
    const auto keep = [limit = std::numeric_limits<T>::max() / 10 * tenths](T item) {
      return item < limit;
    };
    const std::size_t kept = time(fmt::format("compact, keeping {}0%", tenths),
                                  [&] { return primitives::compact(threads, in, out, keep); });
    require(std::ranges::equal(in | std::views::filter(keep), std::span(out).first(kept)),
            "compact");
  }

  for (const std::size_t buckets : {2, 16, 256}) {
    const auto bucket_of = [buckets](T item) { return item & (buckets - 1); };
    std::vector<std::size_t> next;
    time(fmt::format("split into {}", buckets), [&] {
      next = primitives::split(threads, in, out, buckets, bucket_of);
      return out.size();
    });
    require(std::ranges::all_of(in, [&](T item) { return out[next[bucket_of(item)]++] == item; }),
            "split");
  }
}

void print_race(const std::string& name, double own, const std::string& peer, double theirs) {
  fmt::print("{:<36}{:>7.3f} s   {} {:.3f} s{:>7.1f}x\n", name, own, peer, theirs, theirs / own);
}

template <class Key, class Make>
void race_pairs(const Threads& threads, const std::string& name, const Make& make_key) {
  constexpr std::size_t count = 50'000'000;
  Buffer<Key> keys(count);
  Buffer<std::uint64_t> values(count);
  const double own = best_seconds(
      3, [&] { primitives::sort_pairs(threads, keys, values); },
      [&] {
        fill(threads, keys, make_key);
        fill(threads, values, std::identity{});
      });
  struct Pair {
    Key key;
    std::uint64_t value;
  };
  Buffer<Pair> pairs(count);
  const double theirs = best_seconds(
      2,
      [&] {
        tbb::parallel_sort(pairs.begin(), pairs.end(),
                           [](const Pair& one, const Pair& other) { return one.key < other.key; });
      },
      [&] { fill(threads, pairs, [&](std::size_t at) { return Pair{make_key(at), at}; }); });
  for (std::size_t at = 0; at < count; ++at) {
    const bool is_stable = at == 0 || keys[at - 1] < keys[at] || values[at - 1] < values[at];
    if (keys[at] == pairs[at].key && keys[at] == make_key(values[at]) && is_stable) continue;
    require(false, "sort_pairs");
  }
  print_race("sort 50M pairs, " + name, own, "tbb::parallel_sort", theirs);
}

void race_segments(const Threads& threads, std::size_t longest) {
  std::vector<std::size_t> offsets{0};
  while (offsets.back() < 50'000'000) {
    offsets.push_back(offsets.back() + 1 + scramble(offsets.size()) % longest);
  }
  Buffer<std::uint32_t> keys(offsets.back());
  Buffer<std::uint32_t> others(keys.size());
  const auto make_key = [](std::size_t at) { return static_cast<std::uint32_t>(scramble(at)); };
  const double own = best_seconds(
      3, [&] { primitives::sort_segments(threads, keys, offsets); },
      [&] { fill(threads, keys, make_key); });
  const auto sort_one = [&](std::size_t segment) {
    std::sort(others.data() + offsets[segment], others.data() + offsets[segment + 1]);
  };
  const double theirs = best_seconds(
      2, [&] { primitives::for_each(threads, offsets.size() - 1, sort_one); },
      [&] { fill(threads, others, make_key); });
  require(std::ranges::equal(keys, others), "sort_segments");
  print_race(fmt::format("sort {:.1f}M segments of 1 to {}",
                         static_cast<double>(offsets.size()) / 1e6, longest),
             own, "std::sort on each ", theirs);
}

void run(const Threads& threads) {
  fmt::print("{} threads, {}; bytes read plus bytes written, for 1 GiB\n", threads.count(),
             name(active_simd()));
  beside_a_copy<std::uint32_t>(threads);
  beside_a_copy<std::uint64_t>(threads);
  race_pairs<std::uint64_t>(threads, "uniform", scramble);
  race_pairs<std::uint64_t>(threads, "log-uniform",
                            [](std::size_t at) { return scramble(at) >> scramble(~at) % 48; });
  race_pairs<double>(threads, "bell-shaped doubles", [](std::size_t at) {
    return (static_cast<double>(scramble(at)) - static_cast<double>(scramble(~at))) / 0x1p64;
  });
  for (const std::size_t longest : {8, 32, 128}) race_segments(threads, longest);
}
}  // namespace
}  // namespace whorl::bench

int main() {
  whorl::Cluster alone;
  whorl::bench::run(whorl::Context(alone).threads());
}
