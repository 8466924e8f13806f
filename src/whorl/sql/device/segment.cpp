#include "whorl/sql/device/segment.hpp"

#include "whorl/sql/execute/store.hpp"
#include "whorl/sql/plan/plan.hpp"

namespace whorl::sql {
namespace {
constexpr std::size_t most_chunk_rows = std::size_t{1} << 20;
}  // namespace

// Of the budget, three eighths are for what stays, a quarter for a chunk's cells, an eighth for its
// letters, and the rest for joins whose build sides don't stay.
void Segment::start(Coprocessor& coprocessor, Flow& flow) {
  const auto segment = std::make_shared<Segment>(coprocessor);
  for (Source& source : flow.sources) {
    segment->morsels_ += source.owners.size();
    source.run = [segment, inner = std::move(source.run)](std::size_t morsel, const Emit& emit) {
      segment->run(morsel, [&](const Emit& take) { inner(morsel, take); }, emit);
    };
  }
  flow.segment = segment;
}

Segment::~Segment() {
  const auto turn = coprocessor_.take_turn();
  twins_.clear();
  coprocessor_.resident_bytes_ -= resident_bytes_;
}

std::size_t Segment::row_bytes(Range steps) const {
  std::size_t bytes = device::row_bytes(twins_[steps.begin].inputs) + 1;
  for (std::size_t at = steps.begin; at < steps.end; ++at)
    bytes += device::row_bytes(twins_[at].outputs) + twins_[at].step->scratch_bytes;
  return bytes;
}

void Segment::place() {
  const auto turn = coprocessor_.take_turn();
  const std::size_t budget = coprocessor_.workshop_.gpu.budget_bytes();
  const auto rows_in_a_chunk = [&](Range steps) {
    return std::clamp<std::size_t>((budget / 4 - spare_bytes / 2) / row_bytes(steps), 1,
                                   most_chunk_rows);
  };
  std::vector<device::Cost> costs;
  for (std::size_t room = budget / 8 * 3 - coprocessor_.resident_bytes_;
       const Twins& one : twins_) {
    if (one.step->resident_bytes > room) break;
    room -= one.step->resident_bytes;
    const double rows_out =
        &one == &twins_.back()
            ? (one.node != nullptr ? std::min(one.node->rows, 16 * one.rows) : one.rows)
            : (&one + 1)->rows;
    const double chunks =
        std::max(static_cast<double>(morsels_),
                 one.rows / static_cast<double>(rows_in_a_chunk({0, twins_.size()})));
    costs.push_back({one.step->work * one.rows,
                     one.rows * static_cast<double>(device::row_bytes(one.inputs)),
                     rows_out * static_cast<double>(device::row_bytes(one.outputs)),
                     static_cast<double>(one.step->resident_bytes), chunks,
                     static_cast<double>(one.step->bytes_for_each_chunk)});
  }
  placement_ = coprocessor_.place(costs);
  for (std::size_t at = placement_.steps.begin; at < placement_.steps.end; ++at) {
    device::Step& step = *twins_[at].step;
    resident_bytes_ += step.resident_bytes;
    coprocessor_.resident_bytes_ += step.resident_bytes;
    coprocessor_.copying([&] {
      if (!step.upload(coprocessor_.workshop_)) placement_.share = 0;
    });
  }
  if (placement_.share > 0) chunk_rows_ = rows_in_a_chunk(placement_.steps);
}

void Segment::run(std::size_t morsel, const std::function<void(const Emit&)>& pull,
                  const Emit& emit) {
  std::call_once(is_placed_, [this] { place(); });
  if (!is_in_share(morsel, placement_.share))
    return pull([&](const Batch& batch) { return on_cpu({0, twins_.size()}, batch, emit); });
  const Emit after = [&](const Batch& batch) {
    return on_cpu({placement_.steps.end, twins_.size()}, batch, emit);
  };
  bool wants_more = true;
  Slabs chunks(chunk_rows_, coprocessor_.workshop_.gpu.budget_bytes() / 16,
               [&](const Batch& chunk) { wants_more = wants_more && on_gpu(chunk, after); });
  pull([&](const Batch& batch) {
    return on_cpu({0, placement_.steps.begin}, batch,
                  [&](const Batch& rows) { return chunks.add(rows), wants_more; });
  });
  chunks.flush();
}

bool Segment::on_cpu(Range steps, const Batch& batch, const Emit& emit) {
  if (steps.size() == 0) return emit(batch);
  const Twins& first = twins_[steps.begin];
  if (first.step->work > 0) coprocessor_.count(first.node, batch.rows, false);
  return first.stage(batch, [&](const Batch& rows) {
    for (auto* counter : first.counters) *counter += rows.rows;
    return on_cpu({steps.begin + 1, steps.end}, rows, emit);
  });
}

// The results wait on the host, so that the GPU is free while later stages work on them.
bool Segment::on_gpu(const Batch& chunk, const Emit& emit) {
  const device::Workshop& workshop = coprocessor_.workshop_;
  const Range steps = placement_.steps;
  std::optional<Store> results;
  std::vector<std::size_t> counts(twins_.size() + 1);
  const auto land = [&](const Batch& batch) {
    Columns layout;
    for (const Vector& column : batch.columns) layout.push_back({0, column.type});
    (results ? *results : results.emplace(layout, coprocessor_.context_.memory())).add(0, 0, batch);
  };
  const std::function<void(std::size_t, const device::GpuBatch&)> pass =
      [&](std::size_t at, const device::GpuBatch& batch) {
        if (batch.rows == 0) return;
        counts[at] += batch.rows;
        if (at == steps.end)
          return coprocessor_.copying([&] { land(batch.download(workshop.gpu)); });
        twins_[at].step->run(workshop, batch,
                             {chunk_rows_, std::bind_front(std::cref(pass), at + 1), land});
      };
  bool is_done = false;
  if (device::letter_bytes(chunk) <= workshop.gpu.budget_bytes() / 8) {
    const auto turn = coprocessor_.take_turn();
    device::GpuBatch sent;
    coprocessor_.copying([&] { sent = device::GpuBatch::upload(workshop.gpu, chunk); });
    pass(steps.begin, sent);
    is_done = !workshop.take_trouble();
  }
  if (!is_done)
    return emit_all(chunk, [&](const Batch& batch) { return on_cpu(steps, batch, emit); });
  for (std::size_t at = steps.begin; at < steps.end; ++at) {
    if (twins_[at].step->work > 0) coprocessor_.count(twins_[at].node, counts[at], true);
    for (auto* counter : twins_[at].counters) *counter += counts[at + 1];
  }
  return !results || results->read(0, [&](const Batch& batch) {
    return emit({batch.rows, batch.columns, twins_[steps.end - 1].step->ends_on_host});
  });
}
}  // namespace whorl::sql
