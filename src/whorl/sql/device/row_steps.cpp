#include "whorl/sql/device/compiler.hpp"
#include "whorl/sql/device/steps.hpp"

namespace whorl::sql::device {
namespace {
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
    const Numbers kept(workshop.gpu, batch.rows);
    const GpuBuffer<Flag> flags(workshop.gpu, batch.rows);
    workshop.kernels->project(program_.machine(workshop, table), batch.rows, Held::flag,
                              flags.data(), nullptr);
    const std::size_t count = workshop.kernels->compact(flags.data(), kept);
    outlet.pass_on(workshop.take(batch.arranged(slots_), kept.first(count)));
  }

 private:
  Program program_;
  std::vector<std::size_t> slots_;
};
}  // namespace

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
