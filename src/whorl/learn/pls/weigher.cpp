#include "whorl/learn/pls/weigher.hpp"

#include <map>
#include <mutex>

#include "whorl/learn/pls/gpu_sums.hpp"
#include "whorl/runtime/tally.hpp"

namespace whorl::pls {
namespace {
/// Adds the rows of `block` that count, spread out.
void spread_out(const RowRun& block, const Sieve& sieve, const Survey& survey, StagedRows& staged) {
  const Layout& layout = survey.layout;
  const std::size_t before = staged.values.size();
  staged.values.resize(before + block.values.rows() * layout.width());
  double* next = staged.values.data() + before;
  for (std::size_t index = 0; index < block.values.rows(); ++index) {
    const std::span row = block.values.row(index);
    if (!sieve.is_member(row) || sieve.is_dropped(row)) continue;
    for (std::size_t column = 0; column < layout.columns; ++column)
      next[column] = row[column] - survey.shift[column];
    for (std::size_t at = 0; at < layout.gapped.size(); ++at) {
      const bool is_gap = sieve.is_gap(row[layout.gapped[at]]);
      next[layout.columns + at] = is_gap ? 1 : 0;
      if (is_gap) next[layout.gapped[at]] = 0;
    }
    next += layout.width();
    next[-1] = 1;
    staged.numbers.push_back(block.first + index);
  }
  staged.edges.push_back(staged.numbers.size());
  staged.values.resize(staged.numbers.size() * layout.width());
}

void sum_tile(const Weighing& weighing, std::size_t tile, const WeightedRows& rows,
              std::span<double> sums) {
  if (weighing.factors.empty()) return sum_cells(rows, sums);
  sum_products(rows, weighing.factors, weighing.forms.row(tile - weighing.tiles.begin).data(),
               sums);
}

/// A total, and the sums of a block or two.
std::size_t gpu_bytes_of_sums(const Layout& layout) {
  return Weighing{}.size(layout) * (sizeof(BinnedSum) + 2 * sizeof(double));
}

class HeldRows final : public Weigher {
 public:
  HeldRows(Context& context, RowScan& table, const Sieve& sieve, const Survey& survey)
      : context_(context),
        layout_(survey.layout),
        rows_(survey.rows, layout_.width(), context.memory()) {
    std::map<std::size_t, std::vector<double>> blocks;
    std::mutex mutex;
    const auto keep = [&](const RowRun& block) {
      StagedRows staged;
      spread_out(block, sieve, survey, staged);
      const std::scoped_lock lock(mutex);
      if (!staged.values.empty())
        blocks[block.first].assign(staged.values.begin(), staged.values.end());
    };
    scan_blocks(context, table, keep, [](double) {});
    for (std::size_t rank = 0; rank < context.cluster().size() && context.cluster().size() > 1;
         ++rank) {
      auto theirs = rank == context.cluster().rank() ? blocks : decltype(blocks)();
      context.cluster().broadcast(theirs, rank);
      blocks.merge(theirs);
    }
    std::span room = rows_.values();
    for (auto& [first, values] : blocks) {
      if (values.size() > room.size())
        throw InputError("the table changed while it was being read");
      std::ranges::copy(values, room.begin());
      room = room.subspan(std::exchange(values, {}).size());
    }
  }

  [[nodiscard]] std::size_t good_tiles() const override {
    // Enough work between checkpoints for every thread, but no more than about a second of it.
    const std::size_t each =
        std::clamp<std::size_t>((1 << 30) / (rows_.rows() * layout_.cells()), 1, 16);
    return context_.cluster().size() *
           (context_.gpu() != nullptr ? 128 : each * context_.threads().count());
  }

  [[nodiscard]] std::size_t gpu_bytes_per_tile() const override {
    return gpu_bytes_of_sums(layout_) + rows_.rows() * tile_samples;
  }

  Matrix<double> weigh(const Weighing& weighing) override {
    const Range own = weighing.own;
    const bool on_gpu = context_.gpu() != nullptr && weighing.factors.empty() && own.size() > 0;
    Matrix<double> sums(own.size(), weighing.size(layout_));
    Matrix<std::uint8_t> weights(on_gpu ? own.size() : context_.threads().count(),
                                 rows_.rows() * tile_samples);
    context_.cluster().together([&] {
      context_.threads().for_each(own.size(), [&](std::size_t index, std::size_t thread) {
        const std::span drawn = weights.row(on_gpu ? index : thread);
        weighing.draw.fill_exactly(own.begin + index, drawn);
        if (!on_gpu)
          sum_tile(weighing, own.begin + index, {rows_.view(), drawn.data()}, sums.row(index));
      });
      if (!on_gpu) return;
      const auto gpu = make_gpu_sums(*context_.gpu(), layout_.width(), own.size());
      gpu->add_weighted(rows_.values(), weights.values());
      std::ranges::transform(gpu->take(), sums.values().begin(), &BinnedSum::value);
    });
    return sums;
  }

 private:
  Context& context_;
  const Layout& layout_;
  Matrix<double> rows_;
};

class StreamedRows final : public Weigher {
 public:
  StreamedRows(Context& context, RowScan& table, const Sieve& sieve, const Survey& survey)
      : context_(context), table_(table), sieve_(sieve), survey_(survey) {}

  [[nodiscard]] std::size_t good_tiles() const override {
    return context_.gpu() != nullptr ? 128 : 21;
  }

  [[nodiscard]] std::size_t gpu_bytes_per_tile() const override {
    return gpu_bytes_of_sums(survey_.layout) + scan_block_rows * tile_samples;
  }

  Matrix<double> weigh(const Weighing& weighing) override {
    const Range tiles = weighing.tiles;
    Tally tally(context_, tiles.size(), weighing.size(survey_.layout));
    std::unique_ptr<GpuSums> gpu;
    context_.cluster().together([&] {
      if (context_.gpu() == nullptr || !weighing.factors.empty()) return;
      gpu = make_gpu_sums(*context_.gpu(), survey_.layout.width(), tiles.size());
    });
    std::vector<Desk> desks(context_.threads().count());
    const auto visit = [&](const RowRun& block) {
      Desk& desk = desks[block.thread];
      spread_out(block, sieve_, survey_, desk.staged);
      if (!gpu) sum_block(weighing, desk, block.thread, tally);
    };
    scan_blocks(context_, table_, visit, [&](double done) {
      weighing.report(std::min(done, 1.0));
      for (Desk& desk : desks) {
        if (gpu) gpu->add_drawn(desk.staged, weighing.draw, tiles.begin);
        desk.staged.clear();
      }
    });
    // A stop may have cut the last blocks short.
    context_.stop_if_asked();
    context_.cluster().together([&] {
      if (!gpu) return;
      const std::vector<BinnedSum> sums = gpu->take();
      const MatrixView by_tile(sums.data(), tiles.size(), sums.size() / tiles.size());
      for (std::size_t tile = 0; tile < tiles.size(); ++tile) tally.add(0, tile, by_tile.row(tile));
    });
    return tally.total(context_.cluster(),
                       {weighing.own.begin - tiles.begin, weighing.own.end - tiles.begin});
  }

 private:
  struct alignas(64) Desk {
    StagedRows staged;
    std::vector<std::uint8_t> weights;
    std::vector<double> sums;
  };

  void sum_block(const Weighing& weighing, Desk& desk, std::size_t thread, Tally& tally) const {
    const std::size_t rows = desk.staged.numbers.size();
    desk.weights.resize(rows * tile_samples);
    desk.sums.resize(weighing.size(survey_.layout));
    const MatrixView<const double> values(desk.staged.values.data(), rows, survey_.layout.width());
    for (std::size_t index = 0;
         rows > 0 && index < weighing.tiles.size() && !context_.is_asked_to_stop(); ++index) {
      const std::size_t tile = weighing.tiles.begin + index;
      draw_weights(weighing.draw, tile, desk.staged.numbers, desk.weights.data());
      sum_tile(weighing, tile, {values, desk.weights.data()}, desk.sums);
      tally.add<double>(thread, index, desk.sums);
    }
    desk.staged.clear();
  }

  Context& context_;
  RowScan& table_;
  const Sieve& sieve_;
  const Survey& survey_;
};
}  // namespace

std::unique_ptr<Weigher> make_weigher(Context& context, RowScan& table, const Sieve& sieve,
                                      const Survey& survey) {
  if (survey.rows > Weigher::most_held_rows)
    return std::make_unique<StreamedRows>(context, table, sieve, survey);
  return std::make_unique<HeldRows>(context, table, sieve, survey);
}
}  // namespace whorl::pls
