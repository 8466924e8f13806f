#pragma once
#include <functional>

#include "whorl/sql/expression/expression.hpp"

namespace whorl::sql {
class Coprocessor;
class Segment;
struct Node;
namespace device {
class Step;
}

/// Takes from 1 to batch_rows rows. Returns whether it wants more of their morsel.
using Emit = std::function<bool(const Batch&)>;

/// Morsels of rows. The data alone cuts and orders them, so no result depends on who runs them.
struct Source {
  std::vector<std::size_t> owners;  ///< The rank of each.
  std::function<void(std::size_t morsel, const Emit&)> run;
  std::function<void()> prepare;  ///< If set, all ranks call it once the earlier sources have run.
};

/// A pipeline that is ready to run, once.
struct Flow {
  using Stage = std::function<bool(const Batch&, const Emit&)>;

  /// Passes each batch through the stage, which many threads call at once.
  void then(Stage stage);
  /// The same for a stage that gives these columns, and has a twin on the GPU unless that is null.
  void then(Columns outputs, Stage stage,
            const std::function<std::unique_ptr<device::Step>()>& twin);
  /// With a GPU, lets a step there do a part of the next stage's work, so that less comes back.
  void shorten_on_gpu(const std::function<std::unique_ptr<device::Step>()>& step);
  /// Leaves the columns in these places.
  void arrange(std::vector<std::size_t> slots);
  /// Adds columns for those of the values that it lacks, and returns the places of all.
  std::vector<std::size_t> provide(const Exprs& values);

  Columns columns;
  std::vector<Source> sources;
  double rows = 0;                     ///< By the planner's estimate.
  Coprocessor* coprocessor = nullptr;  ///< If the run has a GPU.
  const Node* node = nullptr;          ///< Whose stages are being added.
  std::shared_ptr<Segment> segment;    ///< If that is its last stage.
};

/// Owners for so many morsels, dealt out in turn.
[[nodiscard]] std::vector<std::size_t> in_turns(std::size_t morsels, std::size_t ranks);
/// For any number of rows.
bool emit_all(const Batch& rows, const Emit& emit);
}  // namespace whorl::sql
