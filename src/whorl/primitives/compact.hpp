#pragma once
#include <array>
#include <vector>

#include "whorl/core/buffer.hpp"
#include "whorl/primitives/arrays.hpp"
#include "whorl/primitives/tiles.hpp"

namespace whorl::primitives {
namespace detail {
/// One thread's kept items. A tile's are written bit by bit while the next is read, so that memory
/// is busy both ways.
template <class T>
class alignas(64) Outbox {
 public:
  /// Room for what a tile keeps.
  T* open(std::size_t tile) {
    if (scratch_.empty()) scratch_ = Buffer<T>(2 * tile);
    is_second_ = !is_second_;
    return scratch_.data() + (is_second_ ? tile : 0);
  }

  void post(std::span<const T> items, T* target, bool streams) {
    rest_ = std::as_bytes(items);
    target_ = reinterpret_cast<std::byte*>(target);
    streams_ = streams;
    if (!streams) return finish();
    copy(std::min(rest_.size(), items_before_a_line(target_)));
  }

  /// Writes whole lines until little more than `bytes` are left.
  void write_until(std::size_t bytes) {
    if (rest_.size() < bytes + 256) return;
    const std::size_t part = (rest_.size() - bytes) / 64 * 64;
    stream_lines(rest_.data(), target_, part);
    skip(part);
  }
  [[nodiscard]] std::size_t bytes_left() const { return rest_.size(); }

  void finish() {
    copy(rest_.size());
    fence_streams();
  }

 private:
  void copy(std::size_t bytes) {
    copy_bytes(rest_.first(bytes), target_, streams_);
    skip(bytes);
  }
  void skip(std::size_t bytes) {
    rest_ = rest_.subspan(bytes);
    target_ += bytes;
  }

  Buffer<T> scratch_;
  bool is_second_ = false;
  std::span<const std::byte> rest_;
  std::byte* target_ = nullptr;
  bool streams_ = false;
};

template <class T>
constexpr std::size_t compact_run = std::max<std::size_t>(1024 / sizeof(T), 1);

/// Fills `out` with what choose(first, length, kept) puts into `kept` and counts, for short runs.
template <class T, class Choose>
std::size_t compact(const Threads& threads, std::size_t count, std::span<T> out,
                    const Choose& choose) {
  require_room(out.size(), count);
  constexpr std::size_t run = compact_run<T>;
  std::vector<Outbox<T>> outboxes(threads.count());
  std::size_t total = 0;
  const auto compact_tile = [&](Range tile, std::size_t thread, const InTurn& in_turn) {
    Outbox<T>& outbox = outboxes[thread];
    T* const kept = outbox.open(std::min(count, tile_items<T>));
    std::size_t own = 0;
    const std::size_t runs = tile.size() / run;
    vectorised([&] {
      const std::size_t bytes_per_run = outbox.bytes_left() / (runs + 1);
      for (std::size_t done = 0; done < runs; ++done) {
        own += choose(tile.begin + done * run, run, kept + own);
        outbox.write_until((runs - done - 1) * bytes_per_run);
      }
    });
    own += choose(tile.begin + runs * run, tile.size() % run, kept + own);
    outbox.finish();
    std::size_t first = 0;
    in_turn([&] { first = std::exchange(total, total + own); });
    outbox.post({kept, own}, out.data() + first, is_large(count * sizeof(T)));
  };
  for_chained_tiles(threads, count, tile_items<T>, compact_tile);
  for (Outbox<T>& outbox : outboxes) outbox.finish();
  return total;
}
}  // namespace detail

/// Copies, in order, the items for which keep(item) holds, and returns their number. `out` is
/// another array, with room for all.
template <Array In, Array Out, class Keep>
std::size_t compact(const Threads& threads, const In& in, Out&& out, const Keep& keep) {
  using T = ItemOf<In>;
  const auto choose = [items = std::data(in), &keep, kernels = detail::kernels_in_use()](
                          std::size_t first, std::size_t length, T* kept) {
    const std::span<const T> run(items + first, length);
    const auto own = keep;  // The compiler then knows that no store changes what it captured.
    if constexpr (Word<T> && sizeof(T) == 4) {
      using Bits = detail::BitsOf<T>;
      std::array<std::uint8_t, detail::compact_run<T>> marks;
      for (std::size_t at = 0; at < length; ++at) marks[at] = own(run[at]) ? 1 : 0;
      return std::get<detail::WordKernels<Bits>>(kernels).compress(
          detail::as_bits(run), marks.data(), 1, reinterpret_cast<Bits*>(kept));
    } else {
      std::size_t count = 0;
      detail::in_stages<4>(
          {0, length},
          [&](std::size_t at) {
            if (at % 8 == 0) detail::prefetch_after(&run[at]);
            return run[at];
          },
          std::identity{},
          [&](const T& item) {
            kept[count] = item;
            count += own(item) ? 1 : 0;
          });
      return count;
    }
  };
  return detail::compact<T>(threads, std::size(in), out, choose);
}

/// The same for the indices below `count`.
template <Array Out, class Keep>
std::size_t compact_indices(const Threads& threads, std::size_t count, Out&& out,
                            const Keep& keep) {
  using Index = ItemOf<Out>;
  const auto choose = [&](std::size_t first, std::size_t length, Index* kept) {
    std::size_t own = 0;
    for (std::size_t index = first; index < first + length; ++index) {
      kept[own] = static_cast<Index>(index);
      own += keep(index) ? 1 : 0;
    }
    return own;
  };
  return detail::compact<Index>(threads, count, out, choose);
}
}  // namespace whorl::primitives
