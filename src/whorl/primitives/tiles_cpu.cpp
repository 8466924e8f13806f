#include <array>
#include <cstring>

#include "whorl/primitives/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/primitives/tiles_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::primitives::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void stream_lines(const void* source, void* target, std::size_t bytes) {
  const hn::ScalableTag<std::uint8_t> tag;
  const auto* from = static_cast<const std::uint8_t*>(source);
  auto* to = static_cast<std::uint8_t*>(target);
  for (std::size_t at = 0; at < bytes; at += hn::Lanes(tag)) {
    hn::Stream(hn::LoadU(tag, from + at), tag, to + at);
  }
}

template <class Bits>
Bits sum(std::span<const Bits> items) {
  const hn::ScalableTag<Bits> tag;
  auto sums = hn::Zero(tag);
  const std::size_t part = items.size() / read_streams / hn::Lanes(tag) * hn::Lanes(tag);
  for (std::size_t at = 0; at < part; at += hn::Lanes(tag)) {
    for (std::size_t stream = 0; stream < read_streams; ++stream) {
      sums = hn::Add(sums, hn::LoadU(tag, &items[stream * part + at]));
    }
  }
  Bits total = hn::GetLane(hn::SumOfLanes(tag, sums));
  for (const Bits item : items.subspan(read_streams * part)) total += item;
  return total;
}

/// Each lane plus all below it, and in every lane the sum of all.
template <class Tag, class Vector>
HWY_INLINE std::array<Vector, 2> running_sums(Tag tag, Vector sums) {
  // Moves within 128 bits are the cheapest.
  constexpr std::size_t block = 16 / sizeof(hn::TFromD<Tag>);
  sums = hn::Add(sums, hn::ShiftLeftLanes<1>(tag, sums));
  if constexpr (block == 4) sums = hn::Add(sums, hn::ShiftLeftLanes<2>(tag, sums));
  const auto totals = hn::Broadcast<block - 1>(sums);
  if constexpr (hn::MaxLanes(Tag{}) == block) {
    return {sums, totals};
  } else {
    return {hn::Add(sums, hn::ConcatLowerLower(tag, totals, hn::Zero(tag))),
            hn::Add(totals, hn::SwapAdjacentBlocks(totals))};
  }
}

template <class Bits>
Bits scan(const ScanJob<Bits>& job, std::span<const Bits> next) {
  const hn::CappedTag<Bits, 32 / sizeof(Bits)> tag;
  auto [items, sums, start, inclusive, streams] = job;
  const Bits own_part = inclusive ? 0 : ~Bits{0};
  const std::size_t head = std::min(items.size(), items_before_a_line(sums));
  const std::size_t lanes = hn::Lanes(tag);
  const std::size_t body = (items.size() - head) / lanes * lanes;
  const std::size_t read_along = std::min(body, next.size() / lanes * lanes);
  const auto scan_singly = [&job, own_part](std::size_t at, std::size_t end, Bits total) {
    for (; at < end; ++at) {
      total += job.items[at];
      job.sums[at] = total - (job.items[at] & own_part);
    }
    return total;
  };
  auto before = hn::Set(tag, scan_singly(0, head, start));
  auto next_sums = hn::Zero(tag);
  for (std::size_t at = 0; at < body; at += lanes) {
    if (at < read_along) next_sums = hn::Add(next_sums, hn::LoadU(tag, &next[at]));
    const auto terms = hn::LoadU(tag, &items[head + at]);
    const auto [within, total] = running_sums(tag, terms);
    const auto result = hn::Sub(hn::Add(before, within), hn::And(terms, hn::Set(tag, own_part)));
    streams ? hn::Stream(result, tag, sums + head + at) : hn::Store(result, tag, sums + head + at);
    before = hn::Add(before, total);
  }
  scan_singly(head + body, items.size(), hn::GetLane(before));
  hwy::FlushStream();
  return hn::GetLane(hn::SumOfLanes(tag, next_sums)) + sum(next.subspan(read_along));
}

/// The lanes whose bits are set, moved to the front.
template <class Tag, class Vector>
HWY_INLINE Vector pack(Tag tag, Vector items, std::uint64_t bits) {
#if HWY_TARGET == HWY_AVX3
  return hn::Compress(items, hn::LoadMaskBits(tag, reinterpret_cast<const std::uint8_t*>(&bits)));
#else
  // With GCC, Highway's own Compress copies its table to the stack at every call.
  constexpr hn::Repartition<std::uint32_t, Tag> words;
  constexpr std::size_t lanes = hn::MaxLanes(Tag{});
  constexpr std::size_t lane_words = hn::MaxLanes(words) / lanes;
  alignas(64) static constexpr auto orders = [] {
    std::array<std::array<std::uint32_t, lanes * lane_words>, 1U << lanes> all{};
    for (std::size_t set = 0; set < all.size(); ++set) {
      for (std::uint32_t word = 0, place = 0; word < lanes * lane_words; ++word) {
        if ((set >> word / lane_words & 1) != 0) all[set][place++] = word;
      }
    }
    return all;
  }();
  const auto order = hn::IndicesFromVec(words, hn::Load(words, orders[bits].data()));
  return hn::BitCast(tag, hn::TableLookupLanes(hn::BitCast(words, items), order));
#endif
}

template <class Bits>
std::size_t compress(std::span<const Bits> items, const std::uint8_t* marks, std::uint8_t wanted,
                     Bits* kept) {
  const hn::ScalableTag<Bits> tag;
  const hn::ScalableTag<std::uint8_t> bytes;
  constexpr std::size_t lanes = hn::MaxLanes(tag);
  constexpr std::size_t group = hn::MaxLanes(bytes);
  Bits* next = kept;
  std::size_t at = 0;
  // With two lanes, a lookup costs more than it saves.
  for (; lanes > 2 && at + group <= items.size(); at += group) {
    std::uint64_t bits = 0;
    hn::StoreMaskBits(bytes, hn::Eq(hn::LoadU(bytes, marks + at), hn::Set(bytes, wanted)),
                      reinterpret_cast<std::uint8_t*>(&bits));
    for (std::size_t part = 0; part < group; part += lanes) {
      if (part * sizeof(Bits) % 64 == 0) prefetch_after(&items[at + part]);
      const std::uint64_t some = bits >> part & ((1U << lanes) - 1);
      hn::StoreU(pack(tag, hn::LoadU(tag, &items[at + part]), some), tag, next);
      next += hwy::PopCount(some);
    }
  }
  for (; at < items.size(); ++at) {
    *next = items[at];
    next += marks[at] == wanted ? 1 : 0;
  }
  return static_cast<std::size_t>(next - kept);
}

template <class Bits>
WordKernels<Bits> kernels() {
  return {sum<Bits>, scan<Bits>, compress<Bits>};
}

Kernels all_kernels() { return {kernels<std::uint32_t>(), kernels<std::uint64_t>()}; }
}  // namespace whorl::primitives::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::primitives::detail {
HWY_EXPORT(stream_lines);
void stream_lines(const void* from, void* to, std::size_t bytes) {
  HWY_DYNAMIC_DISPATCH(stream_lines)(from, to, bytes);
}

void fence_streams() { hwy::FlushStream(); }

void copy_bytes(std::span<const std::byte> from, void* target, bool streams) {
  auto* to = static_cast<std::byte*>(target);
  const std::size_t head = streams ? std::min(from.size(), items_before_a_line(to)) : from.size();
  const std::size_t tail = head + (from.size() - head) / 64 * 64;
  std::ranges::copy(from.first(head), to);
  stream_lines(from.data() + head, to + head, tail - head);
  std::ranges::copy(from.subspan(tail), to + tail);
}

HWY_EXPORT(all_kernels);
Kernels kernels_in_use() { return HWY_DYNAMIC_DISPATCH(all_kernels)(); }
}  // namespace whorl::primitives::detail
#endif
