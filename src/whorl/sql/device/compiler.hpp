#pragma once
#include <optional>

#include "whorl/sql/device/columns.hpp"
#include "whorl/sql/expression/expression.hpp"

namespace whorl::sql::device {
class Program {
 public:
  /// Nothing if the GPU lacks some part of the expression, which must be located. Its columns from
  /// `probe_columns` on are those of a build side.
  [[nodiscard]] static std::optional<Program> of(const Expr& expression,
                                                 std::size_t probe_columns = SIZE_MAX);

  /// What it takes on the GPU.
  [[nodiscard]] std::size_t bytes() const;
  void upload(Gpu& gpu);
  [[nodiscard]] Machine machine(const Workshop& workshop, const GpuBuffer<Cells>& probe,
                                const Cells* build = nullptr) const;

 private:
  bool add(const Expression& expression, std::size_t depth);
  bool add_branches(const Expression& expression, std::size_t depth);
  bool add_call(const Expression& expression);
  bool add_cast(Type from, Type to);
  std::uint32_t add_constants(Vector values);

  std::size_t probe_columns_ = 0;
  std::vector<Instruction> code_;
  std::vector<Vector> constants_;
  GpuBuffer<Instruction> code_there_;
  GpuBatch constants_there_;
  GpuBuffer<Cells> table_;
};
}  // namespace whorl::sql::device
