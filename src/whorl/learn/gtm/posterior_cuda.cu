#include <cmath>
#include <cuda/atomic>

#include "whorl/core/gpu_buffer.hpp"
#include "whorl/core/simt.cuh"
#include "whorl/learn/gtm/posterior.hpp"
#include "whorl/learn/maps/panels.hpp"

namespace whorl::gtm {
namespace on_gpu {
using maps::panel_width;

/// Some rows, with a value for each of their nodes: first a squared distance, then a
/// responsibility.
struct Batch {
  const float* rows;
  std::size_t row_count;
  std::size_t columns;
  std::size_t nodes;
  std::size_t padded_nodes;
  float* values;
};

struct Measure {
  WHORL_DEVICE void operator()(std::size_t index) const {
    const float* const row = batch.rows + index / batch.padded_nodes * batch.columns;
    const std::size_t node = index % batch.padded_nodes;
    const float* const center =
        panels + node / panel_width * panel_width * batch.columns + node % panel_width;
    float square = 0;
    for (std::size_t column = 0; column < batch.columns; ++column) {
      const float gap = center[column * panel_width] - row[column];
      square += gap * gap;
    }
    batch.values[index] = node < batch.nodes ? square : 0;
  }

  Batch batch;
  const float* panels;
};

struct Normalize {
  WHORL_DEVICE void operator()(std::size_t row) const {
    float* const values = batch.values + row * batch.padded_nodes;
    Posterior posterior{values[0]};
    for (std::uint32_t node = 1; node < batch.nodes; ++node) {
      if (values[node] < posterior.least_square) posterior = {values[node], node};
    }
    float sum = 0;
    for (std::size_t node = 0; node < batch.nodes; ++node) {
      const float power = (values[node] - posterior.least_square) * sharpness;
      const float density = power < negligible ? 0 : std::exp(power);
      sum += density;
      posterior.mean_square += density * values[node];
      posterior.mean[0] += density * places[node];
      posterior.mean[1] += density * places[batch.padded_nodes + node];
      values[node] = density;
    }
    for (std::size_t node = 0; node < batch.nodes; ++node) values[node] /= sum;
    posteriors[row] = {posterior.least_square,
                       posterior.mode,
                       std::log(sum),
                       posterior.mean_square / sum,
                       {posterior.mean[0] / sum, posterior.mean[1] / sum}};
  }

  Batch batch;
  const float* places;
  float sharpness;
  Posterior* posteriors;
};

/// A thread for each sum of each block.
struct AddUp {
  WHORL_DEVICE void operator()(std::size_t index) const {
    const std::size_t count = batch.padded_nodes * (batch.columns + 1);
    const std::size_t at = index % count;
    const std::size_t column = at / panel_width % (batch.columns + 1);
    const std::size_t node =
        at / panel_width / (batch.columns + 1) * panel_width + at % panel_width;
    const std::size_t first = index / count * block_rows;
    float sum = 0;
    for (std::size_t row = first; row < first + block_rows && row < batch.row_count; ++row)
      sum += batch.values[row * batch.padded_nodes + node] *
             (column < batch.columns ? batch.rows[row * batch.columns + column] : 1);
    cuda::atomic_ref<std::int64_t, cuda::thread_scope_device>(sums[at]).fetch_add(
        static_cast<std::int64_t>(sum * scale), cuda::memory_order_relaxed);
  }

  Batch batch;
  std::int64_t* sums;
  double scale;
};
}  // namespace on_gpu

void find_posteriors(Gpu& gpu, const Mixture& mixture, MatrixView<const float> rows,
                     std::span<Posterior> posteriors, std::span<std::int64_t> sums, double scale) {
  const auto panels = to_gpu(gpu, mixture.panels.values());
  const auto places = to_gpu(gpu, mixture.places.values());
  const auto totals = to_gpu(gpu, sums);
  const std::size_t block_bytes =
      block_rows * (sizeof(float) * (rows.columns() + mixture.padded_nodes()) + sizeof(Posterior));
  gpu.require_room(block_bytes, "a block of rows");
  const std::size_t step =
      std::clamp<std::size_t>(gpu.free_bytes() / block_bytes / 2, 1, 1024) * block_rows;
  for (std::size_t first = 0; first < rows.rows(); first += step) {
    const std::size_t count = std::min(step, rows.rows() - first);
    const auto own_rows = to_gpu(gpu, rows.slice(first, count).values());
    const GpuBuffer<float> values(gpu, count * mixture.padded_nodes());
    const GpuBuffer<Posterior> found(gpu, count);
    const on_gpu::Batch batch{own_rows.data(),        count,        rows.columns(), mixture.nodes,
                              mixture.padded_nodes(), values.data()};
    simt::launch_each(gpu, values.size(), on_gpu::Measure{batch, panels.data()});
    simt::launch_each(gpu, count,
                      on_gpu::Normalize{batch, places.data(), mixture.sharpness, found.data()});
    simt::launch_each(gpu, divide_up(count, block_rows) * sums.size(),
                      on_gpu::AddUp{batch, totals.data(), scale});
    gpu.download(found.data(), std::as_writable_bytes(posteriors.subspan(first, count)));
  }
  gpu.download(totals.data(), std::as_writable_bytes(sums));
}
}  // namespace whorl::gtm
