#pragma once
#include <mutex>
#include <optional>

#include "whorl/runtime/context.hpp"
#include "whorl/sql/device/placement.hpp"
#include "whorl/sql/device/steps.hpp"
#include "whorl/sql/execute/flow.hpp"

namespace whorl::sql {
struct GpuOptions {
  bool takes_all = false;              ///< Every step that can runs there, whatever it costs.
  std::optional<device::Rates> rates;  ///< Otherwise they are measured, when first needed.
};

/// The GPU within one run of a query. Threads take turns at it.
class Coprocessor {
 public:
  /// How many rows a node's steps took in, on each device.
  struct Rows {
    std::size_t on_cpu = 0;
    std::size_t on_gpu = 0;
  };

  Coprocessor(const Context& context, GpuOptions options, bool times_copies);

  /// Gives the flow's next stage, which `step` is the twin of. The flow has its new columns
  /// already.
  void add(Flow& flow, Flow::Stage stage, device::StepPointer step, const Columns& inputs);
  /// Whether a step is worth its own trip there.
  [[nodiscard]] bool repays(const device::Cost& step);
  /// The share of a sort's bins that the GPU should take.
  [[nodiscard]] double share_of_sorting(double rows, double bins);
  /// Returns false, with nothing done, if they don't fit.
  bool sort_pairs(std::span<std::uint64_t> words, std::span<std::uint32_t> rows);

  [[nodiscard]] std::size_t budget_bytes() const { return workshop_.gpu.budget_bytes(); }
  void count(const Node* of_node, std::size_t rows, bool is_on_gpu);
  [[nodiscard]] Rows rows_of(const Node& of_node) { return rows_[&of_node]; }
  [[nodiscard]] double copying_seconds() const { return copying_seconds_; }

 private:
  friend class Segment;

  [[nodiscard]] std::unique_lock<std::mutex> take_turn();
  [[nodiscard]] device::Placement place(std::span<const device::Cost> steps);
  [[nodiscard]] device::Rates calibrate();
  void sort_there(std::span<std::uint64_t> words, std::span<std::uint32_t> rows);
  void copying(const std::function<void()>& copy);

  const Context& context_;
  GpuOptions options_;
  bool times_copies_;
  std::mutex mutex_;
  device::Workshop workshop_;
  std::size_t resident_bytes_ = 0;
  double copying_seconds_ = 0;
  std::mutex rows_mutex_;
  std::map<const Node*, Rows> rows_;
};

/// Whether a morsel is among that share of them.
[[nodiscard]] bool is_in_share(std::size_t morsel, double share);
}  // namespace whorl::sql
