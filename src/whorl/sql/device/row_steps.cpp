#include "whorl/sql/device/compiler.hpp"
#include "whorl/sql/device/steps.hpp"
#include "whorl/sql/execute/order.hpp"

namespace whorl::sql::device {
namespace {
void pass_on_flagged(const Workshop& workshop, const GpuBatch& batch, const GpuBuffer<Flag>& flags,
                     const Step::Outlet& outlet) {
  const Numbers kept(workshop.gpu, batch.rows);
  outlet.pass_on(workshop.take(batch, kept.first(workshop.kernels->compact(flags.data(), kept))));
}

class Projection final : public Step {
 public:
  bool add(const Expr& value) {
    values_.push_back(value);
    if (value->is_column()) return true;
    auto program = Program::of(value);
    if (!program) return false;
    work +=
        static_cast<double>(value->size * (value->type.is_extended() ? value->type.width() : 1));
    resident_bytes += program->bytes();
    programs_.push_back(std::move(*program));
    return true;
  }

  bool upload(const Workshop& workshop) override {
    for (Program& program : programs_) program.upload(workshop.gpu);
    return true;
  }

  void run(const Workshop& workshop, const GpuBatch& batch, const Outlet& outlet) override {
    const auto table = programs_.empty() ? GpuBuffer<Cells>() : batch.table(workshop.gpu);
    GpuBatch result{batch.rows};
    for (auto program = programs_.begin(); const Expr& value : values_) {
      if (value->is_column()) {
        result.columns.push_back(batch.columns[value->column]);
        continue;
      }
      const GpuVector& made =
          result.columns.emplace_back(workshop.gpu, value->type, batch.rows, true);
      workshop.kernels->project((program++)->machine(workshop, table), batch.rows,
                                held_as(made.type), made.values->data(), made.nulls->data());
    }
    outlet.pass_on(result);
  }

 private:
  Exprs values_;
  std::vector<Program> programs_;
};

class Selection final : public Step {
 public:
  Selection(Program program, std::vector<std::size_t> slots)
      : program_(std::move(program)), slots_(std::move(slots)) {
    resident_bytes = program_.bytes();
    scratch_bytes = 8;
  }

  bool upload(const Workshop& workshop) override { return program_.upload(workshop.gpu), true; }

  void run(const Workshop& workshop, const GpuBatch& batch, const Outlet& outlet) override {
    const auto table = batch.table(workshop.gpu);
    const GpuBuffer<Flag> flags(workshop.gpu, batch.rows);
    workshop.kernels->project(program_.machine(workshop, table), batch.rows, Held::flag,
                              flags.data(), nullptr);
    pass_on_flagged(workshop, batch.arranged(slots_), flags, outlet);
  }

 private:
  Program program_;
  std::vector<std::size_t> slots_;
};

class Shortlist final : public Step {
 public:
  Shortlist(OrderKey key, std::size_t wanted) : key_(key), wanted_(wanted) {
    work = 3;
    scratch_bytes = 24;
  }

  bool upload(const Workshop& /*workshop*/) override { return true; }

  void run(const Workshop& workshop, const GpuBatch& batch, const Outlet& outlet) override {
    if (batch.rows <= wanted_) return outlet.pass_on(batch);
    const GpuBuffer<Flag> flags(workshop.gpu, batch.rows);
    workshop.kernels->flag_first(batch.columns[key_.slot].cells(), key_.descends,
                                 key_.has_nulls_first, wanted_, flags);
    pass_on_flagged(workshop, batch, flags, outlet);
  }

 private:
  OrderKey key_;
  std::size_t wanted_;
};
}  // namespace

StepPointer shortlist(const Columns& layout, const OrderKey& key, std::size_t wanted) {
  if (layout[key.slot].type.kind == Kind::interval) return nullptr;
  return std::make_unique<Shortlist>(key, wanted);
}

StepPointer projection(const Exprs& values) {
  auto step = std::make_unique<Projection>();
  if (!std::ranges::all_of(values, [&](const Expr& value) { return step->add(value); }))
    return nullptr;
  return step;
}

StepPointer selection(const Exprs& conditions, std::vector<std::size_t> slots) {
  const Expr condition = all_of(conditions);
  auto program = Program::of(condition);
  if (!program) return nullptr;
  const std::size_t work = condition->size + slots.size();
  auto step = std::make_unique<Selection>(std::move(*program), std::move(slots));
  step->work = static_cast<double>(work);
  return step;
}
}  // namespace whorl::sql::device
