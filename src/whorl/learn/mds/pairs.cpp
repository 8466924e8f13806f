#include "whorl/learn/mds/pairs.hpp"

#include "whorl/core/random.hpp"
#include "whorl/learn/mds/on_gpu.hpp"
#include "whorl/learn/mds/triangle.hpp"
#include "whorl/precision/exact_sum.hpp"
#include "whorl/runtime/fixed_sums.hpp"
#include "whorl/runtime/shards.hpp"

namespace whorl::mds {
namespace {
constexpr std::size_t side = Tiling::side;

/// What some tiles give to a pass.
struct Part {
  void operator+=(const Part& other) {
    std::ranges::transform(sums, other.sums, sums.begin(), std::plus());
    stress += other.stress;
  }
  void write(ByteWriter& writer) const { writer.write(sums), writer.write(stress); }
  static Part read(ByteReader& reader) {
    return {reader.read<std::vector<std::int64_t>>(), reader.read<ExactSum>()};
  }

  std::vector<std::int64_t> sums;
  ExactSum stress;
};

template <class Real>
class TiledPairs final : public Pairs {
 public:
  TiledPairs(Context& context, const Data& data, const maps::Sample& sample, Model& model)
      : context_(context),
        triangle_(context, data, sample, model),
        least_(least_distance(model)),
        tile_cells_(Tile<Real>::cells * (data.weights ? 2 : 1)) {
    points = sample.size();
    is_double = std::is_same_v<Real, double>;
    longest = triangle_.longest;
    weight_scale = triangle_.weight_scale;
    constexpr std::size_t least_tiles = 2048;
    if (context.pool() != nullptr)
      shards_.emplace(context, "tiles", triangle_.tiling.own.size(), least_tiles,
                      [this](Range run) {
                        return std::make_unique<Measured>(triangle_.measure(context_, run));
                      });
  }

  Sums pass(Job job, Weighting weighting, MatrixView<const double> values, double shift) override {
    Matrix<Real> padded(values.rows(), round_up(points, side));
    double reach = 0;
    for (std::size_t dim = 0; dim < values.rows(); ++dim) {
      std::ranges::copy(values.row(dim), padded.row(dim).begin());
      const auto [low, high] = std::ranges::minmax(values.row(dim));
      reach += high - low;
    }
    const Pass<Real> pass{job,
                          weighting,
                          static_cast<Real>(shift),
                          static_cast<Real>(least_),
                          values.rows(),
                          padded.values().data(),
                          padded.columns()};
    const double heaviest = weighting == Weighting::sammon ? 1 / least_
                            : weighting == Weighting::squares
                                ? triangle_.longest * triangle_.longest
                                : 1;
    const double greatest = job == Job::degrees   ? 1
                            : job == Job::product ? reach
                                                  : reach + triangle_.longest;
    FixedSums sums(context_, values.values().size(),
                   static_cast<double>(points) * heaviest * greatest);
    ExactSum stress;
    context_.cluster().together([&] {
      if (Gpu* gpu = context_.gpu()) return pass_on(*gpu, pass, sums, stress);
      stress = shards_ ? pass_in_pool(*shards_, pass, sums) : pass_on_threads(pass, sums, nullptr);
    });
    context_.stop_if_asked();
    Sums found{{values.rows(), points}};
    sums.total_into(context_.cluster(), found.of_points.values());
    found.stress = context_.cluster().allreduce(stress, Sum{}).value();
    return found;
  }

  std::vector<double> distances_of(std::span<const std::array<std::size_t, 2>> pairs) override {
    const Tiling& tiling = triangle_.tiling;
    std::vector<double> distances(pairs.size(), -1);
    context_.threads().for_each(pairs.size(), [&](std::size_t index, std::size_t thread) {
      const auto [row, column] = std::ranges::minmax(pairs[index]);
      if (tiling.owner_of(row / side, column / side) != context_.cluster().rank()) return;
      distances[index] = triangle_.tile(tiling.index_of(row / side, column / side), thread)
                             .distances[row % side * side + column % side];
    });
    context_.cluster().allreduce_each(std::span(distances), Max{});
    return distances;
  }

  bool shorten(std::vector<Paths>& paths) override {
    const auto lower = [](Paths& own, const Paths other, float step = 0) {
      for (std::size_t at = 0; at < own.size(); ++at) own[at] = std::min(own[at], other[at] + step);
    };
    std::vector found(context_.threads().count(), paths);
    context_.threads().for_each(
        triangle_.tiling.own.size(), [&](std::size_t index, std::size_t thread) {
          const Tile<Real> tile = triangle_.tile(index, thread);
          for (std::size_t row = tile.rows.begin; row < tile.rows.end; ++row) {
            for (std::size_t column = tile.columns.begin; column < tile.columns.end; ++column) {
              const auto distance =
                  static_cast<float>(tile.distances[row % side * side + column % side]);
              if (distance < 0) continue;
              lower(found[thread][row], paths[column], distance);
              lower(found[thread][column], paths[row], distance);
            }
          }
        });
    context_.stop_if_asked();
    for (std::size_t thread = 1; thread < found.size(); ++thread) {
      for (std::size_t point = 0; point < points; ++point)
        lower(found[0][point], found[thread][point]);
    }
    context_.cluster().allreduce_each(std::span(found[0]), lower);
    return std::exchange(paths, found[0]) != found[0];
  }

 private:
  using Measured = typename Triangle<Real>::Measured;

  /// Over a shard's tiles, or else all of this rank's. Returns the stress.
  ExactSum pass_on_threads(const Pass<Real>& pass, FixedSums& sums, const Measured* shard) {
    const Range run = shard != nullptr ? shard->run : Range{0, triangle_.tiling.own.size()};
    std::vector<ExactSum> stresses(context_.threads().count());
    Matrix<Real> parts(stresses.size(), 2 * pass.dims * side);
    context_.threads().for_each(run.size(), [&](std::size_t index, std::size_t thread) {
      if (context_.is_asked_to_stop()) return;
      const Tile<Real> tile = triangle_.tile(run.begin + index, thread, shard);
      const std::span<Real> part = parts.row(thread);
      stresses[thread] += pass_over(pass, tile, part.data());
      for (std::size_t dim = 0; dim < pass.dims; ++dim) {
        sums.add(thread, dim * points + tile.rows.begin,
                 part.subspan(dim * side, tile.rows.size()));
        sums.add(thread, dim * points + tile.columns.begin,
                 part.subspan((pass.dims + dim) * side, tile.columns.size()));
      }
    });
    for (std::size_t thread = 1; thread < stresses.size(); ++thread)
      stresses.front() += stresses[thread];
    return stresses.front();
  }

  ExactSum pass_in_pool(Shards<Measured>& shards, const Pass<Real>& pass, FixedSums& sums) {
    const auto work = [&](const Measured& shard) {
      std::ranges::fill(sums.of(0), 0);
      const ExactSum stress = pass_on_threads(pass, sums, &shard);
      context_.stop_if_asked();
      const std::span joined = sums.join_threads();
      return Part{{joined.begin(), joined.end()}, stress};
    };
    const Part total = shards.sum({.phase = "iterating", .total = 1}, work,
                                  [](Part& sum, const Part& part) { sum += part; });
    std::ranges::copy(total.sums, sums.of(0).begin());
    return total.stress;
  }

  GpuTiles<Real> upload(Gpu& gpu, Range indices) {
    GpuBuffer<Real> cells(gpu, indices.size() * tile_cells_);
    std::vector<Tile<Real>> tiles;
    for (std::size_t index = indices.begin; index < indices.end;
         ++index, context_.memory().relax()) {
      Real* next = cells.data() + tiles.size() * tile_cells_;
      Tile<Real>& tile = tiles.emplace_back(triangle_.tile(index, 0));
      for (const Real** part : {&tile.distances, &tile.weights}) {
        if (*part == nullptr) continue;
        gpu.upload(std::as_bytes(std::span(*part, Tile<Real>::cells)), next);
        *part = std::exchange(next, next + Tile<Real>::cells);
      }
    }
    return {std::move(cells), to_gpu(gpu, tiles)};
  }

  /// Most of the GPU's memory keeps tiles, and the others pass through the rest.
  void pass_on(Gpu& gpu, Pass<Real> pass, FixedSums& sums, ExactSum& stress) {
    const std::size_t count = triangle_.tiling.own.size();
    const std::size_t tile_bytes = (tile_cells_ + 2 * side) * sizeof(Real);
    if (!resident_)
      resident_ = upload(gpu, {0, std::min(count, gpu.free_bytes() / 4 * 3 / tile_bytes)});
    const auto values = to_gpu(gpu, std::span(pass.values, pass.dims * pass.stride));
    pass.values = values.data();
    const auto totals = to_gpu(gpu, sums.of(0));
    const auto pass_some = [&](const GpuBuffer<Tile<Real>>& tiles) {
      for (const Real part : pass_over<Real>(gpu, pass, tiles.first(tiles.size()), totals.data(),
                                             points, sums.scale()))
        stress += part;
    };
    pass_some(resident_->tiles);
    for (Range rest{0, resident_->tiles.size()}; rest.end < count;) {
      gpu.require_room(tile_bytes, "a tile of distances");
      rest = {rest.end, std::min(count, rest.end + gpu.free_bytes() / tile_bytes)};
      pass_some(upload(gpu, rest).tiles);
    }
    gpu.download(totals.data(), std::as_writable_bytes(sums.of(0)));
  }

  Context& context_;
  Triangle<Real> triangle_;
  double least_;
  std::size_t tile_cells_;
  std::optional<GpuTiles<Real>> resident_;
  std::optional<Shards<Measured>> shards_;
};
}  // namespace

std::unique_ptr<Pairs> Pairs::of(Context& context, const Data& data, const maps::Sample& sample,
                                 Model& model) {
  // So few take no time, and may as well have all digits.
  constexpr std::size_t most_in_doubles = 512;
  if (sample.size() <= most_in_doubles)
    return std::make_unique<TiledPairs<double>>(context, data, sample, model);
  std::unique_ptr<Pairs> pairs = std::make_unique<TiledPairs<float>>(context, data, sample, model);
  // Beside an outlier's squared distances, floats would lose all the others.
  std::vector<double> distances = pairs->distances_of(pairs->some(200, 0));
  std::erase_if(distances, [](double distance) { return distance <= 0; });
  std::ranges::sort(distances);
  if (distances.empty() || pairs->longest < 300 * distances[distances.size() / 2]) return pairs;
  pairs.reset();
  return std::make_unique<TiledPairs<double>>(context, data, sample, model);
}

std::vector<std::array<std::size_t, 2>> Pairs::some(std::size_t count, std::uint64_t seed) const {
  std::vector<std::array<std::size_t, 2>> chosen;
  const bool takes_all = points * (points - 1) / 2 <= count;
  for (std::size_t one = 0; takes_all && one < points; ++one) {
    for (std::size_t other = 0; other < one; ++other) chosen.push_back({one, other});
  }
  for (RandomStream random(Random(seed).bits(2, 0)); !takes_all && chosen.size() < count;) {
    const std::size_t one = random.below(points);
    chosen.push_back({one, (one + 1 + random.below(points - 1)) % points});
  }
  return chosen;
}
}  // namespace whorl::mds
