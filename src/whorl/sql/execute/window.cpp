// Rows are partitioned by the hash of the window's keys, and each bin is sorted and walked.
#include <numeric>

#include "whorl/core/bisect.hpp"
#include "whorl/core/list.hpp"
#include "whorl/sql/execute/execution.hpp"
#include "whorl/sql/execute/frames.hpp"
#include "whorl/sql/execute/groups.hpp"
#include "whorl/sql/execute/order.hpp"
#include "whorl/sql/expression/evaluate.hpp"
#include "whorl/sql/values/cells.hpp"

namespace whorl::sql {
namespace {
struct Call {
  const WindowCall* call;
  std::vector<std::size_t> arguments;
  std::vector<std::size_t> range;
};

/// Where a row stands. A group is a run of peers.
struct Position {
  std::size_t row;
  Range partition;
  std::size_t group;
  Range groups;  // Of the partition.
};

Batch in_order(const Batch& rows, const OrderKeys& keys, const Memory& memory) {
  if (keys.empty()) return rows;
  const Buffer<std::uint32_t> order = sorted_rows(rows, keys, memory);
  Batch result{rows.rows};
  for (const Vector& from : rows.columns) {
    Vector& to = result.columns.emplace_back(
        large_vector(from.type, rows.rows, from.nulls != nullptr, memory));
    to.heap = from.heap;
    memory.for_runs(rows.rows, [&, width = from.type.width()](Range run) {
      gather_cells(from.values.get(), {&order[run.begin], run.size()}, width,
                   to.cells<char>() + run.begin * width);
      if (from.nulls)
        gather_cells(from.nulls.get(), {&order[run.begin], run.size()}, 1,
                     to.nulls.get() + run.begin);
    });
  }
  return result;
}

class Walk {
 public:
  /// The first `partition_keys` of the keys are those of the partitions.
  Walk(const Batch& rows, OrderKeys keys, std::size_t partition_keys, const Memory& memory)
      : rows_(in_order(rows, keys, memory)),
        keys_(std::move(keys)),
        memory_(memory),
        group_starts_(memory),
        first_groups_(memory) {
    group_starts_.push_back(0);
    first_groups_.push_back(0);
    memory.for_runs(rows_.rows - 1, [&](Range run) { find_starts(run, partition_keys); });
    first_groups_.push_back(group_starts_.size());
    group_starts_.push_back(rows_.rows);
  }

  void run(const std::vector<Call>& calls, const Emit& emit) {
    std::size_t group = 0;
    std::size_t partition = 0;
    for (std::size_t first = 0; first < rows_.rows; first += batch_rows) {
      Batch batch = rows_.slice(first, std::min(batch_rows, rows_.rows - first));
      positions_.clear();
      for (std::size_t row = first; row < first + batch.rows; ++row) {
        if (row == group_starts_[group + 1]) {
          ++group;
          if (group == first_groups_[partition + 1]) ++partition;
        }
        const Range groups{first_groups_[partition], first_groups_[partition + 1]};
        positions_.push_back(
            {row, {group_starts_[groups.begin], group_starts_[groups.end]}, group, groups});
      }
      for (const Call& call : calls) batch.columns.push_back(values_of(call));
      if (!emit(batch)) return;
      memory_.relax();
    }
  }

 private:
  /// Of the rows that follow these.
  void find_starts(Range rows, std::size_t partition_keys) {
    Picks earlier(rows.size());
    std::iota(earlier.begin(), earlier.end(), rows.begin);
    std::vector<Flag> new_partition(rows.size());
    std::vector<Flag> new_group(rows.size());
    for (std::size_t at = 0; at < keys_.size(); ++at) {
      const Vector& key = rows_.columns[keys_[at].slot];
      mark_unequal(key.slice(rows.begin + 1, rows.size()), key, earlier.data(),
                   (at < partition_keys ? new_partition : new_group).data());
    }
    for (std::size_t at = 0; at < rows.size(); ++at) {
      if (new_partition[at] != 0) first_groups_.push_back(group_starts_.size());
      if (new_partition[at] != 0 || new_group[at] != 0)
        group_starts_.push_back(rows.begin + at + 1);
    }
  }

  template <class Cell, class Value>
  [[nodiscard]] Vector for_each(const Call& call, const Value& value) const {
    Vector result(call.call->function.type, positions_.size());
    std::ranges::transform(positions_, result.cells<Cell>(),
                           [&](const Position& at) { return static_cast<Cell>(value(at)); });
    return result;
  }

  Vector values_of(const Call& call) {
    const std::string& name = call.call->function.name;
    const auto before = [&](const Position& at, std::size_t later = 0) {
      return group_starts_[at.group + later] - at.partition.begin;
    };
    if (name == "row_number")
      return for_each<Word>(call,
                            [](const Position& at) { return at.row - at.partition.begin + 1; });
    if (name == "rank")
      return for_each<Word>(call, [&](const Position& at) { return before(at) + 1; });
    if (name == "dense_rank")
      return for_each<Word>(call,
                            [](const Position& at) { return at.group - at.groups.begin + 1; });
    const auto share = [](std::size_t part, std::size_t all) {
      return static_cast<double>(part) / static_cast<double>(std::max<std::size_t>(all, 1));
    };
    if (name == "percent_rank")
      return for_each<double>(
          call, [&](const Position& at) { return share(before(at), at.partition.size() - 1); });
    if (name == "cume_dist")
      return for_each<double>(
          call, [&](const Position& at) { return share(before(at, 1), at.partition.size()); });
    if (name == "ntile") return tiles(call);
    if (!call.call->function.start) return picked(call);
    std::vector<Range> frames;
    for (const Position& at : positions_) frames.push_back(frame_of(call, at));
    if (!totals_.contains(&call))
      totals_.try_emplace(&call, call.call->function, rows_.arranged(call.arguments), memory_);
    return totals_.at(&call).over(frames);
  }

  [[nodiscard]] Vector tiles(const Call& call) const {
    const Vector& counts = rows_.columns[call.arguments[0]];
    Vector result = for_each<Word>(call, [&](const Position& at) -> std::size_t {
      if (counts.is_null(at.partition.begin)) return 0;
      const Word count = counts.cells<Word>()[at.partition.begin];
      if (count <= 0) throw InputError("argument of ntile must be greater than zero");
      const std::size_t small = at.partition.size() / count;
      const std::size_t large_ones = at.partition.size() % count;
      const std::size_t place = at.row - at.partition.begin;
      return 1 + (place < large_ones * (small + 1) ? place / (small + 1)
                                                   : (place - large_ones) / small);
    });
    if (counts.nulls)
      std::transform(result.cells<Word>(), result.cells<Word>() + result.size, result.own_nulls(),
                     std::logical_not());
    return result;
  }

  /// For the functions that give some other row's value.
  [[nodiscard]] Vector picked(const Call& call) const {
    const std::string& name = call.call->function.name;
    const Batch arguments = rows_.arranged(call.arguments);
    const bool shifts = name == "lag" || name == "lead";
    const int direction = name == "lag" ? -1 : 1;
    const bool takes_last = name == "last_value";
    Vector result = Vector::all_null(call.call->function.type, positions_.size());
    result.heap = arguments.columns[0].heap;  // That of the store.
    const std::size_t width = result.type.width();
    for (std::size_t index = 0; const Position& at : positions_) {
      const auto copy = [&, to = index++](const Vector& from, std::size_t row) {
        std::memcpy(result.cells<char>() + to * width, from.cells<char>() + row * width, width);
        result.nulls.get()[to] = from.is_null(row) ? 1 : 0;
      };
      const bool has_count = arguments.columns.size() > 1;
      if (has_count && arguments.columns[1].is_null(at.row)) continue;
      const Wide count = has_count ? arguments.columns[1].cells<Word>()[at.row] : 1;
      if (!shifts && count <= 0)
        throw InputError("argument of nth_value must be greater than zero");
      const Range within = shifts ? at.partition : frame_of(call, at);
      const Wide row = shifts       ? at.row + direction * count
                       : takes_last ? Wide{within.end} - 1
                                    : within.begin + count - 1;
      // NOLINTNEXTLINE(modernize-use-integer-sign-comparison): a Wide holds both.
      if (within.begin <= row && row < within.end) {
        copy(arguments.columns[0], static_cast<std::size_t>(row));
      } else if (shifts) {
        copy(arguments.columns[2], at.row);
      }
    }
    return result;
  }

  [[nodiscard]] Range frame_of(const Call& call, const Position& at) const {
    const Frame& frame = call.call->frame;
    const std::size_t begin = frame.start ? edge_of(call, at, *frame.start, 0) : at.partition.begin;
    return {begin,
            std::max(begin, frame.end ? edge_of(call, at, *frame.end, 1) : at.partition.end)};
  }

  /// `side` is 0 for a frame's start, and 1 for its end.
  [[nodiscard]] std::size_t edge_of(const Call& call, const Position& at, Word distance,
                                    int side) const {
    const auto moved = [&](std::size_t from, Range within) -> std::size_t {
      return std::clamp(static_cast<Word>(from) + distance + side, static_cast<Word>(within.begin),
                        static_cast<Word>(within.end));
    };
    const Frame::Unit unit = call.call->frame.unit;
    if (unit == Frame::Unit::rows) return moved(at.row, at.partition);
    if (unit == Frame::Unit::groups) return group_starts_[moved(at.group, at.groups)];
    const Vector& key = rows_.columns[call.range[0]];
    if (distance == 0 || key.is_null(at.row)) return group_starts_[at.group + side];
    const Vector& limit = rows_.columns[call.range[1 + side]];
    return first_where(at.partition, [&, order = keys_.back()](std::size_t row) {
      if (key.is_null(row)) return !order.has_nulls_first;
      return compare_cells(key, row, limit, at.row) * (order.descends ? -1 : 1) >= side;
    });
  }

  Batch rows_;
  OrderKeys keys_;
  const Memory& memory_;
  List<std::uint32_t> group_starts_;
  List<std::uint32_t> first_groups_;  // Of each partition.
  std::vector<Position> positions_;
  std::map<const Call*, FrameTotals> totals_;
};
}  // namespace

Flow open_window(Execution& execution, const Node& node, const KeyFilters& filters) {
  Flow input = execution.open(node.inputs[0], filters);
  std::vector<Call> calls;
  for (const WindowCall& call : node.windows)
    calls.push_back({&call, input.provide(call.function.arguments), input.provide(call.range)});
  const std::vector<std::size_t> slots = slots_of(node.keys, input.columns);
  OrderKeys keys;
  for (const std::size_t slot : slots) keys.push_back({slot});
  std::ranges::copy(order_keys(node.order, input.columns), std::back_inserter(keys));

  const std::size_t count = slots.empty() ? 1 : partitions_for(node.rows);
  const StorePointer store = execution.partition(input, count, [&](const Batch& rows) {
    return partitions_of(hashes_of(rows.arranged(slots)), count);
  });
  const auto run = [=, &memory = execution.memory()](std::size_t bin, const Emit& emit) {
    Walk(store->whole({bin, bin + 1}), keys, slots.size(), memory).run(calls, emit);
  };
  return {input.columns + node.made, {by_bin(store->bins(), run)}};
}
}  // namespace whorl::sql
