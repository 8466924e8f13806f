// The build side comes in the runs of its JoinTable: one run gives nested loops, and sorted ones a
// merge. It stays on the GPU if it takes an eighth of the budget at most. Otherwise each chunk
// meets one part of it after another.
#include "whorl/sql/device/compiler.hpp"
#include "whorl/sql/device/steps.hpp"
#include "whorl/sql/execute/prober.hpp"

namespace whorl::sql::device {
namespace {
using Side = JoinShape::Side;

Batch rows_at(const JoinTable& table, Range places) {
  return table.rows().take({table.order().data() + places.begin, places.size()});
}

/// Some places of a table, on the GPU.
struct Part {
  Part(const Workshop& workshop, const JoinTable& table, Range its_places,
       const std::vector<std::size_t>& keys)
      : places(its_places),
        rows(GpuBatch::upload(workshop.gpu, rows_at(table, places))),
        columns(rows.table(workshop.gpu)) {
    const auto* run = std::ranges::upper_bound(table.starts(), places.begin);
    Picks edges(places.size() > 0 ? 1 : 0);
    for (; run != table.starts().end() && *run < places.end; ++run)
      edges.push_back(*run - places.begin);
    edges.push_back(places.size());
    starts = to_gpu(workshop.gpu, edges);
    for (const auto& all : table.envelopes())
      envelopes.push_back(
          to_gpu(workshop.gpu, std::span(all.data() + places.begin, places.size())));
    index = workshop.kernels->index(rows.arranged(keys).table(workshop.gpu),
                                    starts.first(edges.size() - 1), workshop.trouble.data());
  }

  /// At its peak, while it is indexed.
  static std::size_t bytes_for(const JoinTable& table, Range places) {
    std::size_t row_bytes = 72 + 8 * table.envelopes().size();
    for (const Vector& column : table.rows().columns) row_bytes += cell_bytes(column.type);
    return places.size() * row_bytes +
           letter_bytes(places.size() == table.rows().rows ? table.rows() : rows_at(table, places));
  }

  Range places;
  GpuBatch rows;
  GpuBuffer<Cells> columns;
  Numbers starts;
  std::vector<Words> envelopes;
  RunIndex index;
};

class Probing final : public Step {
 public:
  Probing(std::shared_ptr<Prober> prober, Program program, std::size_t budget)
      : prober_(std::move(prober)),
        shape_(prober_->shape()),
        table_(prober_->table()),
        program_(std::move(program)),
        room_(budget / 8) {
    const Range all{0, table_.rows().rows};
    divide(all);
    resident_bytes = program_.bytes() + (parts_.size() == 1 ? Part::bytes_for(table_, all) : 0);
    scratch_bytes = 32;
    const double run_length =
        static_cast<double>(all.size()) / std::max(static_cast<double>(table_.runs()), 1.0);
    work = 12 + static_cast<double>(shape_.outputs.size()) +
           (table_.envelopes().empty() ? 3 * run_length : 60);
    bytes_for_each_chunk = parts_.size() == 1 ? 0 : parts_.size() * room_;
  }

  bool upload(const Workshop& workshop) override {
    program_.upload(workshop.gpu);
    if (parts_.size() == 1) resident_.emplace(workshop, table_, parts_[0], shape_.keys.build);
    return fits_ && !workshop.take_trouble();
  }

  void run(const Workshop& workshop, const GpuBatch& batch, const Outlet& outlet) override {
    if (!resident_) return run_in_parts(workshop, batch, outlet);
    const bool keeps_lone = shape_.gives_pairs() && shape_.tracks(Side::probe);
    const Words ends =
        probe(workshop, batch, *resident_, keeps_lone, outlet.most_rows,
              [&](const Numbers& probes, const Numbers& builds) {
                outlet.pass_on(joined(workshop, batch, probes, [&](std::size_t slot) {
                  return workshop.take(resident_->rows.columns[slot], builds, keeps_lone);
                }));
              });
    if (shape_.gives_pairs() || !shape_.tracks(Side::probe)) return;
    const GpuVector flags(workshop.gpu, Kind::boolean, batch.rows, false);
    workshop.kernels->flag_yields(ends, shape_.kind != JoinKind::anti,
                                  reinterpret_cast<Flag*>(flags.values->data()));
    pass_on_probes(workshop, batch, flags, outlet);
  }

 private:
  using Pair = std::pair<std::uint32_t, std::uint32_t>;
  using TakePairs = std::function<void(const Numbers& probes, const Numbers& builds)>;

  void divide(Range places) {
    const bool is_small = Part::bytes_for(table_, places) <= room_;
    if (is_small || places.size() == 1) return fits_ &= is_small, parts_.push_back(places);
    divide({places.begin, places.begin + places.size() / 2});
    divide({places.begin + places.size() / 2, places.end});
  }

  /// Returns where each row's yield ends.
  [[nodiscard]] Words probe(const Workshop& workshop, const GpuBatch& batch, const Part& part,
                            bool keeps_lone, std::size_t most_rows, const TakePairs& take) const {
    Gpu& gpu = workshop.gpu;
    const auto columns = batch.table(gpu);
    const auto keys = batch.arranged(shape_.keys.probe).table(gpu);
    const auto bounds = to_gpu(gpu, bounds_of(batch, part));
    const Probe probe{keys,
                      part.index.hashes,
                      part.index.runs.data(),
                      part.index.directory.data(),
                      part.index.bits,
                      part.starts.data(),
                      bounds,
                      program_.machine(workshop, columns, part.columns.data()),
                      keeps_lone ? Probe::Yield::pairs_or_lone
                      : shape_.gives_pairs() || shape_.tracks(Side::build)
                          ? Probe::Yield::pairs
                          : Probe::Yield::one_at_most};
    Words ends(gpu, batch.rows);
    const GpuBuffer<Flag> has_partner(gpu, shape_.tracks(Side::build) ? part.rows.rows : 0);
    gpu.clear(has_partner.data(), has_partner.size());
    const std::size_t total = workshop.kernels->count_pairs(probe, ends, has_partner.data());
    // Flags can't be taken back, so they must be sure.
    if (has_partner.size() > 0 && to_host(gpu, workshop.trouble)[0] == 0)
      prober_->add_flags(part.places.begin, to_host(gpu, has_partner));
    for (std::size_t first = 0;
         shape_.gives_pairs() && first < total && !prober_->is_asked_to_stop();
         first += most_rows) {
      const Numbers probes(gpu, std::min(most_rows, total - first));
      const Numbers builds(gpu, probes.size());
      workshop.kernels->write_pairs(probe, ends, first, probes, builds);
      take(probes, builds);
    }
    return ends;
  }

  void run_in_parts(const Workshop& workshop, const GpuBatch& batch, const Outlet& outlet) const {
    std::vector<Pair> pairs;
    std::vector<Flag> has_partner(batch.rows);
    for (const Range places : parts_) {
      const auto take = [&](const Numbers& probes, const Numbers& builds) {
        std::ranges::transform(to_host(workshop.gpu, probes), to_host(workshop.gpu, builds),
                               std::back_inserter(pairs),
                               [&](std::uint32_t row, std::uint32_t place) {
                                 return Pair(row, places.begin + place);
                               });
      };
      const auto ends = to_host(
          workshop.gpu, probe(workshop, batch, Part(workshop, table_, places, shape_.keys.build),
                              false, outlet.most_rows, take));
      for (std::size_t row = 0; row < batch.rows; ++row)
        has_partner[row] |= ends[row] > (row == 0 ? 0 : ends[row - 1]) ? 1 : 0;
    }
    if (!shape_.gives_pairs()) {
      const Vector flags(Kind::boolean, batch.rows);
      std::ranges::transform(has_partner, flags.cells<Flag>(), [&](Flag flag) {
        return shape_.kind == JoinKind::anti ? 1 - flag : flag;
      });
      return shape_.tracks(Side::probe)
                 ? pass_on_probes(workshop, batch, GpuVector(workshop.gpu, flags), outlet)
                 : void();
    }
    for (std::uint32_t row = 0; shape_.tracks(Side::probe) && row < batch.rows; ++row) {
      if (has_partner[row] == 0) pairs.emplace_back(row, no_row);
    }
    std::ranges::sort(pairs);
    pass_on_pairs(workshop, batch, pairs, outlet);
  }

  /// The host gathers the build's columns for them.
  void pass_on_pairs(const Workshop& workshop, const GpuBatch& batch, std::span<const Pair> pairs,
                     const Outlet& outlet) const {
    while (!pairs.empty()) {
      Picks probes;
      Picks rows;
      for (std::size_t letters = 0;
           probes.size() < std::min(pairs.size(), outlet.most_rows) && letters < room_ / 4;) {
        const auto [row, place] = pairs[probes.size()];
        probes.push_back(row);
        rows.push_back(place == no_row ? no_row : table_.row_at(place));
        if (place != no_row) letters += letter_bytes(table_.rows(), rows.back());
      }
      outlet.pass_on(joined(workshop, batch, to_gpu(workshop.gpu, probes), [&](std::size_t slot) {
        return GpuVector(workshop.gpu, take_or_null(table_.rows().columns[slot], rows));
      }));
      pairs = pairs.subspan(probes.size());
    }
  }

  GpuBatch joined(const Workshop& workshop, const GpuBatch& batch, const Numbers& probes,
                  const std::function<GpuVector(std::size_t)>& of_build) const {
    GpuBatch pairs{probes.size()};
    for (const JoinShape::Origin& origin : shape_.outputs)
      pairs.columns.push_back(origin.side == Side::probe
                                  ? workshop.take(batch.columns[origin.slot], probes)
                                  : of_build(origin.slot));
    return pairs;
  }

  /// The condition tests the others.
  [[nodiscard]] std::vector<Probe::Bound> bounds_of(const GpuBatch& batch, const Part& part) const {
    std::vector<Probe::Bound> bounds;
    for (std::size_t at = 0; at < part.envelopes.size(); ++at) {
      const Cells values = batch.columns[shape_.keys.bounds[at].probe].cells();
      if (values.held == Held::word || values.held == Held::real)
        bounds.push_back({part.envelopes[at].data(), values, shape_.keys.bounds[at].is_lower});
    }
    return bounds;
  }

  /// The flags are a mark, or else say which rows stay.
  void pass_on_probes(const Workshop& workshop, const GpuBatch& batch, const GpuVector& flags,
                      const Outlet& outlet) const {
    GpuBatch result{batch.rows};
    for (const JoinShape::Origin& origin : shape_.outputs)
      result.columns.push_back(origin.side == Side::mark ? flags : batch.columns[origin.slot]);
    if (shape_.kind == JoinKind::mark) return outlet.pass_on(result);
    const Numbers kept(workshop.gpu, batch.rows);
    outlet.pass_on(
        workshop.take(result, kept.first(workshop.kernels->compact(
                                  reinterpret_cast<const Flag*>(flags.values->data()), kept))));
  }

  std::shared_ptr<Prober> prober_;
  const JoinShape& shape_;
  const JoinTable& table_;
  Program program_;
  std::size_t room_;
  std::vector<Range> parts_;
  bool fits_ = true;
  std::optional<Part> resident_;
};
}  // namespace

StepPointer probing(std::shared_ptr<Prober> prober, const Expr& condition,
                    std::size_t probe_columns, std::size_t budget) {
  auto program = Program::of(condition, probe_columns);
  return program ? std::make_unique<Probing>(std::move(prober), std::move(*program), budget)
                 : nullptr;
}
}  // namespace whorl::sql::device
