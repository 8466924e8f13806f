// A small build side goes to all ranks. Otherwise both sides are partitioned by their keys.
#include "whorl/core/words.hpp"
#include "whorl/sql/execute/execution.hpp"
#include "whorl/sql/execute/prober.hpp"
#include "whorl/sql/expression/evaluate.hpp"
#include "whorl/sql/expression/functions.hpp"

namespace whorl::sql {
namespace {
using Side = JoinShape::Side;

/// The budget has no say in it, as the order of rows would then depend on that.
constexpr std::size_t most_for_one_table = std::size_t{128} << 20;
constexpr std::size_t table_bytes_per_row = 24;

void probe_with(const std::shared_ptr<Prober>& prober, Flow& flow, const Node& node,
                const Expr& condition) {
  flow.node = &node;
  flow.then(
      node.columns,
      [prober](const Batch& batch, const Emit& emit) { return prober->probe(batch, emit); },
      [&, width = flow.columns.size()] {
        return device::probing(prober, condition, width, flow.coprocessor->budget_bytes());
      });
}

class Join {
 public:
  Join(Execution& execution, const Node& node)
      : execution_(execution),
        node_(node),
        build_(node.inputs[node.builds_left ? 0 : 1]),
        probe_(node.inputs[node.builds_left ? 1 : 0]) {
    for (const Expr& condition : node.conditions) classify(condition);
    if (keys_[Side::build].empty()) use_one_sided_conditions();
  }

  Flow open(const KeyFilters& filters) {
    Flow built = execution_.open(build_, passed_to(Side::build, filters));
    shape_->keys.build = built.provide(keys_[Side::build]);
    const auto bounds = built.provide(bounds_[Side::build]);
    for (std::size_t at = 0; at < bounds.size(); ++at) shape_->keys.bounds[at].build = bounds[at];
    std::shared_ptr<Store> store = execution_.keep(built);
    built = {};
    if (store->rows() == 0 && drops_lone_probes()) return {node_.columns};

    const std::size_t bytes = store->bytes() + table_bytes_per_row * store->rows();
    if (bytes > most_for_one_table && !shape_->keys.build.empty())
      return in_partitions(std::move(store), bytes, filters);
    store->broadcast(execution_.cluster());
    return against_one_table(store->whole(), filters);
  }

 private:
  void classify(const Expr& condition) {
    const std::string& name = condition->name;
    const bool is_equality = name == "=" || name == not_distinct;
    for (const int side : {0, 1}) {
      if (condition->form != Form::call || mirrored(name).empty() || name == "<>") break;
      const Expr& own = condition->arguments[side];
      const Expr& other = condition->arguments[1 - side];
      if (own->is_constant() || other->is_constant() || !uses_only(own, ids_of(build_->columns)) ||
          !uses_only(other, ids_of(probe_->columns)))
        continue;
      (is_equality ? keys_ : bounds_)[Side::build].push_back(own);
      (is_equality ? keys_ : bounds_)[Side::probe].push_back(other);
      if (is_equality) return shape_->keys.matches_null.push_back(name != "=");
      shape_->keys.bounds.push_back({.is_lower = (name[0] == '>') == (side == 0)});
    }
    others_.push_back(condition);
  }

  /// As keys that must equal true, they spare nested loops the rows that fail them.
  void use_one_sided_conditions() {
    for (const Expr& condition : others_) {
      const bool is_of_build = uses_only(condition, ids_of(build_->columns));
      if (!is_of_build && !uses_only(condition, ids_of(probe_->columns))) continue;
      keys_[is_of_build ? Side::build : Side::probe].push_back(condition);
      keys_[is_of_build ? Side::probe : Side::build].push_back(flag_constant(true));
      shape_->keys.matches_null.push_back(false);
      return;
    }
  }

  [[nodiscard]] bool drops_lone_probes() const {
    return !shape_->tracks(Side::probe) || node_.join == JoinKind::semi;
  }

  /// A filter on one side's key holds for the other's too.
  KeyFilters passed_to(Side side, const KeyFilters& filters) {
    if (node_.join == JoinKind::full) return {};
    const bool is_left = node_.builds_left == (side == Side::build);
    KeyFilters passed = is_left || node_.join == JoinKind::inner ? filters : KeyFilters();
    const Exprs& others = keys_[side == Side::build ? Side::probe : Side::build];
    for (std::size_t at = 0; at < others.size() && (!is_left || node_.join == JoinKind::inner);
         ++at) {
      const Expr& own = keys_[side][at];
      for (const KeyFilter& filter : filters) {
        if (side == Side::build && own->is_column() && others[at]->is_column() &&
            others[at]->column == filter.column)
          passed.push_back({own->column, filter.keys});
      }
    }
    return passed;
  }

  /// Collective in `holders`, whose keys together are those of the build side.
  Flow open_probe(const KeyFilters& filters, Cluster& holders,
                  const std::function<Vector(std::size_t)>& key_in) {
    KeyFilters passed = passed_to(Side::probe, filters);
    const Exprs& keys = keys_[Side::probe];
    for (std::size_t at = 0; at < keys.size() && drops_lone_probes(); ++at) {
      if (!keys[at]->is_column()) continue;
      const auto set =
          std::make_shared<const KeySet>(holders, key_in(shape_->keys.build[at]),
                                         shape_->keys.matches_null[at], execution_.memory());
      passed.push_back({keys[at]->column, set});
      if (at == 0) first_key_ = set;
    }
    Flow flow = execution_.open(probe_, passed);
    shape_->keys.probe = flow.provide(keys);
    const auto bounds = flow.provide(bounds_[Side::probe]);
    for (std::size_t at = 0; at < bounds.size(); ++at) shape_->keys.bounds[at].probe = bounds[at];

    const Ids used = ids_of(all_of(others_));
    Columns tested = build_->columns + probe_->columns;
    std::erase_if(tested, [&](const Column& one) { return !used.contains(one.id); });
    shape_->tested = origins_of(tested);
    shape_->conditions = located(others_, tested);
    shape_->outputs = origins_of(node_.columns);
    return flow;
  }

  [[nodiscard]] std::vector<JoinShape::Origin> origins_of(const Columns& columns) const {
    const std::size_t built = build_->columns.size();
    std::vector<JoinShape::Origin> origins;
    for (const std::size_t slot :
         slots_of(columns, build_->columns + probe_->columns + node_.made)) {
      const Side side = slot < built                            ? Side::build
                        : slot < built + probe_->columns.size() ? Side::probe
                                                                : Side::mark;
      origins.push_back(
          {side, side == Side::build ? slot : slot - built, columns[origins.size()].type});
    }
    return origins;
  }

  /// All conditions, on the columns of a probe and then those of the build.
  [[nodiscard]] Expr condition_for(const Flow& probes) const {
    return probes.coprocessor != nullptr
               ? located({all_of(node_.conditions)}, probes.columns + build_->columns)[0]
               : nullptr;
  }

  Flow against_one_table(const Batch& rows, const KeyFilters& filters) {
    Cluster alone;
    Flow flow = open_probe(filters, alone, [&](std::size_t slot) { return rows.columns[slot]; });
    Cluster& cluster = execution_.cluster();
    std::shared_ptr<Prober> prober;
    cluster.together([&] {
      prober = std::make_shared<Prober>(
          shape_, JoinTable(rows, shape_->keys, first_key_, execution_.memory()),
          execution_.context());
    });
    execution_.note(node_, prober->table().method());
    probe_with(prober, flow, node_, condition_for(flow));
    if (!shape_->tracks(Side::build)) return flow;
    flow.segment.reset();
    constexpr std::size_t morsel_rows = 16 * batch_rows;
    const auto finish = [prober, count = rows.rows](std::size_t morsel, const Emit& emit) {
      prober->finish({morsel * morsel_rows, std::min(count, (morsel + 1) * morsel_rows)}, emit);
    };
    Logbook* const logbook = execution_.logbook();
    const auto kept = logbook != nullptr ? logbook->keep(*prober) : nullptr;
    flow.sources.push_back({in_turns(divide_up(rows.rows, morsel_rows), cluster.size()), finish,
                            [prober, kept, &cluster] { prober->share_flags(cluster); }});
    return flow;
  }

  StorePointer partitioned(const Flow& flow, const std::vector<std::size_t>& keys,
                           std::size_t count) {
    return execution_.partition(flow, count, [&](const Batch& rows) {
      return partitions_of(hashes_of(rows.arranged(keys)), count);
    });
  }

  Flow in_partitions(StorePointer built, std::size_t bytes, const KeyFilters& filters) {
    const std::size_t count = partitions_for(static_cast<double>(bytes) / 64);
    built = partitioned(flow_of(built), shape_->keys.build, count);
    const Flow flow = open_probe(filters, execution_.cluster(), [&](std::size_t slot) {
      Flow keys = flow_of(built);
      keys.arrange({slot});
      return execution_.keep(keys)->whole().columns[0];
    });
    const StorePointer probes = partitioned(flow, shape_->keys.probe, count);
    execution_.note(node_, "hash, in " + counted(count, "partition"));
    const auto run = [built, probes, shape = shape_, condition = condition_for(flow), &node = node_,
                      &execution = execution_, rows = flow.rows / static_cast<double>(count)](
                         std::size_t bin, const Emit& emit) {
      const auto prober = std::make_shared<Prober>(
          shape, JoinTable(built->whole({bin, bin + 1}), shape->keys, nullptr, execution.memory()),
          execution.context());
      Flow own{probes->columns(),
               {{{0}, [&](std::size_t, const Emit& take) { probes->read(bin, take); }}},
               rows,
               execution.coprocessor()};
      probe_with(prober, own, node, condition);
      bool wants_more = true;
      own.sources[0].run(bin, [&](const Batch& batch) { return wants_more = emit(batch); });
      if (wants_more && shape->tracks(Side::build))
        prober->finish({0, prober->table().rows().rows}, emit);
    };
    return {node_.columns, {{in_turns(count, execution_.cluster().size()), run}}};
  }

  Execution& execution_;
  const Node& node_;
  Plan build_;
  Plan probe_;
  std::shared_ptr<JoinShape> shape_ =
      std::make_shared<JoinShape>(JoinShape{node_.join, node_.builds_left});
  std::map<Side, Exprs> keys_;
  std::map<Side, Exprs> bounds_;
  Exprs others_;
  std::shared_ptr<const KeySet> first_key_;
};
}  // namespace

Flow open_join(Execution& execution, const Node& node, const KeyFilters& filters) {
  return Join(execution, node).open(filters);
}
}  // namespace whorl::sql
