#include "whorl/learn/kmeans/codes.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/learn/kmeans/codes_cpu.cpp"
#include <hwy/foreach_target.h>

#include "whorl/learn/kmeans/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::kmeans::HWY_NAMESPACE {
template <class T>
HWY_INLINE void move_to_frame(Point<T> point, const Frame& frame, float* coordinates) {
  const Doubles tag;
  const hn::Rebind<float, Doubles> narrow;
  const double* origin = frame.origin.data();
  const std::size_t columns = frame.origin.size();
  const double scale = frame.scale;
  std::size_t column = 0;
  for (; column + double_lanes <= columns; column += double_lanes) {
    const auto gap = hn::Sub(load(tag, point, column), hn::LoadU(tag, origin + column));
    const auto scaled = hn::Mul(gap, hn::Set(tag, scale));
    hn::StoreU(hn::DemoteTo(narrow, scaled), narrow, coordinates + column);
  }
  for (; column < columns; ++column) {
    coordinates[column] = static_cast<float>((point[column] - origin[column]) * scale);
  }
}

/// The smallest step that keeps each multiple within 16 bits, and their length within the limit.
/// 0 for a vector so short that it counts as underflow.
HWY_INLINE float step_for(std::span<const float> coordinates, float longest) {
  const Floats tag;
  auto squares = hn::Zero(tag);
  auto largest = hn::Zero(tag);
  for (std::size_t column = 0; column < coordinates.size(); column += float_lanes) {
    const auto value = hn::Load(tag, &coordinates[column]);
    squares = hn::MulAdd(value, value, squares);
    largest = hn::Max(largest, hn::Abs(value));
  }
  const float norm = std::sqrt(hn::GetLane(hn::SumOfLanes(tag, squares)));
  if (norm < Frame::underflow / 4) return 0;
  return std::max(norm / longest, hn::GetLane(hn::MaxOfLanes(tag, largest)) / 32760);
}

void encode(const Points& points, Range range, const Frame& frame, Codes& codes,
            std::size_t first_row) {
  const Floats tag;
  const hn::Rebind<std::int16_t, Floats> shorts;
  const std::size_t columns = points.columns();
  // Rounding each multiple can lengthen the whole by half the root of their number.
  const float longest = 45000 - std::sqrt(static_cast<float>(columns)) / 2;
  Buffer<float> coordinates(round_up(columns, float_lanes));
  Buffer<std::int16_t> multiples(coordinates.size());

  for (std::size_t index = range.begin, row = first_row; index < range.end; ++index, ++row) {
    points.visit([&](const auto& point_at)
                     HWY_ATTR { move_to_frame(point_at(index), frame, coordinates.data()); });
    const float step = step_for(coordinates, longest);
    const auto per_step = hn::Set(tag, step > 0 ? 1 / step : 0);
    auto squared_length = hn::Zero(Ints{});
    auto squared_error = hn::Zero(tag);
    for (std::size_t column = 0; column < columns; column += float_lanes) {
      const auto exact = hn::Mul(hn::Load(tag, &coordinates[column]), per_step);
      const auto multiple = hn::NearestInt(exact);
      const auto error = hn::Sub(exact, hn::ConvertTo(tag, multiple));
      squared_error = hn::MulAdd(error, error, squared_error);
      squared_length = hn::Add(squared_length, hn::Mul(multiple, multiple));
      hn::StoreU(hn::DemoteTo(shorts, multiple), shorts, &multiples[column]);
    }
    std::copy_n(multiples.data(), columns, &codes.multiples[row * codes.stride]);
    const auto length = static_cast<double>(hn::GetLane(hn::SumOfLanes(Ints{}, squared_length)));
    codes.steps[row] = step;
    codes.squared_norms[row] = static_cast<float>(length * step * step);
    // The margins cover the rounding of the sum above, and of the coordinates to float32.
    const float error = std::sqrt(hn::GetLane(hn::SumOfLanes(tag, squared_error)));
    codes.errors[row] = (error * 1.02F + 0.02F) * step;
  }
}
}  // namespace whorl::kmeans::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::kmeans {
HWY_EXPORT(encode);
void encode(const Points& points, Range range, const Frame& frame, Codes& codes,
            std::size_t first_row) {
  HWY_DYNAMIC_DISPATCH(encode)(points, range, frame, codes, first_row);
}
}  // namespace whorl::kmeans
#endif
