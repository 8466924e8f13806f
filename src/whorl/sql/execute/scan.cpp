#include <numeric>

#include "whorl/core/words.hpp"
#include "whorl/sql/execute/execution.hpp"
#include "whorl/sql/expression/evaluate.hpp"
#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/plan/estimates.hpp"

namespace whorl::sql {
namespace {
bool may_fail(const Expr& value) {
  const std::string& name = value->name;
  const bool is_safe = value->form != Form::call || !mirrored(name).empty() || name == "not" ||
                       name == "is_null" || name.starts_with("in[") ||
                       (name == "~~" && value->arguments[1]->is_constant());
  return !is_safe || std::ranges::any_of(value->arguments, may_fail);
}

/// What rows must pass: the conditions on some columns, or a join's keys.
struct Test {
  [[nodiscard]] Vector verdicts(const Batch& cells) const {
    if (keys) return keys->test(cells.columns[0]);
    return evaluate(*condition, cells);
  }

  std::vector<std::size_t> slots;
  Expr condition;  // Located among those slots.
  std::shared_ptr<const KeySet> keys;
  bool is_movable = true;
};

struct Scan {
  Scan(const Node& of_node, const KeyFilters& filters)
      : node(of_node), outputs(slots_of(node.columns, node.made)) {
    std::map<Ids, Exprs> safe;
    for (const Expr& condition : node.conditions) {
      if (auto found = Restriction::of(condition)) restrictions.push_back(std::move(*found));
      if (!may_fail(condition)) safe[ids_of(condition)].push_back(condition);
    }
    for (const auto& [ids, conditions] : safe) add(all_of(conditions), true);
    for (const KeyFilter& filter : filters)
      tests.push_back({{slot_of(filter.column)}, nullptr, filter.keys});
    // The earlier ones may guard these.
    for (const Expr& condition : node.conditions) {
      if (may_fail(condition)) add(condition, false);
    }
  }

  [[nodiscard]] std::size_t slot_of(int id) const {
    return std::ranges::find(node.made, id, &Column::id) - node.made.begin();
  }

  void add(const Expr& condition, bool is_movable) {
    Columns layout;
    for (const int id : ids_of(condition)) layout.push_back(node.made[slot_of(id)]);
    tests.push_back(
        {slots_of(layout, node.made), located({condition}, layout)[0], nullptr, is_movable});
  }

  [[nodiscard]] bool skips(std::size_t morsel) const {
    const auto is_ruled_out = [&](const auto& by, std::size_t slot) {
      const auto bounds = node.table->bounds(morsel, node.fields[slot]);
      return bounds && by.rules_out(*bounds);
    };
    return std::ranges::any_of(
               restrictions,
               [&](const Restriction& one) { return is_ruled_out(one, slot_of(one.column)); }) ||
           std::ranges::any_of(tests, [&](const Test& test) {
             return test.keys ? is_ruled_out(*test.keys, test.slots[0])
                              : is_flag(test.condition, false);
           });
  }

  /// Makes it give all its columns, for all rows of the morsels that are read. Returns the
  /// conditions that are then left to do, in their order.
  Exprs leave_conditions() {
    tests.clear();
    outputs = slots_of(node.made, node.made);
    Exprs conditions = node.conditions;
    std::ranges::stable_partition(conditions, std::not_fn(may_fail));
    return conditions;
  }

  const Node& node;
  std::vector<std::size_t> outputs;
  std::vector<Restriction> restrictions;
  std::vector<Test> tests;
};

/// One morsel. Each column is read only for the rows that are left when it is first needed.
class Pass {
 public:
  Pass(const Scan& scan, std::size_t morsel)
      : scan_(scan), cursor_(scan.node.table->open(morsel, scan.node.fields)) {
    for (const Test& test : scan.tests) trials_.push_back({&test});
  }

  void run(const Emit& emit, const Context& context) {
    for (std::size_t count = 0; (rows_ = cursor_->next()) > 0 && !context.is_asked_to_stop();
         ++count) {
      if (count == 0 && rows_ >= 64) put_best_first();
      kept_.reset();
      const bool has_rows = std::ranges::all_of(trials_, [&](Trial& trial) {
        // Keys that drop next to nothing are tried only now and then, in case that changes.
        if (trial.test->keys && trial.share > 0.9 && count % 8 != 7) return true;
        const std::size_t before = left();
        apply(trial);
        trial.share = static_cast<double>(left()) / static_cast<double>(before);
        return left() > 0;
      });
      if (has_rows && !emit(read(scan_.outputs))) return;
    }
  }

 private:
  struct Trial {
    const Test* test;
    double share = 0;  // Of the rows that passed when it last ran.
    double rank = 0;
    std::shared_ptr<const Vector> dictionary;
    std::vector<Flag> verdicts;  // For each of its entries. Empty if they are not to be used.
  };

  [[nodiscard]] std::size_t left() const { return kept_ ? kept_->size() : rows_; }
  [[nodiscard]] const Picks* picks() const { return kept_ ? &*kept_ : nullptr; }

  Batch read(const std::vector<std::size_t>& slots) {
    Batch batch{left()};
    batch.columns.reserve(slots.size());
    for (const std::size_t slot : slots) batch.columns.push_back(cursor_->column(slot, picks()));
    return batch;
  }

  void put_best_first() {
    const auto fixed = std::ranges::find(trials_, false,
                                         [](const Trial& trial) { return trial.test->is_movable; });
    if (fixed - trials_.begin() < 2) return;
    for (Trial& trial : std::span(trials_.begin(), fixed)) {
      kept_.reset();
      apply(trial);
      trial.share = static_cast<double>(left()) / static_cast<double>(rows_);
      double cost = 0;
      for (const std::size_t slot : trial.test->slots)
        cost += scan_.node.made[slot].type.is_text() && trial.verdicts.empty() ? 10 : 1;
      trial.rank = cost / (1.001 - trial.share);
    }
    std::ranges::stable_sort(trials_.begin(), fixed, {}, &Trial::rank);
  }

  static void judge(Trial& trial, const std::shared_ptr<const Vector>& dictionary) try {
    trial.dictionary = dictionary;
    trial.verdicts.clear();
    if (dictionary->size > 8 * batch_rows) return;
    emit_all({dictionary->size, {*dictionary}}, [&](const Batch& entries) {
      const Vector flags = trial.test->verdicts(entries);
      for (std::size_t at = 0; at < flags.size; ++at)
        trial.verdicts.push_back(flags.is_null(at) ? 0 : flags.cells<Flag>()[at]);
      return true;
    });
  } catch (const InputError&) {
    trial.verdicts.clear();  // No row that is left need have that entry.
  }

  void apply(Trial& trial) {
    const std::vector<std::size_t>& slots = trial.test->slots;
    const bool tries_codes = slots.size() == 1 && (!trial.dictionary || !trial.verdicts.empty());
    const auto coding = tries_codes ? cursor_->coded(slots[0], picks()) : nullptr;
    if (coding && coding->dictionary != trial.dictionary) judge(trial, coding->dictionary);
    if (!coding || trial.verdicts.empty()) return narrow(kept_, trial.test->verdicts(read(slots)));
    const Vector flags(Kind::boolean, left());
    gather_cells(trial.verdicts.data(), coding->codes, 1, flags.values.get());
    narrow(kept_, flags);
  }

  const Scan& scan_;
  std::unique_ptr<Cursor> cursor_;
  std::vector<Trial> trials_;
  std::size_t rows_ = 0;
  Selection kept_;
};

/// A filter on the GPU forgoes the scan's savings on rows that fail, so it must gain by itself.
bool suits_gpu(Coprocessor& gpu, const Node& node) {
  const auto step = device::selection(located(node.conditions, node.made), {});
  const auto bytes = [](const Columns& columns) {
    return static_cast<double>(device::row_bytes(columns));
  };
  const double rows = node.table->rows;
  return step &&
         gpu.repays({step->work * rows, rows * bytes(node.made), node.rows * bytes(node.columns), 0,
                     static_cast<double>(node.table->morsels)});
}
}  // namespace

Flow open_scan(Execution& execution, const Node& node, const KeyFilters& filters) {
  const auto scan = std::make_shared<Scan>(node, filters);
  std::vector<std::size_t> morsels(node.table->morsels);
  std::iota(morsels.begin(), morsels.end(), 0);
  std::erase_if(morsels, [&](std::size_t morsel) { return scan->skips(morsel); });
  execution.note(node,
                 std::to_string(morsels.size()) + " of " + counted(node.table->morsels, "morsel") +
                     (filters.empty() ? "" : ", with " + counted(filters.size(), "join filter")));
  const auto run = [scan, morsels, &context = execution.context()](std::size_t at,
                                                                   const Emit& emit) {
    Pass(*scan, morsels[at]).run(emit, context);
  };
  const Source source{in_turns(morsels.size(), execution.cluster().size()), run};
  // Which rows a join's keys drop depends on the other tests, and must not on the device.
  Coprocessor* const gpu = execution.coprocessor();
  if (gpu == nullptr || node.conditions.empty() || !filters.empty() || !suits_gpu(*gpu, node))
    return {node.columns, {source}};
  return filtered({node.made, {source}, node.table->rows, gpu, &node}, scan->leave_conditions(),
                  node.columns);
}
}  // namespace whorl::sql
