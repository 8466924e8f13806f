#include <cuda/atomic>

#include "whorl/core/simt.cuh"
#include "whorl/learn/mds/on_gpu.hpp"
#include "whorl/learn/mds/settle.hpp"

namespace whorl::mds {
namespace on_gpu {
/// A thread for each row and each column of a tile. Each pair is thus done twice, but no thread
/// waits for another, and the sums are integers, whose order can't matter.
template <class Real>
struct PassOverTiles {
  static constexpr std::size_t side = Tile<Real>::side;

  WHORL_DEVICE void operator()(std::size_t index) const {
    const Tile<Real> tile = tiles[index / (2 * side)];
    const bool is_row = index / side % 2 == 0;
    const std::size_t own = index % side;
    const Range mine = is_row ? tile.rows : tile.columns;
    const Range others = is_row ? tile.columns : tile.rows;
    Real stress = 0;
    if (mine.begin + own < mine.end) {
      Real point[max_dims];
      Real parts[max_dims];
      for (std::size_t dim = 0; dim < pass.dims; ++dim) {
        point[dim] = pass.values[dim * pass.stride + mine.begin + own];
        parts[dim] = 0;
      }
      for (std::size_t other = 0; others.begin + other < others.end; ++other) {
        const std::size_t cell = is_row ? own * side + other : other * side + own;
        stress += add_pair(pass, point, others.begin + other, tile.distances[cell],
                           (tile.weights == nullptr ? tile.distances : tile.weights) + cell, parts);
      }
      for (std::size_t dim = 0; dim < pass.dims; ++dim) {
        cuda::atomic_ref<std::int64_t, cuda::thread_scope_device>(
            sums[dim * points + mine.begin + own])
            .fetch_add(static_cast<std::int64_t>(parts[dim] * scale), cuda::memory_order_relaxed);
      }
    }
    if (!is_row) stresses[index / (2 * side) * side + own] = stress;
  }

  Pass<Real> pass;
  const Tile<Real>* tiles;
  std::int64_t* sums;
  std::size_t points;
  double scale;
  Real* stresses;
};

template <class Real>
struct AddStresses {
  WHORL_DEVICE void operator()(std::size_t tile) const {
    double sum = 0;
    for (std::size_t column = 0; column < Tile<Real>::side; ++column)
      sum += parts[tile * Tile<Real>::side + column];
    sums[tile] = static_cast<Real>(sum);
  }

  const Real* parts;
  Real* sums;
};

/// A thread for each row. Rows and distances stand by column, so that neighbours read neighbours.
struct PlaceRows {
  WHORL_DEVICE void operator()(std::size_t row) const {
    std::size_t nearest = 0;
    float weight = 0;
    for (std::size_t point = 0; point < fitted_count; ++point) {
      float square = 0;
      for (std::size_t column = 0; column < columns; ++column) {
        const float gap = fitted[point * columns + column] - rows[column * row_count + row];
        square += gap * gap;
      }
      const float distance = distances[point * row_count + row] = std::sqrt(square);
      if (distance < distances[nearest * row_count + row]) nearest = point;
      weight += weight_of(pass, distance, &distance);
    }
    twins[row] =
        distances[nearest * row_count + row] == 0 ? static_cast<std::int32_t>(nearest) : -1;
    float place[max_dims];
    for (std::size_t dim = 0; dim < pass.dims; ++dim)
      place[dim] = pass.values[dim * pass.stride + nearest];
    settle(place, pass.dims, weight, tolerance, ForcesAt{*this, row});
    for (std::size_t dim = 0; dim < pass.dims; ++dim) places[row * pass.dims + dim] = place[dim];
  }

  struct ForcesAt {
    WHORL_PORTABLE float operator()(const float* place, float* forces) const {
      for (std::size_t dim = 0; dim < job.pass.dims; ++dim) forces[dim] = 0;
      double stress = 0;
      for (std::size_t point = 0; point < job.fitted_count; ++point) {
        const float* const distance = job.distances + point * job.row_count + row;
        stress += add_pair(job.pass, place, point, *distance, distance, forces);
      }
      return static_cast<float>(stress);
    }
    const PlaceRows& job;
    std::size_t row;
  };

  Pass<float> pass;
  const float* fitted;
  std::size_t fitted_count;
  std::size_t columns;
  const float* rows;
  std::size_t row_count;
  float tolerance;
  float* distances;
  float* places;
  std::int32_t* twins;
};
}  // namespace on_gpu

template <class Real>
std::vector<Real> pass_over(Gpu& gpu, const Pass<Real>& pass, std::span<const Tile<Real>> tiles,
                            std::int64_t* sums, std::size_t points, double scale) {
  const GpuBuffer<Real> parts(gpu, tiles.size() * Tile<Real>::side);
  const GpuBuffer<Real> stresses(gpu, tiles.size());
  simt::launch_each(
      gpu, 2 * parts.size(),
      on_gpu::PassOverTiles<Real>{pass, tiles.data(), sums, points, scale, parts.data()});
  simt::launch_each(gpu, tiles.size(), on_gpu::AddStresses<Real>{parts.data(), stresses.data()});
  return to_host(gpu, stresses);
}

template std::vector<float> pass_over(Gpu&, const Pass<float>&, std::span<const Tile<float>>,
                                      std::int64_t*, std::size_t, double);
template std::vector<double> pass_over(Gpu&, const Pass<double>&, std::span<const Tile<double>>,
                                       std::int64_t*, std::size_t, double);

void place_rows(Gpu& gpu, Pass<float> pass, MatrixView<const float> fitted, float tolerance,
                MatrixView<const float> rows, MatrixView<float> places,
                std::span<std::int32_t> twins) {
  const auto values = to_gpu(gpu, std::span(pass.values, pass.dims * pass.stride));
  const auto features = to_gpu(gpu, fitted.values());
  pass.values = values.data();
  const std::size_t row_bytes = sizeof(float) * (fitted.rows() + rows.columns() + pass.dims + 1);
  gpu.require_room(2 * row_bytes, "one row's distances");
  const std::size_t step = gpu.free_bytes() / row_bytes / 2;
  for (std::size_t first = 0; first < rows.rows(); first += step) {
    const std::size_t count = std::min(step, rows.rows() - first);
    Matrix<float> by_column(rows.columns(), count);
    for (std::size_t row = 0; row < count; ++row) {
      for (std::size_t column = 0; column < rows.columns(); ++column)
        by_column.row(column)[row] = rows.row(first + row)[column];
    }
    const auto own_rows = to_gpu(gpu, by_column.values());
    const GpuBuffer<float> distances(gpu, count * fitted.rows());
    const GpuBuffer<float> own_places(gpu, count * pass.dims);
    const GpuBuffer<std::int32_t> own_twins(gpu, count);
    simt::launch_each(
        gpu, count,
        on_gpu::PlaceRows{pass, features.data(), fitted.rows(), rows.columns(), own_rows.data(),
                          count, tolerance, distances.data(), own_places.data(), own_twins.data()});
    gpu.download(own_places.data(), std::as_writable_bytes(places.slice(first, count).values()));
    gpu.download(own_twins.data(), std::as_writable_bytes(twins.subspan(first, count)));
  }
}
}  // namespace whorl::mds
