#include "whorl/core/gpu_buffer.hpp"
#include "whorl/core/simt.cuh"
#include "whorl/sequence/pairwise/block_aligner.hpp"

namespace whorl::pairwise {
namespace on_gpu {
constexpr int lanes = simt::warp_lanes;
constexpr int lane_rows = 8;
constexpr int pass_rows = lanes * lane_rows;

/// A score alone.
struct Bare {
  int score;

  [[nodiscard]] WHORL_DEVICE Bare after(int gain, int /*columns*/, bool /*is_same*/) const {
    return {score + gain};
  }
  [[nodiscard]] WHORL_DEVICE Bare of_lane(unsigned distance) const {
    return {simt::shuffle_xor<lanes>(score, distance)};
  }
};

/// A score with the counts of the alignment that OnePair would trace from there.
struct Counted {
  int score;
  std::uint32_t identities;
  std::uint32_t columns;

  [[nodiscard]] WHORL_DEVICE Counted after(int gain, int more, bool is_same) const {
    return {score + gain, identities + (is_same ? 1 : 0),
            columns + static_cast<std::uint32_t>(more)};
  }
  [[nodiscard]] WHORL_DEVICE Counted of_lane(unsigned distance) const {
    return {simt::shuffle_xor<lanes>(score, distance),
            simt::shuffle_xor<lanes>(identities, distance),
            simt::shuffle_xor<lanes>(columns, distance)};
  }
};

/// The first wins a tie.
template <class Cell>
WHORL_DEVICE Cell better(const Cell& first, const Cell& second) {
  return second.score > first.score ? second : first;
}

template <class Cell>
struct End {
  Cell cell;
  int row;
  int column;

  WHORL_DEVICE void offer(const End& other) {
    const bool is_preferred = other.column < column || (other.column == column && other.row > row);
    if (other.cell.score > cell.score || (other.cell.score == cell.score && is_preferred))
      *this = other;
  }
};

struct Task {
  const std::uint8_t* query;
  const std::uint8_t* target;
  int rows;
  int columns;
  std::size_t border;  ///< Where it keeps a row between passes.
};

/// A warp takes a pair. Each lane holds a few rows in registers, a column behind the lane above.
template <class Cell, Mode mode>
struct Wavefront {
  static constexpr unsigned threads = lanes;

  /// So far along the first row or column.
  [[nodiscard]] WHORL_DEVICE Cell edge(int letters) const {
    if (mode != Mode::global || letters == 0) return {};
    return Cell{}.after(-gap_open - letters * gap_extend, letters, false);
  }
  [[nodiscard]] WHORL_DEVICE Cell gap_after(const Cell& cell, const Cell& gap) const {
    return better(cell.after(-gap_open, 0, false), gap).after(-gap_extend, 1, false);
  }

  WHORL_DEVICE void pass(const Task& task, int first_row, int lane, End<Cell>& end) const {
    const int above = first_row + lane * lane_rows;
    const auto to_lane_above = static_cast<unsigned>(lane ^ (lane + lanes - 1) % lanes);
    Cell* const border = borders + task.border;
    std::uint8_t letters[lane_rows];
    Cell cells[lane_rows];
    Cell gaps_across[lane_rows];
    WHORL_UNROLL
    for (int row = 0; row < lane_rows; ++row) {
      letters[row] =
          above + row < task.rows ? meanings[task.query[above + row]] : sequence::no_residue;
      cells[row] = edge(above + row + 1);
      gaps_across[row] = {impossible};
    }
    Cell corner = edge(above);
    Cell cell{};
    Cell gap_down{};
    for (int column = 1 - lane; column < task.columns + lanes - lane; ++column) {
      cell = cell.of_lane(to_lane_above);
      gap_down = gap_down.of_lane(to_lane_above);
      if (column < 1 || column > task.columns) continue;
      if (lane == 0) {
        cell = first_row == 0 ? edge(column) : border[column - 1];
        gap_down = first_row == 0 ? Cell{impossible} : border[task.columns + column - 1];
      }
      const std::uint8_t letter = meanings[task.target[column - 1]];
      Cell diagonal = corner;
      corner = cell;
      WHORL_UNROLL
      for (int row = 0; row < lane_rows; ++row) {
        gap_down = gap_after(cell, gap_down);
        gaps_across[row] = gap_after(cells[row], gaps_across[row]);
        cell = diagonal.after(scores[32 * letter + letters[row]], 1, letter == letters[row]);
        cell = better(better(cell, gap_down), gaps_across[row]);
        if (mode == Mode::local) cell = better(Cell{}, cell);
        diagonal = cells[row];
        cells[row] = cell;
        const int own = above + row + 1;
        const bool may_end = mode == Mode::global ? own == task.rows && column == task.columns
                                                  : mode == Mode::local || own == task.rows ||
                                                        column == task.columns;
        if (may_end && own <= task.rows) end.offer({cell, own, column});
      }
      if (lane == lanes - 1 && first_row + pass_rows < task.rows) {
        border[column - 1] = cell;
        border[task.columns + column - 1] = gap_down;
      }
    }
  }

  WHORL_DEVICE void operator()(simt::Place place) const {
    const Task task = tasks[place.block];
    End<Cell> end{{INT32_MIN}, 0, 0};
    for (int first_row = 0; first_row < task.rows; first_row += pass_rows) {
      pass(task, first_row, static_cast<int>(place.thread), end);
      simt::sync_block();
    }
    for (unsigned distance = 1; distance < threads; distance *= 2)
      end.offer({end.cell.of_lane(distance), simt::shuffle_xor<lanes>(end.row, distance),
                 simt::shuffle_xor<lanes>(end.column, distance)});
    if (place.thread == 0) results[place.block] = end.cell;
  }

  const Task* tasks;
  const std::int8_t* scores;
  const std::uint8_t* meanings;
  int gap_open;
  int gap_extend;
  Cell* borders;
  Cell* results;
};

template <class Cell, Mode mode>
Outcomes align_in_mode(Gpu& gpu, const Job& job, const PairBlock& block) {
  const Range across = job.queries.letters_of(block.queries);
  const Range down = job.targets.letters_of(block.targets);
  const auto queries = to_gpu(gpu, job.queries.in(across));
  const auto targets = to_gpu(gpu, job.targets.in(down));
  const auto scores = to_gpu(gpu, job.scoring.scores);
  const auto meanings = to_gpu(gpu, job.scoring.meanings);
  Outcomes outcomes;
  std::vector<Task> tasks;
  std::size_t border_cells = 0;
  const auto launch = [&] {
    const auto own = to_gpu(gpu, tasks);
    const GpuBuffer<Cell> borders(gpu, border_cells);
    const GpuBuffer<Cell> results(gpu, tasks.size());
    simt::launch(
        gpu, tasks.size(),
        Wavefront<Cell, mode>{own.data(), reinterpret_cast<const std::int8_t*>(scores.data()),
                              meanings.data(), job.scoring.gap_open, job.scoring.gap_extend,
                              borders.data(), results.data()});
    for (const Cell& cell : to_host(gpu, results)) {
      outcomes.scores.push_back(cell.score);
      if constexpr (std::is_same_v<Cell, Counted>)
        outcomes.extents.push_back({cell.identities, cell.columns});
    }
    tasks.clear();
    border_cells = 0;
  };
  block.for_each([&](std::size_t query, std::size_t target) {
    const Range rows = job.queries.range_of(query);
    const Range columns = job.targets.range_of(target);
    const std::size_t border = rows.size() > pass_rows ? 2 * columns.size() : 0;
    const std::size_t bytes =
        (border_cells + border + tasks.size()) * sizeof(Cell) + tasks.size() * sizeof(Task);
    if (!tasks.empty() && bytes > gpu.free_bytes() / 2) launch();
    tasks.push_back({queries.data() + (rows.begin - across.begin),
                     targets.data() + (columns.begin - down.begin), static_cast<int>(rows.size()),
                     static_cast<int>(columns.size()), border_cells});
    border_cells += border;
  });
  launch();
  return outcomes;
}

template <class Cell>
Outcomes align(Gpu& gpu, const Job& job, const PairBlock& block) {
  if (job.scoring.mode == Mode::local) return align_in_mode<Cell, Mode::local>(gpu, job, block);
  if (job.scoring.mode == Mode::global) return align_in_mode<Cell, Mode::global>(gpu, job, block);
  return align_in_mode<Cell, Mode::semiglobal>(gpu, job, block);
}
}  // namespace on_gpu

Outcomes align_on_gpu(Gpu& gpu, const Job& job, const PairBlock& block) {
  return job.detail == Detail::score ? on_gpu::align<on_gpu::Bare>(gpu, job, block)
                                     : on_gpu::align<on_gpu::Counted>(gpu, job, block);
}
}  // namespace whorl::pairwise
