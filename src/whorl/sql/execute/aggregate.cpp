// Each morsel is grouped by itself. Its groups go to hash partitions, and are merged there in the
// order of the morsels.
#include <numeric>

#include "whorl/sql/execute/execution.hpp"
#include "whorl/sql/execute/groups.hpp"
#include "whorl/sql/expression/evaluate.hpp"

namespace whorl::sql {
namespace {
constexpr std::size_t most_groups_in_a_morsel = std::size_t{1} << 16;
constexpr std::size_t rows_between_checks = 8 * batch_rows;

/// Remembers the group of each combination of codes, while these are few.
class GroupsOfCodes {
 public:
  Picks find(const Batch& keys, GroupTable& table) {
    if (!suits(keys)) return table.insert(keys);
    Picks combinations = keys.columns[0].coding->codes;
    for (const Vector& key : std::span(keys.columns).subspan(1)) {
      const auto size = static_cast<std::uint32_t>(key.coding->dictionary->size);
      const std::uint32_t* const codes = key.coding->codes.data();
      for (std::size_t row = 0; row < combinations.size(); ++row)
        combinations[row] = combinations[row] * size + codes[row];
    }
    Picks groups(keys.rows);
    Picks unknown;
    for (std::uint32_t row = 0; row < keys.rows; ++row) {
      groups[row] = groups_[combinations[row]];
      if (groups[row] == GroupTable::none) unknown.push_back(row);
    }
    if (unknown.empty()) return groups;
    const Picks found = table.insert(keys.take(unknown));
    for (std::size_t at = 0; at < found.size(); ++at)
      groups[unknown[at]] = groups_[combinations[unknown[at]]] = found[at];
    return groups;
  }

 private:
  bool suits(const Batch& keys) {
    std::size_t count = 1;
    std::vector<std::shared_ptr<const Vector>> dictionaries;
    for (const Vector& key : keys.columns) {
      if (key.coding) count *= key.coding->dictionary->size;
      if (!key.coding || count > 1 << 14) return false;
      dictionaries.push_back(key.coding->dictionary);
    }
    if (dictionaries != dictionaries_) groups_.assign(count, GroupTable::none);
    dictionaries_ = std::move(dictionaries);
    return true;
  }

  std::vector<std::shared_ptr<const Vector>> dictionaries_;
  Picks groups_;
};

class Grouping {
 public:
  explicit Grouping(const Node& node) : has_keys_(!node.keys.empty()), calls_(node.aggregates) {
    for (const AggregateCall& call : node.aggregates)
      accumulators_.emplace_back(call.start())->resize(size());
  }

  [[nodiscard]] std::size_t size() const { return has_keys_ ? table_.size() : 1; }
  [[nodiscard]] const Hashes& hashes() const { return table_.hashes(); }

  void add(const Batch& batch, const std::vector<std::size_t>& keys,
           const std::vector<std::vector<std::size_t>>& arguments) {
    const Picks groups = groups_of(batch.arranged(keys));
    for (std::size_t at = 0; at < accumulators_.size(); ++at)
      accumulators_[at]->add(groups, batch.arranged(arguments[at]).columns);
  }

  /// Takes what states() gave, or a GPU.
  void merge(const Batch& batch) {
    const auto states = batch.columns.end() - std::ssize(accumulators_);
    const Picks groups = groups_of({batch.rows, {batch.columns.begin(), states}});
    for (std::size_t at = 0; at < accumulators_.size(); ++at) {
      const Vector& column = states[static_cast<std::ptrdiff_t>(at)];
      batch.is_grouped&& picks_a_value(calls_[at].partial)
          ? accumulators_[at]->add(groups, {&column, 1})
          : accumulators_[at]->merge(groups, column);
    }
  }

  [[nodiscard]] Batch states() const {
    Batch batch{size(), table_.keys().columns};
    for (const auto& accumulator : accumulators_)
      batch.columns.push_back(accumulator->states({0, size()}));
    return batch;
  }

  void emit_values(const Emit& emit) const {
    for (std::size_t first = 0; first < size(); first += batch_rows) {
      Batch batch = table_.keys().slice(first, std::min(batch_rows, size() - first));
      for (const auto& accumulator : accumulators_)
        batch.columns.push_back(accumulator->values({first, first + batch.rows}));
      if (!emit(batch)) return;
    }
  }

 private:
  Picks groups_of(const Batch& keys) {
    if (!has_keys_) return Picks(keys.rows);
    Picks groups = of_codes_.find(keys, table_);
    for (const auto& accumulator : accumulators_) accumulator->resize(size());
    return groups;
  }

  bool has_keys_;
  const std::vector<AggregateCall>& calls_;
  GroupTable table_;
  GroupsOfCodes of_codes_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
};
}  // namespace

Flow open_aggregate(Execution& execution, const Node& node, const KeyFilters& filters) {
  Flow input = execution.open(node.inputs[0], filters);
  const std::vector<std::size_t> keys = slots_of(node.keys, input.columns);
  Exprs values;
  for (const AggregateCall& call : node.aggregates)
    values.insert(values.end(), call.arguments.begin(), call.arguments.end());
  const std::vector<std::size_t> slots = input.provide(values);
  std::vector<std::vector<std::size_t>> arguments;
  Columns layout = node.keys;
  for (auto next = slots.begin(); const AggregateCall& call : node.aggregates) {
    arguments.emplace_back(next, next + std::ssize(call.arguments));
    next += std::ssize(call.arguments);
    layout.push_back({0, call.start()->states({}).type});
  }

  input.shorten_on_gpu(
      [&] { return device::grouping(input.columns, keys, node.aggregates, arguments); });

  const std::size_t partitions = partitions_for(node.rows);
  const auto store = std::make_shared<Store>(layout, execution.memory());
  execution.drain(input, store, [&](std::size_t place, const Execution::Pull& pull) {
    std::optional<Grouping> grouping;
    const auto hand_in = [&] {
      if (!grouping) return;
      keys.empty() ? store->add(0, place, grouping->states())
                   : store->split(place, grouping->states(),
                                  partitions_of(grouping->hashes(), partitions), partitions);
      grouping.reset();
    };
    // Where sums are cut must not depend on where batches are.
    std::size_t until_check = rows_between_checks;
    pull([&](const Batch& batch) {
      for (std::size_t first = 0; first < batch.rows;) {
        Grouping& own = grouping ? *grouping : grouping.emplace(node);
        const std::size_t count =
            batch.is_grouped ? batch.rows : std::min(batch.rows - first, until_check);
        batch.is_grouped
            ? own.merge(batch)
            : own.add(count == batch.rows ? batch : batch.slice(first, count), keys, arguments);
        first += count;
        until_check -= std::min(count, until_check);
        if (until_check > 0) continue;
        until_check = rows_between_checks;
        if (own.size() >= most_groups_in_a_morsel) hand_in();
      }
      return true;
    });
    hand_in();
  });
  store->regroup(execution.cluster(), execution.cluster().size());

  const auto merge = [&node, store](std::size_t bin, const Emit& emit) {
    Grouping grouping(node);
    store->read(bin, [&](const Batch& states) { return grouping.merge(states), true; });
    grouping.emit_values(emit);
  };
  return {node.keys + node.made,
          {by_bin(keys.empty() ? std::vector<Store::Bin>(1) : store->bins(), merge)}};
}
}  // namespace whorl::sql
