// Exact dot products of 16-bit codes. Included once per instruction set.
#if defined(WHORL_KMEANS_PRODUCTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WHORL_KMEANS_PRODUCTS_INL
#undef WHORL_KMEANS_PRODUCTS_INL
#else
#define WHORL_KMEANS_PRODUCTS_INL
#endif

#include <cstring>

#include "whorl/learn/kmeans/codebook.hpp"
#include "whorl/learn/kmeans/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::kmeans::HWY_NAMESPACE {
using Shorts = hn::ScalableTag<std::int16_t>;
constexpr std::size_t panel_vectors = Codebook::panel_width / float_lanes;
/// Points per register tile: eight running sums hide the latency of two multipliers.
constexpr std::size_t tile_height = 8 / panel_vectors;
constexpr bool target_may_have_vnni = HWY_TARGET == HWY_AVX3;

/// Adds to each lane of `sum` the products of the two codes in that lane.
template <bool vnni>
HWY_INLINE hn::Vec<Ints> add_products(hn::Vec<Shorts> one, hn::Vec<Shorts> other,
                                      hn::Vec<Ints> sum) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (vnni) {
    // Highway has VNNI only in a further target, which would compile every kernel once more.
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(one.raw), "v"(other.raw));
    return sum;
  }
#endif
  auto rest = hn::Zero(Ints{});
  const auto some = hn::ReorderWidenMulAccumulate(Ints{}, one, other, hn::Zero(Ints{}), rest);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(some, rest));
}

/// `center` is padded with zeros, so what lies after `point` doesn't count.
HWY_INLINE std::int32_t dot(const std::int16_t* point, const std::int16_t* center,
                            std::size_t columns) {
  const Shorts tag;
  auto sum = hn::Zero(Ints{});
  for (std::size_t column = 0; column < columns; column += hn::Lanes(tag)) {
    sum = add_products<false>(hn::LoadU(tag, point + column), hn::Load(tag, center + column), sum);
  }
  return hn::GetLane(hn::SumOfLanes(Ints{}, sum));
}

using PanelDots = std::array<hn::Vec<Ints>, panel_vectors>;

/// The dot products of `height` points with a panel's centers.
template <std::size_t height, bool vnni>
HWY_INLINE void multiply(const std::int16_t* const* points, const std::int16_t* panel,
                         std::size_t column_pairs, PanelDots* dots) {
  const Shorts tag;
  hn::Vec<Ints> sums[height][panel_vectors];
  const std::int16_t* rows[height];
  for (std::size_t row = 0; row < height; ++row) {
    rows[row] = points[row];
    for (auto& sum : sums[row]) sum = hn::Zero(Ints{});
  }
  for (std::size_t pair = 0; pair < column_pairs; ++pair, panel += Codebook::panel_width * 2) {
    hn::Vec<Shorts> centers[panel_vectors];
    for (std::size_t part = 0; part < panel_vectors; ++part) {
      centers[part] = hn::Load(tag, panel + part * hn::Lanes(tag));
    }
    for (std::size_t row = 0; row < height; ++row) {
      std::int32_t two_codes = 0;
      std::memcpy(&two_codes, rows[row] + pair * 2, sizeof two_codes);
      const auto point = hn::BitCast(tag, hn::Set(Ints{}, two_codes));
      for (std::size_t part = 0; part < panel_vectors; ++part) {
        sums[row][part] = add_products<vnni>(point, centers[part], sums[row][part]);
      }
    }
  }
  for (std::size_t row = 0; row < height; ++row) {
    for (std::size_t part = 0; part < panel_vectors; ++part) dots[row][part] = sums[row][part];
  }
}

/// Calls use(place, dots) for each place in `items`, with the dot products between a panel and row
/// `first + items[place]` of `codes`.
template <class Use>
HWY_INLINE void for_panel_dots(const Codes& codes, std::size_t first,
                               std::span<const std::int32_t> items, const Codebook& codebook,
                               std::size_t panel, bool vnni, const Use& use) {
  constexpr std::size_t half = tile_height / 2;
  const std::int16_t* centers = codebook.panel(panel);
  const std::size_t pairs = codebook.column_pairs;
  for (std::size_t start = 0; start < items.size(); start += tile_height) {
    const std::size_t count = std::min(tile_height, items.size() - start);
    const std::int16_t* points[tile_height];
    for (std::size_t row = 0; row < tile_height; ++row) {
      points[row] =
          codes.row(first + static_cast<std::size_t>(items[start + std::min(row, count - 1)]));
    }
    PanelDots dots[tile_height];
    if (target_may_have_vnni && vnni) {
      count > half ? multiply<tile_height, true>(points, centers, pairs, dots)
                   : multiply<half, true>(points, centers, pairs, dots);
    } else {
      count > half ? multiply<tile_height, false>(points, centers, pairs, dots)
                   : multiply<half, false>(points, centers, pairs, dots);
    }
    for (std::size_t row = 0; row < count; ++row) use(start + row, dots[row]);
  }
}
}  // namespace whorl::kmeans::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
