#include "whorl/learn/kmeans/extent.hpp"

#include <limits>

#include "whorl/cluster/table.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/learn/kmeans/extent_cpu.cpp"
#include <hwy/foreach_target.h>

#include "whorl/learn/kmeans/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::kmeans::HWY_NAMESPACE {
template <class Tag, class PointAt>
HWY_INLINE void widen_columns(Tag tag, const PointAt& point_at, Range range, std::size_t column,
                              double* largest, double* finest) {
  const hn::RebindToSigned<Tag> bits_tag;
  const auto infinity = hn::Set(tag, std::numeric_limits<double>::infinity());
  auto high = hn::LoadU(tag, largest + column);
  auto low = hn::LoadU(tag, finest + column);
  for (std::size_t index = range.begin; index < range.end; ++index) {
    const auto value = hn::Abs(load(tag, point_at(index), column));
    high = hn::IfThenElse(hn::Eq(value, value), hn::Max(high, value), infinity);
    // Clearing the lowest set bit takes its worth off the value. For a power of two, whose only bit
    // is the hidden one, the difference is between half the value and all of it, which will do.
    const auto bits = hn::BitCast(bits_tag, value);
    const auto cleared = hn::BitCast(tag, hn::And(bits, hn::Sub(bits, hn::Set(bits_tag, 1))));
    const auto lowest_bit = hn::Sub(value, cleared);
    low = hn::IfThenElse(hn::Gt(lowest_bit, hn::Zero(tag)), hn::Min(low, lowest_bit), low);
  }
  hn::StoreU(high, tag, largest + column);
  hn::StoreU(low, tag, finest + column);
}

void widen_extent(const Points& points, Range range, double* largest, double* finest) {
  const std::size_t columns = points.columns();
  const std::size_t rows_at_once = columns < 64 ? 64 : 4;
  points.visit([&](const auto& point_at) HWY_ATTR {
    for (std::size_t first = range.begin; first < range.end; first += rows_at_once) {
      const Range rows{first, std::min(range.end, first + rows_at_once)};
      std::size_t column = 0;
      for (; column + double_lanes <= columns; column += double_lanes) {
        widen_columns(Doubles{}, point_at, rows, column, largest, finest);
      }
      for (; column + 2 <= columns; column += 2) {
        widen_columns(hn::FixedTag<double, 2>{}, point_at, rows, column, largest, finest);
      }
      if (column < columns) {
        widen_columns(hn::CappedTag<double, 1>{}, point_at, rows, column, largest, finest);
      }
    }
  });
}
}  // namespace whorl::kmeans::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::kmeans {
HWY_EXPORT(widen_extent);

Extent measure_extent(Context& context, const Points& points) {
  const std::size_t columns = points.columns();
  const Extent nothing{std::vector<double>(columns),
                       std::vector<double>(columns, std::numeric_limits<double>::infinity())};
  std::vector<Extent> parts(context.threads().count(), nothing);
  context.threads().for_ranges(
      points.size(), std::max<std::size_t>(points.matrix.rows_per_task(), 4),
      [&](Range range, std::size_t thread) {
        Extent part = parts[thread];  // A copy, so that threads don't share cache lines.
        HWY_DYNAMIC_DISPATCH(widen_extent)(points, range, part.largest.data(), part.finest.data());
        parts[thread] = std::move(part);
      });
  Extent extent = nothing;
  for (const Extent& part : parts) {
    detail::ElementByElement<Max>{}(extent.largest, part.largest);
    detail::ElementByElement<Min>{}(extent.finest, part.finest);
  }
  context.cluster().allreduce_each(std::span(extent.largest), Max{});
  context.cluster().allreduce_each(std::span(extent.finest), Min{});
  return extent;
}
}  // namespace whorl::kmeans
#endif
