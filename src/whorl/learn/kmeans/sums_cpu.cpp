#include <algorithm>
#include <cmath>

#include "whorl/learn/kmeans/sums.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/learn/kmeans/sums_cpu.cpp"
#include <hwy/foreach_target.h>

#include "whorl/learn/kmeans/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::kmeans::HWY_NAMESPACE {
/// a × b − c, rounded once on every instruction set.
template <class Tag, class Vector>
HWY_INLINE Vector fused_mul_sub([[maybe_unused]] Tag tag, Vector a, Vector b, Vector c) {
#if HWY_NATIVE_FMA
  return hn::MulSub(a, b, c);
#else
  std::array<double, double_lanes> lanes{};
  for (std::size_t lane = 0; lane < hn::Lanes(tag); ++lane) {
    lanes[lane] =
        std::fma(hn::ExtractLane(a, lane), hn::ExtractLane(b, lane), -hn::ExtractLane(c, lane));
  }
  return hn::LoadU(tag, lanes.data());
#endif
}

/// Calls step(tag, column) with whole vectors, and then with narrower ones.
template <class Step>
HWY_INLINE void for_columns(std::size_t columns, const Step& step) {
  std::size_t column = 0;
  for (; column + double_lanes <= columns; column += double_lanes) step(Doubles{}, column);
  for (; column + 2 <= columns; column += 2) step(hn::FixedTag<double, 2>{}, column);
  if (column < columns) step(hn::CappedTag<double, 1>{}, column);
}

/// Where the limbs of one cluster's sums go.
struct Target {
  const double* splitters;
  std::size_t width;
  std::size_t length;
  double* sums;

  template <class Tag, class Vector>
  HWY_INLINE void add(Tag tag, Vector term, std::size_t column) const {
    for (std::size_t at = column; at < length; at += width) {
      const auto splitter = hn::LoadU(tag, splitters + at);
      const auto limb = hn::Sub(hn::Add(term, splitter), splitter);
      hn::StoreU(hn::Add(hn::LoadU(tag, sums + at), limb), tag, sums + at);
      term = hn::Sub(term, limb);
      // A few tiny values make for many limbs, which most terms have no use for.
      if (at >= 3 * width && hn::AllTrue(tag, hn::Eq(term, hn::Zero(tag)))) return;
    }
  }
};

template <class T>
HWY_INLINE void add_point(Target target, Point<T> point, double weight) {
  const std::size_t columns = target.width - 1;
  const bool product_rounds = std::abs(weight) != 1;
  for_columns(columns, [&](auto tag, std::size_t column) HWY_ATTR {
    const auto value = load(tag, point, column);
    const auto factor = hn::Set(tag, weight);
    const auto product = hn::Mul(value, factor);
    target.add(tag, product, column);
    if (product_rounds) target.add(tag, fused_mul_sub(tag, value, factor, product), column);
  });
  const hn::CappedTag<double, 1> one;
  target.add(one, hn::Set(one, weight), columns);
}

void add_moves(const SumFormat& format, const Points& points, std::span<const Move> moves,
               SumTable& table) {
  const std::size_t length = format.cluster_length();
  // Looking a partition up costs more than adding a short point, so the last few are remembered.
  std::array<std::pair<PartitionId, double*>, 64> recent{};
  const auto target_of = [&](std::int32_t cluster) {
    const auto id = static_cast<PartitionId>(cluster) >> format.partition_shift;
    auto& [recent_id, sums] = recent[id % recent.size()];
    if (sums == nullptr || recent_id != id) {
      recent_id = id;
      sums = table.array(id, length << format.partition_shift).data();
    }
    const std::size_t place = static_cast<std::size_t>(cluster) - (id << format.partition_shift);
    return Target{format.splitters.data(), format.width, length, sums + place * length};
  };
  points.visit([&](const auto& point_at) HWY_ATTR {
    const std::size_t ahead = divide_up(256, format.width);
    for (std::size_t index = 0; index < moves.size(); ++index) {
      const auto* coming = point_at(moves[std::min(index + ahead, moves.size() - 1)].point).values;
      prefetch(coming, points.columns() * sizeof *coming);
      const Move& move = moves[index];
      const auto point = point_at(move.point);
      const double weight = points.weight(move.point);
      if (move.from != no_cluster) add_point(target_of(move.from), point, -weight);
      if (move.to != no_cluster) add_point(target_of(move.to), point, weight);
    }
  });
}

/// A column's limbs added up, as a leading double and the error of that.
template <class Tag>
HWY_INLINE auto join_limbs(Tag tag, std::span<const double> sums, std::size_t width,
                           std::size_t column) {
  auto high = hn::Zero(tag);
  auto low = hn::Zero(tag);
  for (std::size_t at = column; at < sums.size(); at += width) {
    const auto limb = hn::LoadU(tag, &sums[at]);
    const auto sum = hn::Add(high, limb);
    const auto taken = hn::Sub(sum, high);
    low = hn::Add(low, hn::Add(hn::Sub(high, hn::Sub(sum, taken)), hn::Sub(limb, taken)));
    high = sum;
  }
  return std::array{high, low};
}

double divide_by_weight(std::span<const double> sums, std::span<double> mean) {
  const std::size_t width = mean.size() + 1;
  const auto weight = join_limbs(hn::CappedTag<double, 1>{}, sums, width, mean.size());
  const double weight_high = hn::GetLane(weight[0]);
  const double weight_low = hn::GetLane(weight[1]);
  const double inverse = 1 / weight_high;
  for_columns(mean.size(), [&](auto tag, std::size_t column) HWY_ATTR {
    const auto [high, low] = join_limbs(tag, sums, width, column);
    const auto guess = hn::Mul(high, hn::Set(tag, inverse));
    const auto excess = hn::Add(fused_mul_sub(tag, guess, hn::Set(tag, weight_high), high),
                                hn::Sub(hn::Mul(guess, hn::Set(tag, weight_low)), low));
    hn::StoreU(hn::Sub(guess, hn::Mul(excess, hn::Set(tag, inverse))), tag, &mean[column]);
  });
  return weight_high;
}
}  // namespace whorl::kmeans::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::kmeans {
namespace {
std::span<const double> sums_of(const SumFormat& format, const SumTable& table,
                                std::size_t cluster) {
  const auto found = table.partitions().find(cluster >> format.partition_shift);
  if (found == table.partitions().end()) return {};
  const std::size_t place = cluster - (found->first << format.partition_shift);
  return std::span(found->second).subspan(place * format.cluster_length(), format.cluster_length());
}
}  // namespace

HWY_EXPORT(add_moves);
void add_moves(const SumFormat& format, const Points& points, std::span<const Move> moves,
               SumTable& table) {
  HWY_DYNAMIC_DISPATCH(add_moves)(format, points, moves, table);
}

bool has_weight(const SumFormat& format, const SumTable& table, std::size_t cluster) {
  const auto sums = sums_of(format, table, cluster);
  for (std::size_t at = format.width - 1; at < sums.size(); at += format.width) {
    if (sums[at] != 0) return true;
  }
  return false;
}

HWY_EXPORT(divide_by_weight);
double find_mean(const SumFormat& format, const SumTable& table, std::size_t cluster,
                 std::span<double> mean) {
  return HWY_DYNAMIC_DISPATCH(divide_by_weight)(sums_of(format, table, cluster), mean);
}
}  // namespace whorl::kmeans
#endif
