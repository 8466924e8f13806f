#include "whorl/runtime/sharing/layout.hpp"

#include <bit>
#include <numbers>
#include <numeric>

#include "whorl/core/random.hpp"
#include "whorl/runtime/group_rows.hpp"

namespace whorl::detail {
namespace {
std::size_t inverse_modulo(std::size_t value, std::size_t modulus) {
  std::array<std::int64_t, 2> rests{static_cast<std::int64_t>(modulus),
                                    static_cast<std::int64_t>(value)};
  std::array<std::int64_t, 2> factors{0, 1};
  while (rests[1] != 0) {
    factors = {factors[1], factors[0] - rests[0] / rests[1] * factors[1]};
    rests = {rests[1], rests[0] % rests[1]};
  }
  return static_cast<std::size_t>(factors[0] + static_cast<std::int64_t>(modulus)) % modulus;
}

Grid grid_for(Cluster& cluster, std::size_t own_samples) {
  constexpr std::size_t samples_in_a_cell = 1024;
  return Grid::for_work(cluster.allreduce(own_samples, Sum{}), samples_in_a_cell);
}
}  // namespace

ShuffledRows::ShuffledRows(Cluster& cluster, std::size_t rows, std::span<const Sample> samples,
                           std::uint32_t Sample::* row, std::size_t parts)
    : rows_(rows),
      stride_(static_cast<std::size_t>(static_cast<double>(rows) / std::numbers::phi)) {
  while (std::gcd(stride_, rows) != 1) ++stride_;
  inverse_ = inverse_modulo(stride_, rows);
  while (rows >> shift_ > 128 * parts) ++shift_;
  std::vector<std::size_t> work(((rows - 1) >> shift_) + 1);
  for (const Sample& sample : samples) ++work[place_of(sample.*row) >> shift_];
  cluster.allreduce_each(std::span(work), Sum{});
  Cluster alone;
  edges_ = cut_by_work(alone, work, parts);
  for (std::size_t part = 0; part < parts; ++part) {
    parts_.resize(edges_[part + 1], static_cast<std::uint16_t>(part));
    edges_[part + 1] = std::min(rows, edges_[part + 1] << shift_);
  }
}

SharedRows::SharedRows(Context& run, const SharedModel::Options& chosen,
                       std::span<const Sample> samples)
    : context(run),
      options(chosen),
      grid(grid_for(run.cluster(), samples.size())),
      own(grid.blocks_of(run.cluster().rank(), run.cluster().size())),
      local(run.cluster(), chosen.local_rows, samples, &Sample::local_row, grid.blocks()),
      shared(run.cluster(), chosen.shared_rows, samples, &Sample::shared_row, grid.slices()),
      blocks(grid.blocks()),
      slices(grid.slices()),
      replica(rotates() ? 0 : chosen.shared_rows, chosen.width, run.memory()) {
  for (std::size_t index = own.begin; index < own.end; ++index)
    blocks[index] = {local.places_of(index).size(), chosen.width, run.memory()};
  for (std::size_t index = 2 * own.begin; rotates() && index < 2 * own.end; ++index)
    slices[index] = {shared.places_of(index).size(), chosen.width, run.memory()};
}

MatrixView<float> SharedRows::slice(std::size_t index) {
  const Range places = shared.places_of(index);
  return rotates() ? slices[index].view() : replica.view().slice(places.begin, places.size());
}

SparseRows<Sample> SharedRows::arrange(std::span<const Sample> samples) const {
  const std::size_t cells = rotates() ? grid.slices() : 1;
  const auto shuffled = [key = Random(options.seed).bits(0, 0)](const Sample& sample) {
    return std::pair(
        RandomStream(key + (std::uint64_t{sample.local_row} << 32 | sample.shared_row)).bits(),
        std::bit_cast<std::uint32_t>(sample.value));
  };
  return group_rows<Sample>(
      context, {own.begin * cells, own.end * cells}, samples.size(),
      [&](std::size_t index, const auto& emit) {
        Sample sample = samples[index];
        sample.local_row = local.place_of(sample.local_row);
        sample.shared_row = shared.place_of(sample.shared_row);
        const std::size_t in_block = local.part_of(sample.local_row);
        const std::size_t in_slice = rotates() ? shared.part_of(sample.shared_row) : 0;
        sample.local_row -= static_cast<std::uint32_t>(local.places_of(in_block).begin);
        sample.shared_row -= static_cast<std::uint32_t>(shared.places_of(in_slice).begin);
        emit(in_block * cells + in_slice, sample);
      },
      [&](const Sample& one, const Sample& other) { return shuffled(one) < shuffled(other); });
}
}  // namespace whorl::detail
