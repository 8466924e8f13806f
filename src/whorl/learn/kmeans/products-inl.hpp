// Exact dot products of 16-bit codes, fused with the scores that come of them.
// Included once per instruction set.
#if defined(WHORL_KMEANS_PRODUCTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WHORL_KMEANS_PRODUCTS_INL
#undef WHORL_KMEANS_PRODUCTS_INL
#else
#define WHORL_KMEANS_PRODUCTS_INL
#endif

#include <cstring>
#include <limits>

#include "whorl/core/simd.hpp"
#include "whorl/learn/kmeans/codebook.hpp"
#include "whorl/learn/kmeans/scores-inl.hpp"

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

/// Calls use(row, part, dots) with the dot products between each of `height` points and each
/// vector's worth of a panel's centers.
template <std::size_t height, bool vnni, class Use>
HWY_INLINE void multiply(const std::array<const std::int16_t*, height>& points,
                         const std::int16_t* panel, std::size_t column_pairs, const Use& use) {
  const Shorts tag;
  hn::Vec<Ints> sums[height][panel_vectors];
#pragma GCC unroll 8
  for (auto& row : sums) {
#pragma GCC unroll 8
    for (auto& sum : row) sum = hn::Zero(Ints{});
  }
  std::size_t pair = 0;
  do {
#pragma GCC unroll 8
    for (std::size_t row = 0; row < height; ++row) {
      std::int32_t two_codes = 0;
      std::memcpy(&two_codes, points[row] + pair * 2, sizeof two_codes);
      const auto point = hn::BitCast(tag, hn::Set(Ints{}, two_codes));
#pragma GCC unroll 8
      for (std::size_t part = 0; part < panel_vectors; ++part) {
        const auto centers = hn::Load(tag, panel + part * hn::Lanes(tag));
        sums[row][part] = add_products<vnni>(point, centers, sums[row][part]);
      }
    }
    panel += Codebook::panel_width * 2;
  } while (++pair < column_pairs);
#pragma GCC unroll 8
  for (std::size_t row = 0; row < height; ++row) {
#pragma GCC unroll 8
    for (std::size_t part = 0; part < panel_vectors; ++part) {
      use(row, part, sums[row][part]);
    }
  }
}

/// The scores of a tile of points with a stripe, which is a few panels in a row.
struct TileScores {
  static constexpr std::size_t most_panels = 16;

  alignas(64) float all[tile_height][most_panels * Codebook::panel_width];
  hn::Vec<Floats> least[tile_height];  ///< Of each point's scores, by lane.
};

/// A point of a tile: a row of Codes, and a slot whose score is to count as infinite, or -1.
struct TilePoint {
  std::size_t row;
  std::int32_t skipped_slot;
};
using Tile = std::array<TilePoint, tile_height>;

template <std::size_t height, bool vnni>
HWY_NOINLINE void score_rows(const Codes& codes, const Tile& tile, const Codebook& codebook,
                             Range panels, TileScores& scores) {
  const Floats tag;
  const auto infinite = hn::Set(tag, std::numeric_limits<float>::infinity());
  std::array<const std::int16_t*, height> points;  // NOLINT(*-member-init)
  std::array<float, height> factors;               // NOLINT(*-member-init)
  std::array<hn::Vec<Floats>, height> least;
#pragma GCC unroll 8
  for (std::size_t row = 0; row < height; ++row) {
    points[row] = codes.row(tile[row].row);
    factors[row] = -2 * codes.steps[tile[row].row];
    least[row] = infinite;
  }
  const float* steps = codebook.codes.steps.data();
  const float* squared_norms = codebook.codes.squared_norms.data();
  for (std::size_t panel = panels.begin; panel < panels.end; ++panel) {
    const auto use = [&](std::size_t row, std::size_t part, hn::Vec<Ints> dots) HWY_ATTR
        __attribute__((always_inline)) {
          const std::size_t slot = panel * Codebook::panel_width + part * float_lanes;
          const auto skipped = hn::Eq(hn::Iota(Ints{}, 0) + hn::Set(Ints{}, static_cast<int>(slot)),
                                      hn::Set(Ints{}, tile[row].skipped_slot));
          const auto score =
              hn::IfThenElse(hn::RebindMask(tag, skipped), infinite,
                             score_of(tag, dots, factors[row], steps + slot, squared_norms + slot));
          hn::Store(score, tag, &scores.all[row][slot - panels.begin * Codebook::panel_width]);
          least[row] = hn::Min(least[row], score);
        };
    multiply<height, vnni>(points, codebook.panel(panel), codebook.column_pairs, use);
  }
#pragma GCC unroll 8
  for (std::size_t row = 0; row < height; ++row) scores.least[row] = least[row];
}

/// Scores `count` points against a stripe, a tile at a time. point_at(place) gives a TilePoint, and
/// use(place, scores, least) gets its scores and their least by lane.
template <class PointAt, class Use>
HWY_INLINE void for_scores(const Codes& codes, std::size_t count, const PointAt& point_at,
                           const Codebook& codebook, Range panels, const Use& use) {
  constexpr std::size_t half = tile_height / 2;
  const bool vnni = target_may_have_vnni && active_simd() == Simd::avx512_vnni;
  const auto score_full = vnni ? score_rows<tile_height, true> : score_rows<tile_height, false>;
  const auto score_half = vnni ? score_rows<half, true> : score_rows<half, false>;
  TileScores scores;  // NOLINT(*-member-init)
  Tile tile{};
  for (std::size_t first = 0; first < count; first += tile_height) {
    const std::size_t height = std::min(tile_height, count - first);
    for (std::size_t row = 0; row < tile_height; ++row) {
      tile[row] = point_at(first + std::min(row, height - 1));
    }
    (height > half ? score_full : score_half)(codes, tile, codebook, panels, scores);
    for (std::size_t row = 0; row < height; ++row) {
      use(first + row, std::span(scores.all[row]).first(panels.size() * Codebook::panel_width),
          scores.least[row]);
    }
  }
}
}  // namespace whorl::kmeans::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
