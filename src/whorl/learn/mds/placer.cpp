#include "whorl/learn/mds/placer.hpp"

#include <fmt/format.h>

#include <numeric>

#include "whorl/learn/maps/panels.hpp"
#include "whorl/learn/mds/on_gpu.hpp"
#include "whorl/learn/mds/pairs.hpp"
#include "whorl/learn/mds/settle.hpp"

namespace whorl::mds {
Placer::Placer(const Context& context, const Model& model)
    : context_(context),
      model_(model),
      fitted_(model.positions.rows()),
      center_(model.positions.columns()),
      values_(center_.size(), round_up(fitted_, maps::panel_width)),
      panels_(maps::panels_of(model.features.view(), context.memory())),
      pass_{Job::forces,
            model.is_sammon ? Weighting::sammon : Weighting::equal,
            0,
            static_cast<float>(least_distance(model)),
            center_.size(),
            values_.values().data(),
            values_.columns()} {
  double square = 0;
  for (std::size_t dim = 0; dim < center_.size(); ++dim) {
    for (std::size_t point = 0; point < fitted_; ++point)
      center_[dim] += model.positions.row(point)[dim] / static_cast<double>(fitted_);
    for (std::size_t point = 0; point < fitted_; ++point) {
      const double value = (model.positions.row(point)[dim] - center_[dim]) / model.frame.scale;
      values_.row(dim)[point] = static_cast<float>(value);
      square += value * value / static_cast<double>(fitted_);
    }
  }
  tolerance_ = static_cast<float>(1e-4 * std::sqrt(square));
}

std::size_t Placer::rows_per_second() const {
  return divide_up(std::size_t{1} << 34, (fitted_ + 256) * (model_.features.columns() + 100));
}

std::size_t Placer::rows_per_round() const {
  return rows_per_second() * (context_.gpu() == nullptr ? context_.threads().count() : 256);
}

void Placer::read_distances(RealMatrixView rows, std::size_t row, std::span<float> distances,
                            std::size_t first_row) const {
  bool has_any = false;
  rows.visit([&](auto all) {
    for (std::size_t point = 0; point < fitted_; ++point) {
      const double value = all.row(row)[model_.columns[point]];
      const double framed = value / model_.frame.scale;
      if (framed < -1e-6 || framed > 1e12)
        throw InputError(fmt::format("row {}, column {}: the distance {} is {}",
                                     first_row + row + 1, model_.columns[point] + 1, value,
                                     value < 0 ? "negative" : "far beyond those fitted"));
      distances[point] = std::isnan(value) ? -1 : static_cast<float>(std::max(0.0, framed));
      has_any |= !std::isnan(value);
    }
  });
  if (!has_any)
    throw InputError(
        fmt::format("row {} has no distance to any that is fitted", first_row + row + 1));
}

void Placer::settle_among(Pass<float> pass, std::span<const float> distances, Nearest nearest,
                          std::span<double> position) const {
  auto weight = static_cast<float>(model_.is_sammon ? 0 : nearest.known);
  for (std::size_t at = 0; model_.is_sammon && at < distances.size(); ++at)
    weight += weight_of<float>(pass, distances[at], &weight);
  std::array<float, max_dims> point{};
  for (std::size_t dim = 0; dim < pass.dims; ++dim) point.at(dim) = values_.row(dim)[nearest.point];
  settle(point.data(), pass.dims, weight, tolerance_, [&](const float* at, float* forces) {
    return forces_on(pass, at, distances.data(), distances.size(), forces);
  });
  for (std::size_t dim = 0; dim < pass.dims; ++dim)
    position[dim] = center_[dim] + point.at(dim) * model_.frame.scale;
}

void Placer::place_one(std::span<float> distances, std::span<double> position) const {
  std::ranges::fill(distances.subspan(fitted_), -1);
  const Nearest nearest = nearest_of(distances);
  if (distances[nearest.point] == 0) {
    std::ranges::copy(model_.positions.row(nearest.point), position.begin());
    return;
  }
  const std::size_t count = model_.neighbours;
  if (count == 0 || count >= nearest.known)
    return settle_among(pass_, distances, nearest, position);

  // As unsigned bits, the negative ones come last.
  const auto bits = [&](std::size_t point) {
    return std::bit_cast<std::uint32_t>(distances[point]);
  };
  // A heap of the best so far, of which few are ever replaced.
  std::vector<std::pair<std::uint32_t, std::size_t>> best(count, {UINT32_MAX, 0});
  for (std::size_t point = 0; point < fitted_; ++point) {
    if (bits(point) >= best.front().first) continue;
    std::ranges::pop_heap(best);
    best.back() = {bits(point), point};
    std::ranges::push_heap(best);
  }
  Pass<float> pass = pass_;
  pass.stride = round_up(count, maps::panel_width);
  std::vector<float> near((1 + pass.dims) * pass.stride, -1);
  pass.values = &near[pass.stride];
  for (std::size_t at = 0; at < count; ++at) {
    near[at] = distances[best[at].second];
    for (std::size_t dim = 0; dim < pass.dims; ++dim)
      near[(1 + dim) * pass.stride + at] = values_.row(dim)[best[at].second];
  }
  settle_among(pass, std::span(near).first(pass.stride), {nearest.point, count}, position);
}

void Placer::place_on(Gpu& gpu, RealMatrixView rows, std::span<const std::size_t> listed,
                      MatrixView<double> positions) const {
  Matrix<float> framed(listed.size(), rows.columns(), context_.memory());
  context_.threads().for_ranges(listed.size(), rows.rows_per_task(), [&](Range range, std::size_t) {
    for (std::size_t at = range.begin; at < range.end; ++at)
      model_.frame.apply(rows, listed[at], framed.row(at));
  });
  Matrix<float> places(listed.size(), pass_.dims);
  std::vector<std::int32_t> twins(listed.size());
  place_rows(gpu, pass_, model_.features.view(), tolerance_, framed.view(), places.view(), twins);
  for (std::size_t at = 0; at < listed.size(); ++at) {
    for (std::size_t dim = 0; dim < pass_.dims; ++dim)
      positions.row(listed[at])[dim] =
          twins[at] >= 0 ? model_.positions.row(twins[at])[dim]
                         : center_[dim] + places.row(at)[dim] * model_.frame.scale;
  }
}

void Placer::place(RealMatrixView rows, std::span<const std::size_t> listed,
                   MatrixView<double> positions, std::size_t first_row) const {
  if (Gpu* gpu = context_.gpu();
      gpu != nullptr && !model_.takes_distances() && model_.neighbours == 0)
    return place_on(*gpu, rows, listed, positions);
  Matrix<float> scratch(context_.threads().count() * maps::rows_at_once, values_.columns());
  context_.threads().for_ranges(
      listed.size(), 8 * maps::rows_at_once, [&](Range range, std::size_t thread) {
        const MatrixView<float> distances =
            scratch.view().slice(thread * maps::rows_at_once, maps::rows_at_once);
        Matrix<float> framed(maps::rows_at_once, model_.features.columns());
        for (std::size_t first = range.begin; first < range.end; first += maps::rows_at_once) {
          const std::span some =
              listed.subspan(first, std::min(maps::rows_at_once, range.end - first));
          for (std::size_t at = 0; at < some.size(); ++at) {
            if (model_.takes_distances()) {
              read_distances(rows, some[at], distances.row(at), first_row);
            } else {
              model_.frame.apply(rows, some[at], framed.row(at));
            }
          }
          if (!model_.takes_distances())
            maps::measure(framed.view().slice(0, some.size()), panels_.view(), distances);
          for (std::size_t at = 0; at < some.size(); ++at)
            place_one(distances.row(at), positions.row(some[at]));
        }
      });
}

Matrix<double> place(const Context& context, const Model& model, RealMatrixView rows) {
  model.check(rows.columns());
  Matrix<double> positions(rows.rows(), model.positions.columns(), context.memory());
  const Placer placer(context, model);
  std::vector<std::size_t> listed;
  for (std::size_t first = 0; first < rows.rows() && !context.is_asked_to_stop();
       first += listed.size()) {
    listed.resize(std::min(placer.rows_per_round(), rows.rows() - first));
    std::iota(listed.begin(), listed.end(), first);
    placer.place(rows, listed, positions.view());
  }
  return positions;
}
}  // namespace whorl::mds
