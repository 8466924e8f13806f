#include "whorl/learn/mds/triangle.hpp"

#include <fmt/format.h>

#include <numeric>

#include "whorl/core/words.hpp"
#include "whorl/learn/maps/panels.hpp"

namespace whorl::mds {
namespace {
template <class Real>
constexpr std::size_t tile_bytes = Tile<Real>::cells * sizeof(Real);

template <class Real>
std::size_t tiles_that_fit(const Memory& memory) {
  return memory.free_bytes() / 4 * 3 / tile_bytes<Real>;
}
}  // namespace

Tiling::Tiling(const Cluster& cluster, std::size_t point_count)
    : points(point_count), ranks_(cluster.size()) {
  for (std::uint32_t column = 0; column < blocks(); ++column) {
    for (std::uint32_t row = 0; row <= column; ++row) {
      if (owner_of(row, column) == cluster.rank()) own.push_back({row, column});
    }
  }
}

template <class Real>
Triangle<Real>::Triangle(Context& context, const Data& data, const maps::Sample& sample,
                         Model& model)
    : tiling(context.cluster(), sample.size()) {
  if (data.are_distances) {
    from_matrix(context, data, sample, model);
  } else {
    from_features(context, data, sample, model);
  }
}

template <class Real>
void Triangle<Real>::from_features(Context& context, const Data& data, const maps::Sample& sample,
                                   Model& model) {
  const Memory& memory = context.memory();
  model.frame = maps::frame_of(context, data.rows, sample);
  features_ = maps::fetch_rows<Real>(context, data.rows, sample, model.frame, {0, sample.size()});
  panels_ = maps::panels_of<Real>(features_.view(), memory);
  model.features = {features_.rows(), features_.columns(), memory};
  std::ranges::copy(features_.values(), model.features.values().begin());
  for (std::size_t point = 0; point < features_.rows(); ++point) {
    const std::span row = features_.row(point);
    longest = std::max(longest,
                       2 * std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0)));
  }

  context.cluster().together([&] { scratch_ = {context.threads().count(), Tile<Real>::cells}; });
  if (context.pool() != nullptr) return;

  const std::size_t tiles = tiling.own.size();
  if (tiles * tile_bytes<Real> >> 30 > 0 && context.cluster().is_root()) {
    context.observer().note(fmt::format(
        "the distances of {} rows take {:.1f} GiB on each rank{}; --sample fits fewer, "
        "and places the rest",
        grouped(sample.size()), static_cast<double>(tiles * tile_bytes<Real>) / 0x1p30,
        tiles_that_fit<Real>(memory) < tiles ? ", so some are measured again in each iteration"
                                             : ""));
  }
  own_ = measure(context, {0, tiles});
}

template <class Real>
auto Triangle<Real>::measure(Context& context, Range run) const -> Measured {
  const std::size_t count =
      features_.rows() == 0 ? 0 : std::min(run.size(), tiles_that_fit<Real>(context.memory()));
  Measured measured{run};
  context.cluster().together(
      [&] { measured.distances = {count, Tile<Real>::cells, context.memory()}; });
  context.for_ranges_or_stop(count, 1, [&](Range one) {
    context.report(
        {"measuring", "tiles", static_cast<double>(one.begin), static_cast<double>(count)});
    measure_tile(run.begin + one.begin, measured.distances.row(one.begin));
  });
  return measured;
}

template <class Real>
void Triangle<Real>::from_matrix(Context& context, const Data& data, const maps::Sample& sample,
                                 Model& model) {
  // The rows that are only placed are checked too.
  if (!sample.is_all() &&
      tile_matrix<Real>(context, data.rows, {context.cluster(), data.rows.rows(), 0, 0}, data.names,
                        "distance")
          .is_one_sided) {
    throw InputError("with a sample, each distance must stand on both sides of the diagonal");
  }
  TiledMatrix<Real> matrix = tile_matrix<Real>(context, data.rows, sample, data.names, "distance");
  own_.distances = std::move(matrix.tiles);
  model.frame.scale = matrix.scale;
  model.columns = Buffer<std::uint32_t>(sample.size());
  for (std::size_t place = 0; place < sample.size(); ++place)
    model.columns[place] = static_cast<std::uint32_t>(sample.row_at(place));
  if (!data.weights) return;
  matrix = tile_matrix<Real>(context, *data.weights, sample, data.names, "weight");
  weights_ = std::move(matrix.tiles);
  weight_scale = matrix.scale;
  context.threads().for_each(weights_.rows(), [&](std::size_t index, std::size_t) {
    for (std::size_t cell = 0; cell < Tile<Real>::cells; ++cell) {
      if (weights_.row(index)[cell] <= 0) own_.distances.row(index)[cell] = -1;
    }
  });
}

template <class Real>
void Triangle<Real>::measure_tile(std::size_t index, std::span<Real> cells) const {
  const Range rows = tiling.block(tiling.own[index][0]);
  const Range columns = tiling.block(tiling.own[index][1]);
  const MatrixView square(cells.data(), Tiling::side, Tiling::side);
  maps::measure(features_.view().slice(rows.begin, rows.size()),
                panels_.view().slice(columns.begin / maps::panel_width,
                                     divide_up(columns.size(), maps::panel_width)),
                square);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::ranges::fill(square.row(row).subspan(columns.size()), -1);
    if (rows == columns) std::ranges::fill(square.row(row).first(row + 1), -1);
  }
}

template <class Real>
Tile<Real> Triangle<Real>::tile(std::size_t index, std::size_t thread, const Measured* measured) {
  const Measured& source = measured != nullptr && features_.rows() > 0 ? *measured : own_;
  const std::size_t place = index - source.run.begin;
  const bool is_held = place < source.distances.rows();
  if (!is_held) measure_tile(index, scratch_.row(thread));
  const std::span<const Real> cells =
      is_held ? source.distances.row(place) : std::as_const(scratch_).row(thread);
  return {cells.data(), weights_.rows() == 0 ? nullptr : weights_.row(index).data(),
          tiling.block(tiling.own[index][0]), tiling.block(tiling.own[index][1])};
}

template class Triangle<float>;
template class Triangle<double>;
}  // namespace whorl::mds
