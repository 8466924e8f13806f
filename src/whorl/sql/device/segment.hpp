#pragma once
#include <atomic>

#include "whorl/sql/device/coprocessor.hpp"

namespace whorl::sql {
/// Neighbouring stages that each have a twin on the GPU. They are placed when the first morsel
/// comes. A chunk that meets trouble there is done again by the CPU, which has the last word on
/// errors.
class Segment {
 public:
  /// For the scratch of primitives, and tables of columns.
  static constexpr std::size_t spare_bytes = 32 << 10;
  static constexpr std::size_t least_budget = 4 * spare_bytes;

  struct Twins {
    const Node* node;
    Flow::Stage stage;
    device::StepPointer step;
    Columns inputs;
    Columns outputs;
    double rows;  ///< That come in, by the planner's estimate.
    std::vector<std::atomic<std::uint64_t>*> counters;
  };

  explicit Segment(Coprocessor& coprocessor) : coprocessor_(coprocessor) {}
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;
  ~Segment();

  /// Makes a new one the flow's last stage.
  static void start(Coprocessor& coprocessor, Flow& flow);
  void add(Twins twins) { twins_.push_back(std::move(twins)); }
  /// Adds those that leave its present last stage to the counter.
  void count_rows(std::atomic<std::uint64_t>& counter) {
    twins_.back().counters.push_back(&counter);
  }

 private:
  void run(std::size_t morsel, const std::function<void(const Emit&)>& pull, const Emit& emit);
  void place();
  [[nodiscard]] std::size_t row_bytes(Range steps) const;
  bool on_cpu(Range steps, const Batch& batch, const Emit& emit);
  bool on_gpu(const Batch& chunk, const Emit& emit);

  Coprocessor& coprocessor_;
  std::vector<Twins> twins_;
  std::size_t morsels_ = 0;
  std::once_flag is_placed_;
  device::Placement placement_;
  std::size_t resident_bytes_ = 0;
  std::size_t chunk_rows_ = 0;
};
}  // namespace whorl::sql
