#include "whorl/core/gpu_buffer.hpp"
#include "whorl/core/simt.cuh"
#include "whorl/learn/pls/gpu_sums.hpp"
#include "whorl/learn/pls/kernels.hpp"

namespace whorl::pls {
namespace on_gpu {
/// The places whose product a cell sums.
struct Places {
  std::uint32_t one = 0;
  std::uint32_t other = 0;
};

struct Chunk {
  const double* values;
  const std::size_t* edges;
  std::size_t rows;
  std::size_t width;
  const Places* places;
  std::size_t cells;
  double* block_sums;
};

/// A thread for each cell of each block.
struct CrossProducts {
  WHORL_DEVICE void operator()(std::size_t index) const {
    const std::size_t block = index / chunk.cells;
    const Places own = chunk.places[index % chunk.cells];
    double sum = 0;
    for (std::size_t row = chunk.edges[block]; row < chunk.edges[block + 1]; ++row) {
      const double* const values = chunk.values + row * chunk.width;
      sum = fma(values[own.one], values[own.other], sum);
    }
    chunk.block_sums[index] = sum;
  }
  Chunk chunk;
};

struct DrawWeights {
  WHORL_DEVICE void operator()(std::size_t index) const {
    const std::size_t sample =
        (first_tile + index / tile_samples / rows) * tile_samples + index % tile_samples;
    weights[index] = draw.weight(sample, draw.stream(sample), numbers[index / tile_samples % rows]);
  }
  Draw draw;
  std::size_t first_tile;
  const std::uint64_t* numbers;
  std::size_t rows;
  std::uint8_t* weights;
};

/// A thread keeps a group of cells of eight samples in registers. Its neighbours read the same row.
struct WeightedCells {
  static constexpr std::size_t samples = 8;
  static constexpr std::size_t parts = tile_samples / samples;

  WHORL_DEVICE void operator()(std::size_t index) const {
    const std::size_t groups = chunk.cells / cell_group;
    const std::size_t first_sample = index % parts * samples;
    const std::size_t first_cell = index / parts % groups * cell_group;
    const std::size_t tile = index / parts / groups % tiles;
    const std::size_t block = index / parts / groups / tiles;
    Places own[cell_group];
    WHORL_UNROLL
    for (std::size_t cell = 0; cell < cell_group; ++cell)
      own[cell] = chunk.places[first_cell + cell];
    double sums[cell_group][samples] = {};
    for (std::size_t row = chunk.edges[block]; row < chunk.edges[block + 1]; ++row) {
      const double* const values = chunk.values + row * chunk.width;
      const std::uint64_t counts = weights[(tile * chunk.rows + row) * parts + index % parts];
      WHORL_UNROLL
      for (std::size_t cell = 0; cell < cell_group; ++cell) {
        const double product = values[own[cell].one] * values[own[cell].other];
        WHORL_UNROLL
        for (std::size_t sample = 0; sample < samples; ++sample) {
          const auto count = static_cast<std::uint8_t>(counts >> 8 * sample);
          sums[cell][sample] = fma(product, static_cast<double>(count), sums[cell][sample]);
        }
      }
    }
    double* const out = chunk.block_sums +
                        ((block * tiles + tile) * chunk.cells + first_cell) * tile_samples +
                        first_sample;
    WHORL_UNROLL
    for (std::size_t at = 0; at < cell_group * samples; ++at) {
      out[at / samples * tile_samples + at % samples] = sums[at / samples][at % samples];
    }
  }
  Chunk chunk;
  std::size_t tiles;
  const std::uint64_t* weights;  // Eight in each.
};

struct AddBlocks {
  WHORL_DEVICE void operator()(std::size_t index) const {
    BinnedSum total = totals[index];
    for (std::size_t block = 0; block < blocks; ++block) total += block_sums[block * count + index];
    totals[index] = total;
  }
  const double* block_sums;
  std::size_t blocks;
  std::size_t count;
  BinnedSum* totals;
};

class CudaSums final : public GpuSums {
 public:
  CudaSums(Gpu& gpu, std::size_t width, std::size_t tiles)
      : gpu_(gpu), width_(width), tiles_(tiles) {
    std::vector<Places> places;
    for (std::uint32_t one = 0; one < width; ++one) {
      for (std::uint32_t other = 0; other <= one; ++other) places.push_back({one, other});
    }
    if (tiles > 0) places.resize(round_up(places.size(), cell_group));
    places_ = to_gpu(gpu, places);
    totals_ =
        GpuBuffer<BinnedSum>(gpu, places.size() * std::max<std::size_t>(tiles * tile_samples, 1));
    gpu.clear(totals_.data(), totals_.size() * sizeof(BinnedSum));
  }

  void add_cross_products(const StagedRows& blocks) override {
    for_chunks(blocks.values, blocks.edges, [&](const Chunk& chunk, Range, std::size_t count) {
      simt::launch_each(gpu_, count * chunk.cells, CrossProducts{chunk});
    });
  }

  void add_drawn(const StagedRows& blocks, const Draw& draw, std::size_t first_tile) override {
    for_chunks(blocks.values, blocks.edges, [&](const Chunk& chunk, Range rows, std::size_t count) {
      const auto numbers = to_gpu(gpu_, std::span(blocks.numbers).subspan(rows.begin, rows.size()));
      const GpuBuffer<std::uint8_t> weights(gpu_, tiles_ * rows.size() * tile_samples);
      simt::launch_each(gpu_, weights.size(),
                        DrawWeights{draw, first_tile, numbers.data(), rows.size(), weights.data()});
      weigh(chunk, count, weights);
    });
  }

  void add_weighted(std::span<const double> values,
                    std::span<const std::uint8_t> weights) override {
    for_chunks(values, {0, values.size() / width_}, [&](const Chunk& chunk, Range, std::size_t) {
      weigh(chunk, 1, to_gpu(gpu_, weights));
    });
  }

  std::vector<BinnedSum> take() override { return to_host(gpu_, totals_); }

 private:
  void weigh(const Chunk& chunk, std::size_t blocks, const GpuBuffer<std::uint8_t>& weights) {
    simt::launch_each(
        gpu_, blocks * totals_.size() / (cell_group * WeightedCells::samples),
        WeightedCells{chunk, tiles_, reinterpret_cast<const std::uint64_t*>(weights.data())});
  }

  /// Calls sum(chunk, its rows, how many blocks it has) for as many blocks at a time as fit.
  template <class Sum>
  void for_chunks(std::span<const double> values, const std::vector<std::size_t>& edges,
                  const Sum& sum) {
    const auto bytes_for = [&](std::size_t first, std::size_t end) {
      const std::size_t row_bytes = 8 * width_ + 8 + tiles_ * tile_samples;
      return (edges[end] - edges[first]) * row_bytes + (end - first) * (8 * totals_.size() + 8) +
             4096;
    };
    for (std::size_t first = 0, end = 1; end < edges.size(); first = end++) {
      gpu_.require_room(bytes_for(first, end), "a block of rows and its sums");
      while (end + 1 < edges.size() && bytes_for(first, end + 1) <= gpu_.free_bytes()) ++end;
      const Range rows{edges[first], edges[end]};
      std::vector<std::size_t> own_edges;
      for (std::size_t at = first; at <= end; ++at) own_edges.push_back(edges[at] - rows.begin);
      const auto sent_edges = to_gpu(gpu_, own_edges);
      const auto sent = to_gpu(gpu_, values.subspan(rows.begin * width_, rows.size() * width_));
      const GpuBuffer<double> block_sums(gpu_, (end - first) * totals_.size());
      sum(Chunk{sent.data(), sent_edges.data(), rows.size(), width_, places_.data(), places_.size(),
                block_sums.data()},
          rows, end - first);
      simt::launch_each(gpu_, totals_.size(),
                        AddBlocks{block_sums.data(), end - first, totals_.size(), totals_.data()});
    }
  }

  Gpu& gpu_;
  std::size_t width_;
  std::size_t tiles_;
  GpuBuffer<Places> places_;
  GpuBuffer<BinnedSum> totals_;
};
}  // namespace on_gpu

std::unique_ptr<GpuSums> make_gpu_sums(Gpu& gpu, std::size_t width, std::size_t tiles) {
  return std::make_unique<on_gpu::CudaSums>(gpu, width, tiles);
}
}  // namespace whorl::pls
