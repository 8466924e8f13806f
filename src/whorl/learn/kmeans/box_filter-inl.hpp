// Rules out centers for a whole tile of points at once. Included once per instruction set.
#if defined(WHORL_KMEANS_BOX_FILTER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WHORL_KMEANS_BOX_FILTER_INL
#undef WHORL_KMEANS_BOX_FILTER_INL
#else
#define WHORL_KMEANS_BOX_FILTER_INL
#endif

#include <limits>
#include <vector>

#include "whorl/core/range.hpp"
#include "whorl/learn/kmeans/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::kmeans::HWY_NAMESPACE {
/// The centers that a tile must be measured against.
struct Candidates {
  std::span<const std::int32_t> centers;
  /// No other center's squared distance to a point of the tile comes out lower in float32.
  float others_square = std::numeric_limits<float>::infinity();
};

/// Keeps the centers that are nearer to a tile's bounding box than some center is to all of it.
class BoxFilter {
 public:
  static constexpr std::size_t most_columns = 5;

  /// A row of `by_column` is one column of the centers, filled up to whole vectors with infinity.
  explicit BoxFilter(const Matrix<float>& by_column)
      : by_column_(&by_column),
        nearest_squares_(by_column.columns()),
        kept_(by_column.columns() + float_lanes) {}

  /// A row of `tile` is one column of the points.
  Candidates operator()(const Matrix<float>& tile) {
    const Floats tag;
    const auto reach = hn::MinOfLanes(tag, measure(tile));
    auto others = hn::Set(tag, std::numeric_limits<float>::infinity());
    std::size_t count = 0;
    for (std::size_t center = 0; center < nearest_squares_.size(); center += float_lanes) {
      const auto squares = hn::Load(tag, &nearest_squares_[center]);
      const auto is_kept = hn::Le(squares, reach);
      others = hn::IfThenElse(is_kept, others, hn::Min(others, squares));
      count = append_lanes(is_kept, center, kept_.data(), count);
    }
    return {std::span(kept_).first(count), hn::GetLane(hn::MinOfLanes(tag, others))};
  }

 private:
  /// Finds each center's least squared distance to the box, by the same operations as to a point,
  /// so that rounding keeps their order. Returns by lane the least of the greatest ones.
  hn::Vec<Floats> measure(const Matrix<float>& tile) {
    const Floats tag;
    const std::size_t columns = tile.rows();
    std::array<hn::Vec<Floats>, most_columns> lows{};
    std::array<hn::Vec<Floats>, most_columns> highs{};
    for (std::size_t column = 0; column < columns; ++column) {
      auto low = hn::Load(tag, tile.row(column).data());
      auto high = low;
      for (std::size_t lane = float_lanes; lane < tile.columns(); lane += float_lanes) {
        low = hn::Min(low, hn::Load(tag, &tile.row(column)[lane]));
        high = hn::Max(high, hn::Load(tag, &tile.row(column)[lane]));
      }
      lows[column] = hn::MinOfLanes(tag, low);
      highs[column] = hn::MaxOfLanes(tag, high);
    }
    auto reach = hn::Set(tag, std::numeric_limits<float>::infinity());
    const std::size_t padded = by_column_->columns();
    const float* coordinates = by_column_->values().data();
    float* nearest_squares = nearest_squares_.data();
    for (std::size_t center = 0; center < padded; center += float_lanes) {
      auto nearest = hn::Zero(tag);
      auto farthest = hn::Zero(tag);
      for (std::size_t column = 0; column < columns; ++column) {
        const auto coordinate = hn::Load(tag, coordinates + column * padded + center);
        const auto below = hn::Sub(lows[column], coordinate);
        const auto above = hn::Sub(coordinate, highs[column]);
        const auto near = hn::Max(hn::Max(below, above), hn::Zero(tag));
        const auto far = hn::Min(below, above);
        nearest = hn::MulAdd(near, near, nearest);
        farthest = hn::MulAdd(far, far, farthest);
      }
      hn::Store(nearest, tag, nearest_squares + center);
      reach = hn::Min(reach, farthest);
    }
    return reach;
  }

  const Matrix<float>* by_column_;
  Buffer<float> nearest_squares_;
  std::vector<std::int32_t> kept_;
};
}  // namespace whorl::kmeans::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
