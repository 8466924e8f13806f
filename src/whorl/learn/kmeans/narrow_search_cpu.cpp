#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "whorl/learn/kmeans/distance.hpp"
#include "whorl/learn/kmeans/search.hpp"
#include "whorl/learn/kmeans/spatial_order.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/learn/kmeans/narrow_search_cpu.cpp"
#include <hwy/foreach_target.h>

#include "whorl/learn/kmeans/box_filter-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::kmeans::HWY_NAMESPACE {
// As many as leave the running minimums in registers.
constexpr std::size_t tile_vectors = float_lanes == 16 ? 4 : 2;
constexpr std::size_t tile_points = tile_vectors * float_lanes;
constexpr float infinity = std::numeric_limits<float>::infinity();
using Vector = hn::Vec<Floats>;
using PerVector = std::array<Vector, tile_vectors>;

/// Writes four points' coordinates in `frame` to four lanes of a tile.
template <class T>
HWY_INLINE void transpose_to_frame(const std::array<Point<T>, 4>& points, const Frame& frame,
                                   std::size_t columns, float* cells) {
  const double* origin = frame.origin.data();
  const double scale = frame.scale;
  std::size_t column = 0;
  if constexpr (double_lanes >= 4) {
    const hn::CappedTag<double, 4> wide;
    const hn::Rebind<float, decltype(wide)> four;
    for (; column + 4 <= columns; column += 4) {
      const auto row = [&](std::size_t lane) HWY_ATTR {
        const auto gap =
            hn::Sub(load(wide, points[lane], column), hn::LoadU(wide, origin + column));
        return hn::DemoteTo(four, hn::Mul(gap, hn::Set(wide, scale)));
      };
      const std::array rows{row(0), row(1), row(2), row(3)};
      const std::array low{hn::InterleaveLower(four, rows[0], rows[2]),
                           hn::InterleaveLower(four, rows[1], rows[3])};
      const std::array high{hn::InterleaveUpper(four, rows[0], rows[2]),
                            hn::InterleaveUpper(four, rows[1], rows[3])};
      float* target = cells + column * tile_points;
      hn::Store(hn::InterleaveLower(four, low[0], low[1]), four, target);
      hn::Store(hn::InterleaveUpper(four, low[0], low[1]), four, target + tile_points);
      hn::Store(hn::InterleaveLower(four, high[0], high[1]), four, target + 2 * tile_points);
      hn::Store(hn::InterleaveUpper(four, high[0], high[1]), four, target + 3 * tile_points);
    }
  }
  for (; column < columns; ++column) {
    for (std::size_t lane = 0; lane < points.size(); ++lane) {
      cells[column * tile_points + lane] =
          static_cast<float>((points[lane][column] - origin[column]) * scale);
    }
  }
}

/// The more points are sorted together, the smaller the boxes of their tiles.
Blocks blocks_for(std::size_t points, std::size_t threads, bool filters) {
  const std::size_t size =
      std::clamp<std::size_t>(points / threads / 8, 4096, filters ? 65536 : 4096);
  return {{0, points}, round_up(size, tile_points)};
}

class NarrowSearch final : public Search {
 public:
  NarrowSearch(Context& context, const Points& points, const Frame& frame, bool filters)
      : Search(blocks_for(points.size(), context.threads().count(), filters)),
        points_(points),
        frame_(frame),
        relative_error_(static_cast<float>(points.columns() + 8) * 0x1p-23F),
        memory_(context.memory()),
        order_(filters ? points.size() : 0, memory_) {
    context.threads().for_ranges(
        order_.size(), blocks().block_size(), [&](Range range, std::size_t) {
          find_spatial_order(points, range, frame, {&order_[range.begin], range.size()});
        });
  }

  void set_centers(MatrixView<const double> centers, bool will_move) override {
    round_centers(centers);
    drifts_.clear();
    keeps_bounds_ = will_move;
    if (will_move && upper_.empty()) {
      upper_ = Buffer<float>(round_up(points_.size(), float_lanes), memory_);
      lower_ = Buffer<float>(upper_.size(), memory_);
    }
  }

  void move_centers(MatrixView<const double> centers, std::span<const double> drifts) override {
    round_centers(centers);
    drifts_.assign(std::max(drifts.size(), float_lanes), 0);
    std::ranges::transform(drifts, drifts_.begin(), [&](double d) { return frame_.at_least(d); });
    const auto fastest = std::ranges::max_element(drifts_);
    fastest_center_ = static_cast<std::int32_t>(fastest - drifts_.begin());
    const float largest = std::exchange(*fastest, 0);
    second_drift_ = std::ranges::max(drifts_);
    *fastest = largest;
  }

  void assign(const Block& block, std::span<std::int32_t> labels) override {
    std::vector<std::int32_t> open(labels.size() + float_lanes);
    const std::size_t count =
        drifts_.empty() ? list_all(block, open.data()) : list_unproven(block, labels, open.data());
    if (!order_.empty()) sort_spatially(block, open, count);
    BoxFilter filter(by_column_);
    Matrix<float> tile(points_.columns(), tile_points);
    for (std::size_t first = 0; first < count; first += tile_points) {
      const auto items = std::span(open).subspan(first, std::min(tile_points, count - first));
      fill_tile(block, items, tile);
      const std::size_t next = first + items.size();
      prefetch_points(block, std::span(open).subspan(next, std::min(tile_points, count - next)));
      assign_tile(block, items, tile, order_.empty() ? Candidates{all_centers_} : filter(tile),
                  labels);
    }
  }

  void shortlist(const Block& block, std::span<const double> squared_limits,
                 std::span<std::uint16_t> masks) const override {
    const Floats tag;
    std::vector<std::int32_t> all(block.items.size());
    const std::size_t count = list_all(block, all.data());
    Matrix<float> tile(points_.columns(), tile_points);
    std::array<float, tile_points> limits{};
    std::array<std::int32_t, tile_points> found{};
    for (std::size_t first = 0; first < count; first += tile_points) {
      const auto items = std::span(all).subspan(first, std::min(tile_points, count - first));
      fill_tile(block, items, tile);
      for (std::size_t item = 0; item < items.size(); ++item) {
        limits[item] = frame_.at_least(frame_.scale * squared_limits[first + item]);
      }
      const PerVector slack = slack_of(tile);
      PerVector reach;
      std::array<hn::Vec<Ints>, tile_vectors> bits;
      for (std::size_t part = 0; part < tile_vectors; ++part) {
        const auto limit = hn::Sqrt(hn::LoadU(tag, &limits[part * float_lanes]));
        const auto far =
            hn::Mul(hn::Add(limit, slack[part]), hn::Set(tag, 1 + 2 * relative_error_));
        reach[part] = hn::Mul(far, far);
        bits[part] = hn::Zero(Ints{});
      }
      for (std::size_t center = 0; center < rounded_.rows(); ++center) {
        const PerVector squares = squares_to(tile, center);
        for (std::size_t part = 0; part < tile_vectors; ++part) {
          const auto near = hn::RebindMask(Ints{}, hn::Le(squares[part], reach[part]));
          bits[part] = hn::Or(bits[part], hn::IfThenElseZero(near, hn::Set(Ints{}, 1 << center)));
        }
      }
      for (std::size_t part = 0; part < tile_vectors; ++part) {
        hn::StoreU(bits[part], Ints{}, &found[part * float_lanes]);
      }
      std::copy_n(found.begin(), items.size(), &masks[first]);
    }
  }

 private:
  void round_centers(MatrixView<const double> centers) {
    centers_ = centers;
    rounded_ = Matrix<float>(centers.rows(), centers.columns());
    for (std::size_t center = 0; center < centers.rows(); ++center) {
      for (std::size_t column = 0; column < centers.columns(); ++column) {
        rounded_.row(center)[column] = static_cast<float>(
            (centers.row(center)[column] - frame_.origin[column]) * frame_.scale);
      }
    }
    all_centers_.resize(centers.rows());
    std::iota(all_centers_.begin(), all_centers_.end(), 0);
    if (order_.empty()) return;
    by_column_ = Matrix<float>(centers.columns(), round_up(centers.rows(), float_lanes));
    std::ranges::fill(by_column_.values(), infinity);
    for (std::size_t center = 0; center < centers.rows(); ++center) {
      for (std::size_t column = 0; column < centers.columns(); ++column) {
        by_column_.row(column)[center] = rounded_.row(center)[column];
      }
    }
  }

  /// Puts the first `count` of `items` in the block's spatial order.
  void sort_spatially(const Block& block, std::span<std::int32_t> items, std::size_t count) const {
    std::vector<std::uint8_t> is_listed(block.items.size());
    for (const std::int32_t item : items.first(count))
      is_listed[static_cast<std::size_t>(item)] = 1;
    std::size_t place = 0;
    for (const std::uint16_t item : std::span(&order_[block.items.begin], block.items.size())) {
      items[place] = item;
      place += is_listed[item];
    }
  }

  static std::size_t list_all(const Block& block, std::int32_t* items) {
    for (std::size_t item = 0; item < block.items.size(); ++item) {
      items[item] = static_cast<std::int32_t>(item);
    }
    return block.items.size();
  }

  /// Loosens the bounds by the centers' drifts, and lists the points whose label they don't prove.
  std::size_t list_unproven(const Block& block, std::span<const std::int32_t> labels,
                            std::int32_t* items) {
    const Floats tag;
    const auto fastest = hn::Set(Ints{}, fastest_center_);
    const auto largest_drift = hn::Set(tag, drifts_[static_cast<std::size_t>(fastest_center_)]);
    const auto second_drift = hn::Set(tag, second_drift_);
    const auto first_drifts = hn::LoadU(tag, drifts_.data());
    const bool drifts_fit_a_vector = drifts_.size() == float_lanes;
    float* uppers = &upper_[block.items.begin];
    float* lowers = &lower_[block.items.begin];
    std::size_t count = 0;
    for (std::size_t item = 0; item < labels.size(); item += float_lanes) {
      const auto label = load_some(Ints{}, labels.subspan(item));
      const auto own = drifts_fit_a_vector
                           ? hn::TableLookupLanes(first_drifts, hn::IndicesFromVec(tag, label))
                           : hn::GatherIndex(tag, drifts_.data(), label);
      const auto other =
          hn::IfThenElse(hn::RebindMask(tag, hn::Eq(label, fastest)), second_drift, largest_drift);
      const auto upper = grown(tag, hn::Load(tag, uppers + item), own);
      const auto lower = shrunk(tag, hn::Load(tag, lowers + item), other);
      hn::Store(upper, tag, uppers + item);
      hn::Store(lower, tag, lowers + item);
      const auto open = hn::And(hn::Ge(upper, lower), hn::FirstN(tag, labels.size() - item));
      count = append_lanes(open, item, items, count);
    }
    return count;
  }

  void prefetch_points(const Block& block, std::span<const std::int32_t> items) const {
    const std::size_t columns = points_.columns();
    // In their own order several share a cache line, and the hardware keeps ahead.
    if (columns < 8 && order_.empty()) return;
    points_.visit([&](const auto& point_at) HWY_ATTR {
      for (const std::int32_t item : items) {
        const auto* values = point_at(block.items.begin + static_cast<std::size_t>(item)).values;
        prefetch(values, columns * sizeof *values);
      }
    });
  }

  /// A row of `tile` is one column of the points. Lanes beyond `items` keep older points.
  void fill_tile(const Block& block, std::span<const std::int32_t> items,
                 Matrix<float>& tile) const {
    const std::size_t columns = tile.rows();
    float* cells = tile.values().data();
    points_.visit([&](const auto& point_at) HWY_ATTR {
      const auto point_in = [&](std::size_t lane) {
        const auto item = static_cast<std::size_t>(items[std::min(lane, items.size() - 1)]);
        return point_at(block.items.begin + item);
      };
      for (std::size_t lane = 0; lane < items.size(); lane += 4) {
        const std::array four{point_in(lane), point_in(lane + 1), point_in(lane + 2),
                              point_in(lane + 3)};
        transpose_to_frame(four, frame_, columns, cells + lane);
      }
    });
  }

  template <class Center>
  HWY_INLINE static PerVector sum_squared_gaps(const Matrix<float>& tile, const Center& center) {
    const Floats tag;
    PerVector sums;
    sums.fill(hn::Zero(tag));
    const float* cells = tile.values().data();
    for (std::size_t column = 0; column < tile.rows(); ++column, cells += tile_points) {
      const auto coordinate = hn::Set(tag, center(column));
      for (std::size_t part = 0; part < tile_vectors; ++part) {
        const auto gap = hn::Sub(coordinate, hn::Load(tag, cells + part * float_lanes));
        sums[part] = hn::MulAdd(gap, gap, sums[part]);
      }
    }
    return sums;
  }

  [[nodiscard]] HWY_INLINE PerVector squares_to(const Matrix<float>& tile,
                                                std::size_t center) const {
    const float* coordinates = rounded_.row(center).data();
    return sum_squared_gaps(tile, [=](std::size_t column) { return coordinates[column]; });
  }

  /// The part of a distance's error that comes from rounding the point and a center near it.
  HWY_INLINE static PerVector slack_of(const Matrix<float>& tile) {
    const Floats tag;
    PerVector slack = sum_squared_gaps(tile, [](std::size_t) { return 0.0F; });
    for (auto& part : slack) {
      part = hn::MulAdd(hn::Sqrt(part), hn::Set(tag, 0x1p-22F), hn::Set(tag, Frame::underflow));
    }
    return slack;
  }

  void assign_tile(const Block& block, std::span<const std::int32_t> items,
                   const Matrix<float>& tile, Candidates candidates,
                   std::span<std::int32_t> labels) {
    const Floats tag;
    PerVector best;
    best.fill(hn::Set(tag, infinity));
    PerVector second;
    second.fill(hn::Set(tag, candidates.others_square));
    std::array<hn::Vec<Ints>, tile_vectors> nearest;
    nearest.fill(hn::Zero(Ints{}));
    for (const std::int32_t center : candidates.centers) {
      const PerVector squares = squares_to(tile, static_cast<std::size_t>(center));
      const auto label = hn::Set(Ints{}, center);
      for (std::size_t part = 0; part < tile_vectors; ++part) {
        const auto wins = hn::RebindMask(Ints{}, hn::Lt(squares[part], best[part]));
        nearest[part] = hn::IfThenElse(wins, label, nearest[part]);
        second[part] = hn::Min(second[part], hn::Max(best[part], squares[part]));
        best[part] = hn::Min(best[part], squares[part]);
      }
    }

    std::array<float, tile_points> uppers;          // NOLINT(*-member-init)
    std::array<float, tile_points> lowers;          // NOLINT(*-member-init)
    std::array<std::int32_t, tile_points> winners;  // NOLINT(*-member-init)
    const PerVector slack = slack_of(tile);
    for (std::size_t part = 0; part < tile_vectors; ++part) {
      const auto more = hn::Set(tag, 1 + relative_error_);
      const auto less = hn::Set(tag, 1 - relative_error_);
      const std::size_t lane = part * float_lanes;
      hn::StoreU(hn::MulAdd(hn::Sqrt(best[part]), more, slack[part]), tag, &uppers[lane]);
      hn::StoreU(hn::MulSub(hn::Sqrt(second[part]), less, slack[part]), tag, &lowers[lane]);
      hn::StoreU(nearest[part], Ints{}, &winners[lane]);
    }
    for (std::size_t lane = 0; lane < items.size(); ++lane) {
      const auto item = static_cast<std::size_t>(items[lane]);
      const std::size_t point = block.items.begin + item;
      const bool proven = uppers[lane] < lowers[lane];
      labels[item] = proven ? winners[lane] : settle(point);
      if (keeps_bounds_) {
        upper_[point] = uppers[lane];
        lower_[point] = proven ? lowers[lane] : 0;
      }
    }
  }

  [[nodiscard]] HWY_NOINLINE std::int32_t settle(std::size_t point) const {
    std::pair best{std::numeric_limits<double>::infinity(), std::size_t{0}};
    for (std::size_t center = 0; center < centers_.rows(); ++center) {
      best = std::min(best, {squared_distance(points_, point, centers_.row(center)), center});
    }
    return static_cast<std::int32_t>(best.second);
  }

  Points points_;
  Frame frame_;
  float relative_error_;
  Memory memory_;
  Buffer<std::uint16_t>
      order_;  // Of each block's points. Empty unless centers are filtered by box.

  MatrixView<const double> centers_;
  Matrix<float> rounded_;
  Matrix<float> by_column_;
  std::vector<std::int32_t> all_centers_;
  std::vector<float> drifts_;  // Empty until the centers move.
  std::int32_t fastest_center_ = 0;
  float second_drift_ = 0;

  bool keeps_bounds_ = false;
  Buffer<float> upper_;  // On the distance to the point's own center.
  Buffer<float> lower_;  // On the distance to any other.
};

std::unique_ptr<Search> make_narrow_search(Context& context, const Points& points,
                                           const Frame& frame, std::size_t centers) {
  const std::size_t columns = points.columns();
  const bool filters = columns <= BoxFilter::most_columns && centers >= 56 * columns;
  return std::make_unique<NarrowSearch>(context, points, frame, filters);
}
}  // namespace whorl::kmeans::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::kmeans {
HWY_EXPORT(make_narrow_search);
std::unique_ptr<Search> make_narrow_search(Context& context, const Points& points,
                                           const Frame& frame, std::size_t centers) {
  return HWY_DYNAMIC_DISPATCH(make_narrow_search)(context, points, frame, centers);
}
}  // namespace whorl::kmeans
#endif
