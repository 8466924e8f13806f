#include "whorl/learn/kmeans/wide_search.hpp"

#include <algorithm>

#include "whorl/learn/kmeans/search.hpp"

namespace whorl::kmeans {
namespace {
constexpr std::size_t widest_vector = 16;

/// As many points as stay in the second-level cache while the panels pass.
std::size_t block_size_for(std::size_t columns) {
  constexpr std::size_t cached_codes = std::size_t{200} << 10;
  return round_up(std::clamp<std::size_t>(cached_codes / columns, 64, 512), widest_vector);
}

class WideSearch final : public Search {
 public:
  WideSearch(Context& context, const Points& points, const Frame& frame)
      : Search(Blocks({0, points.size()}, block_size_for(points.columns()))),
        threads_(&context.threads()),
        memory_(context.memory()),
        state_{.points = points,
               .frame = frame,
               .codes = {points.size(), points.columns(), 2, memory_}} {
    // A task is long enough to fill huge pages, so that threads don't wait for each other's faults.
    const std::size_t task_rows = points.matrix.rows_per_task() * (memory_.has_spilled() ? 1 : 16);
    context.for_ranges_or_stop(points.size(), task_rows, [&](Range range) {
      encode(points, range, frame, state_.codes, range.begin);
    });
  }

  void set_centers(MatrixView<const double> centers, bool will_move) override {
    // A group must be enough work to be worth its bookkeeping.
    constexpr std::size_t least_columns_per_group = 96;
    const std::size_t panels = divide_up(centers.rows(), Codebook::panel_width);
    bounds_ = {};
    const std::size_t bounds_per_point = bound_bytes() / sizeof(float) / (state_.points.size() + 1);
    const std::size_t most_groups = will_move ? std::max<std::size_t>(bounds_per_point, 1) : 1;
    state_.panels_per_group = std::max(divide_up(panels, most_groups),
                                       divide_up(least_columns_per_group, centers.columns()));
    state_.groups = divide_up(panels, state_.panels_per_group);
    state_.codebook.reset(*threads_, centers, state_.frame, state_.groups > 1);
    state_.drifts.clear();

    const std::size_t bound_rows = will_move ? blocks().size() * (1 + state_.groups) : 0;
    bounds_ = Matrix<float>(bound_rows, blocks().block_size(), memory_);
  }

  void move_centers(MatrixView<const double> centers, std::span<const double> drifts) override {
    state_.codebook.update(*threads_, centers, state_.frame, drifts);
    state_.drifts.resize(drifts.size());
    state_.group_drifts.assign(state_.groups, 0);
    for (std::size_t slot = 0; slot < drifts.size(); ++slot) {
      const std::size_t center = state_.codebook.center_in_slot[slot];
      state_.drifts[center] = state_.frame.at_least(drifts[center]);
      float& largest = state_.group_drifts[slot / Codebook::panel_width / state_.panels_per_group];
      largest = std::max(largest, state_.drifts[center]);
    }
  }

  void assign(const Block& block, std::span<std::int32_t> labels) override {
    const std::size_t rows = 1 + state_.groups;
    if (bounds_.rows() > 0) {
      assign_wide(state_, block, bounds_.view().slice(block.index * rows, rows), labels);
    } else {
      Matrix<float> discarded(rows, blocks().block_size());
      assign_wide(state_, block, discarded.view(), labels);
    }
  }

  void shortlist(const Block& block, std::span<const double> squared_limits,
                 std::span<std::uint16_t> masks) const override {
    shortlist_wide(state_, block, squared_limits, masks);
  }

 private:
  [[nodiscard]] std::size_t bound_bytes() const {
    const std::size_t data_bytes = state_.points.size() * state_.points.columns() * sizeof(float);
    // With the codes, a third keeps a large run within twice its data as float32.
    const std::size_t useful = std::max(data_bytes / 3, std::size_t{64} << 20);
    // Even on disk, a few bounds save more work than they make.
    return std::max(std::min(useful, memory_.free_bytes() / 4 * 3), data_bytes / 16);
  }

  const Threads* threads_;
  Memory memory_;
  WideState state_;
  Matrix<float> bounds_;
};
}  // namespace

std::unique_ptr<Search> make_wide_search(Context& context, const Points& points,
                                         const Frame& frame) {
  return std::make_unique<WideSearch>(context, points, frame);
}
}  // namespace whorl::kmeans
