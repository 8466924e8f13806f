#include "whorl/learn/kmeans/profile.hpp"

#include <cmath>
#include <numeric>

#include "whorl/core/random.hpp"
#include "whorl/learn/kmeans/checks.hpp"
#include "whorl/learn/principal_plane.hpp"

namespace whorl::kmeans {
namespace {
constexpr std::size_t most_portraits = 60;
constexpr std::size_t most_marks = 5;
constexpr std::size_t most_dots = 4000;

struct Moments {
  std::vector<double> means;
  std::vector<double> deviations;
};

/// Plain sums will do for the few digits that are shown, if they are taken about a near `origin`.
Moments moments_of(Context& context, const Points& points, std::span<const double> origin) {
  const std::size_t columns = points.columns();
  std::vector parts(context.threads().count(), std::vector<double>(2 * columns + 1));
  context.threads().for_ranges(
      points.size(), points.matrix.rows_per_task(), [&](Range range, std::size_t thread) {
        std::vector<double> sums = parts[thread];
        points.visit([&](const auto& point_at) {
          for (std::size_t index = range.begin; index < range.end; ++index) {
            const auto point = point_at(index);
            const double weight = points.weight(index);
            for (std::size_t column = 0; column < columns; ++column) {
              const double gap = point[column] - origin[column];
              sums[column] += weight * gap;
              sums[columns + column] += weight * gap * gap;
            }
            sums.back() += weight;
          }
        });
        parts[thread] = std::move(sums);
      });
  std::vector<double> sums(2 * columns + 1);
  for (const auto& part : parts) std::ranges::transform(sums, part, sums.begin(), std::plus{});
  context.cluster().allreduce_each(std::span(sums),
                                   [](double& into, double from) { into += from; });
  Moments moments;
  for (std::size_t column = 0; column < columns; ++column) {
    const double gap = sums[column] / sums.back();
    moments.means.push_back(origin[column] + gap);
    moments.deviations.push_back(
        std::sqrt(std::max(0.0, sums[columns + column] / sums.back() - gap * gap)));
  }
  return moments;
}

std::vector<Profile::Mark> marks_of(std::span<const double> center, const Moments& moments) {
  std::vector<Profile::Mark> marks;
  for (std::size_t column = 0; column < center.size(); ++column) {
    const double mean = moments.means[column];
    const double deviation = moments.deviations[column];
    if (deviation > 0)
      marks.push_back({column, center[column], mean, (center[column] - mean) / deviation});
  }
  const auto end =
      marks.begin() + std::ssize(std::span(marks).first(std::min(marks.size(), most_marks)));
  std::ranges::partial_sort(marks, end, std::greater{},
                            [](const auto& mark) { return std::abs(mark.deviations); });
  return {marks.begin(), end};
}

/// Calls take(point) for those of this rank's points that are among `count` drawn from all, one
/// from each of as many equal stretches.
void draw_evenly(Context& context, std::size_t points, std::size_t count,
                 const std::function<void(std::size_t)>& take) {
  const auto [first, total] = context.cluster().place(points);
  count = std::min(count, total);
  for (std::size_t draw = 0; draw < count; ++draw) {
    const Range stretch = even_share(total, draw, count);
    const std::size_t row = stretch.begin + Random(0).below(stretch.size(), count, draw);
    if (!Range{first, first + points}.contains(row)) continue;
    take(row - first);
    context.memory().relax();
  }
}

PrincipalPlane plane_of(Context& context, const Points& points) {
  const std::size_t columns = points.columns();
  std::vector<double> values;
  draw_evenly(context, points.size(), std::clamp<std::size_t>((1 << 19) / columns, 8, most_dots),
              [&](std::size_t point) {
                values.resize(values.size() + columns);
                points.copy(point, std::span(values).last(columns));
              });
  if (context.cluster().size() > 1) values = context.cluster().concatenate(values);
  return PrincipalPlane({values.data(), values.size() / columns, columns});
}

std::vector<std::size_t> sizes_of(Context& context, const Result& result, std::size_t clusters) {
  std::vector<std::size_t> sizes(clusters);
  context.memory().for_runs(result.labels.size(), [&](Range run) {
    for (std::size_t point = run.begin; point < run.end; ++point)
      ++sizes[static_cast<std::size_t>(result.labels[point])];
  });
  context.cluster().allreduce_each(std::span(sizes), Sum{});
  return sizes;
}
}  // namespace

Profile profile(Context& context, RealMatrixView rows, std::span<const double> weights,
                Metric metric, const Result& result) {
  Cluster& cluster = context.cluster();
  const auto scales =
      metric == Metric::cosine ? checked_unit_scales(context, rows, "the data") : Buffer<double>();
  const Points points{.matrix = rows, .scales = scales, .weights = weights};
  const auto own_centers = result.share_of_centers(cluster);
  const auto placement = cluster.place(own_centers.rows());
  const Range own{placement.first, placement.first + own_centers.rows()};
  const auto center_of = [&](std::size_t label) {
    const auto center =
        own.contains(label) ? own_centers.row(label - own.begin) : std::span<const double>();
    return cluster.concatenate(std::vector(center.begin(), center.end()));
  };

  Profile profile{.sizes = sizes_of(context, result, placement.total)};
  std::vector<std::size_t> order(placement.total);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](std::size_t label) { return profile.sizes[label]; });
  std::erase_if(order, [&](std::size_t label) { return profile.sizes[label] == 0; });
  order.resize(std::min(order.size(), most_portraits));

  std::optional<PrincipalPlane> plane;
  if (points.columns() > 2) plane = plane_of(context, points);
  if (plane) profile.variance_shares = plane->variance_shares();
  const auto position_of = [&](std::span<const double> point, double distance) {
    return plane ? plane->project(point)
                 : Profile::Position{point[0], point.size() > 1 ? point[1] : distance};
  };
  const Moments moments = moments_of(context, points, center_of(order.front()));
  for (const std::size_t label : order) {
    const auto center = center_of(label);
    profile.largest.push_back(
        {static_cast<std::int32_t>(label), position_of(center, 0), marks_of(center, moments)});
  }
  std::vector<double> coordinates(points.columns());
  draw_evenly(context, points.size(), most_dots, [&](std::size_t point) {
    points.copy(point, coordinates);
    profile.sample.push_back(
        {result.labels[point], position_of(coordinates, result.distances[point])});
  });
  profile.sample = cluster.concatenate(profile.sample);
  return profile;
}
}  // namespace whorl::kmeans
