#include "whorl/sql/execute/execution.hpp"

#include <fmt/format.h>

#include <bit>
#include <chrono>

#include "whorl/core/words.hpp"
#include "whorl/sql/device/segment.hpp"
#include "whorl/sql/execute/groups.hpp"
#include "whorl/sql/expression/evaluate.hpp"

namespace whorl::sql {
namespace {
constexpr std::size_t most_rounds = 2'000'000;

std::uint64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// For an input whose `values` become the columns that are `made`, beside those that it passes on.
KeyFilters renamed(KeyFilters filters, const Columns& made, const Exprs& values) {
  for (KeyFilter& filter : filters) {
    const std::size_t at = std::ranges::find(made, filter.column, &Column::id) - made.begin();
    if (at < made.size()) filter.column = values[at]->is_column() ? values[at]->column : 0;
  }
  return filters;
}

Flow renamed(Flow flow, const Columns& sources, const Columns& made) {
  flow.arrange(slots_of(sources, flow.columns));
  flow.columns = made;
  return flow;
}

Flow projected(Flow flow, const Node& node) {
  const Substitution made = substitution(node.made, node.values);
  Exprs values;
  for (const Column& one : node.columns)
    values.push_back(made.contains(one.id) ? made.at(one.id) : column(one));
  flow.arrange(flow.provide(values));
  flow.columns = node.columns;
  return flow;
}

/// Of rows that all ranks have.
Flow flow_of(const Batch& rows, const Columns& columns, std::size_t ranks) {
  constexpr std::size_t morsel_rows = 32 * batch_rows;
  const auto run = [=](std::size_t morsel, const Emit& emit) {
    emit_all(rows.slice(morsel * morsel_rows,
                        std::min(rows.rows - morsel * morsel_rows, std::size_t{morsel_rows})),
             emit);
  };
  return {columns, {{in_turns(divide_up(rows.rows, morsel_rows), ranks), run}}};
}
}  // namespace

// What is at rest must leave room for the tables and batches that are being worked on.
Execution::Execution(Context& context, const GpuOptions& options, bool measures, Logbook* logbook)
    : context_(context),
      measures_(measures),
      logbook_(logbook),
      reserved_(context.memory().reserve(context.memory().budget_bytes() / 3)) {
  if (context.gpu() != nullptr)
    cluster().together(
        [&] { coprocessor_ = std::make_unique<Coprocessor>(context, options, measures); });
}

Flow Execution::open(const Plan& plan, const KeyFilters& filters) {
  const std::uint64_t start = measures_ ? now() : 0;
  const bool is_kept = is_in_round_ && !changes_with_rounds(*plan);
  const Node* const consumer = std::exchange(opening_, plan.get());
  Flow flow = is_kept ? open_once(plan) : open_step(plan, filters_on(filters, plan->columns));
  flow.rows = plan->rows;
  flow.coprocessor = coprocessor_.get();
  flow.node = plan.get();
  flow.arrange(slots_of(plan->columns, flow.columns));
  flow.node = opening_ = consumer;
  if (!measures_ || is_kept) return flow;
  // Later steps may join the segment, so only that can tell what comes out of this one.
  if (flow.segment) return flow.segment->count_rows(counts_[plan.get()].rows), flow;
  Counts& counts = counts_[plan.get()];
  counts.nanoseconds += (now() - start) * context_.threads().count();
  for (Source& source : flow.sources) {
    source.run = [&counts, inner = std::move(source.run)](std::size_t morsel, const Emit& emit) {
      std::uint64_t since = now();
      inner(morsel, [&](const Batch& batch) {
        counts.nanoseconds += now() - since;
        counts.rows += batch.rows;
        const bool wants_more = emit(batch);
        since = now();
        return wants_more;
      });
      counts.nanoseconds += now() - since;
    };
  }
  return flow;
}

Flow Execution::open_step(const Plan& plan, const KeyFilters& filters) {
  const Node& node = *plan;
  switch (node.step) {
    case Step::scan:
      return open_scan(*this, node, filters);
    case Step::filter:
      return filtered(open(node.inputs[0], filters), node.conditions, node.columns);
    case Step::project:
      return projected(open(node.inputs[0], renamed(filters, node.made, node.values)), node);
    case Step::join:
      return open_join(*this, node, filters);
    case Step::aggregate:
      return open_aggregate(*this, node, filters_on(filters, node.keys));
    case Step::window:
      return open_window(*this, node, filters_on(filters, node.keys));
    case Step::sort:
      return open_sort(*this, node, filters);
    case Step::limit:
      return limited(*this, open(node.inputs[0]), node.offset, node.count);
    case Step::append:
      return open_append(node, filters);
    case Step::shared:
      return renamed(open_once(node.inputs[0]), node.sources[0], node.made);
    case Step::recursion:
      return open_recursion(node);
    case Step::working:
      break;
  }
  return flow_of(last_rounds_.at(node.label), node.made, cluster().size());
}

Flow Execution::open_once(const Plan& plan) {
  if (!kept_.contains(plan.get())) {
    const bool was_in_round =
        std::exchange(is_in_round_, is_in_round_ && changes_with_rounds(*plan));
    kept_.emplace(plan.get(), keep(open(plan)));
    is_in_round_ = was_in_round;
  }
  return flow_of(kept_.at(plan.get()));
}

Flow Execution::open_append(const Node& node, const KeyFilters& filters) {
  Flow all{node.made};
  for (std::size_t at = 0; at < node.inputs.size(); ++at) {
    Flow part =
        open(node.inputs[at], renamed(filters, node.made, as_expressions(node.sources[at])));
    std::ranges::move(renamed(std::move(part), node.sources[at], node.made).sources,
                      std::back_inserter(all.sources));
  }
  return all;
}

// Every rank keeps all rows so far.
Flow Execution::open_recursion(const Node& node) {
  const bool was_in_round = is_in_round_;
  const std::size_t most_bytes = cluster().allreduce(memory().budget_bytes(), Min{}) / 6;
  GroupTable distinct;
  Builder all;
  const auto so_far = [&]() -> const Batch& {
    return node.is_distinct ? distinct.keys() : all.batch();
  };
  for (std::size_t round = 0, bytes = 0;; ++round) {
    const std::size_t side = std::min<std::size_t>(round, 1);
    const auto found = keep(renamed(open(node.inputs[side]), node.sources[side], node.made));
    std::erase_if(kept_, [&](const auto& entry) { return entry.first->free.contains(node.label); });
    if (round == most_rounds || bytes + found->bytes() > most_bytes) {
      throw InputError(
          fmt::format("a recursive query has not ended after {} rounds and {} rows; it may have {} "
                      "rounds, and a sixth of --memory",
                      grouped(round), grouped(so_far().rows), grouped(most_rounds)));
    }
    found->broadcast(cluster());
    const std::size_t before = so_far().rows;
    node.is_distinct ? void(distinct.insert(found->whole())) : all.append(found->whole());
    if (so_far().rows == before) break;
    bytes += found->bytes() / found->rows() * (so_far().rows - before);
    last_rounds_[node.label] = so_far().slice(before, so_far().rows - before);
    is_in_round_ = true;
  }
  is_in_round_ = was_in_round;
  return flow_of(so_far(), node.made, cluster().size());
}

void Execution::drain(const Flow& flow, const std::shared_ptr<Store>& store, const Work& work,
                      std::size_t widest, const std::function<bool()>& goes_on) {
  std::size_t next = 0;
  std::size_t wave = goes_on ? 1 : widest;
  for (const Source& source : flow.sources) {
    if (source.prepare) source.prepare();
    const Range all{next, next + source.owners.size()};
    const auto run = [&](Range places) { run_morsels(source, all.begin, places, work); };
    while (next < all.end) {
      const std::size_t end = next + std::min(wave, all.end - next);
      if (logbook_ == nullptr) run({std::exchange(next, end), end});
      while (next < end) next += logbook_->advance(*store, {next, end}, all.end, run);
      if (goes_on && !goes_on()) return;
      wave = widest / 2 < wave ? widest : 2 * wave;
    }
  }
}

void Execution::run_morsels(const Source& source, std::size_t first_place, Range places,
                            const Work& work) {
  std::vector<std::size_t> own;
  for (std::size_t place = places.begin; place < places.end; ++place) {
    if (source.owners[place - first_place] == cluster().rank()) own.push_back(place - first_place);
  }
  context_.for_ranges_or_stop(own.size(), 1, [&](Range task) {
    const std::size_t morsel = own[task.begin];
    context_.report({"querying", "morsels", static_cast<double>(morsel),
                     static_cast<double>(source.owners.size())});
    work(first_place + morsel, [&](const Emit& emit) {
      source.run(morsel,
                 [&](const Batch& batch) { return emit(batch) && !context_.is_asked_to_stop(); });
    });
  });
}

std::shared_ptr<Store> Execution::keep(const Flow& flow) {
  auto store = std::make_shared<Store>(flow.columns, memory());
  drain(flow, store, [&](std::size_t place, const Pull& pull) {
    in_runs(pull, batch_rows / 2, [&](const Batch& rows) { store->add(place, place, rows); });
  });
  store->settle(cluster());
  return store;
}

std::shared_ptr<Store> Execution::partition(const Flow& flow, std::size_t count,
                                            const Binning& binning) {
  auto store = std::make_shared<Store>(flow.columns, memory());
  drain(flow, store, [&](std::size_t place, const Pull& pull) {
    in_runs(pull, std::min(256 * count, 16 * batch_rows),
            [&](const Batch& rows) { store->split(place, rows, binning(rows), count); });
  });
  store->regroup(cluster(), cluster().size());
  return store;
}

void Execution::note(const Node& node, std::string method) {
  if (measures_) counts_[&node].method = std::move(method);
}

Actual Execution::actual(const Node& node) {
  const Counts& counts = counts_[&node];
  const auto [on_cpu, on_gpu] = coprocessor_ ? coprocessor_->rows_of(node) : Coprocessor::Rows{};
  const auto total = [&](std::uint64_t count) { return cluster().allreduce(count, Sum{}); };
  return {total(counts.rows),
          cluster().allreduce(counts.nanoseconds / context_.threads().count(), Max{}),
          counts.method, total(on_cpu), total(on_gpu)};
}

Flow filtered(Flow flow, const Exprs& conditions, const Columns& columns) {
  const Exprs tests = located(conditions, flow.columns);
  const std::vector<std::size_t> slots = slots_of(columns, flow.columns);
  const auto stage = [tests, slots](const Batch& batch, const Emit& emit) {
    Selection kept;
    for (const Expr& test : tests) narrow(kept, *test, batch);
    if (!kept) return emit(batch.arranged(slots));
    return kept->empty() || emit(batch.arranged(slots).take(*kept));
  };
  flow.then(columns, stage, [&] { return device::selection(tests, slots); });
  return flow;
}

void in_runs(const Execution::Pull& pull, std::size_t rows,
             const std::function<void(const Batch&)>& take, std::size_t most) {
  Builder waiting;
  std::size_t total = 0;
  pull([&](const Batch& batch) {
    if (waiting.rows() == 0 && batch.rows >= rows) {
      take(batch);
    } else {
      waiting.append(batch);
      if (waiting.rows() >= rows) take(std::exchange(waiting, {}).batch());
    }
    return (total += batch.rows) < most;
  });
  if (waiting.rows() > 0) take(waiting.batch());
}

std::size_t partitions_for(double rows) {
  constexpr double rows_in_each = 1 << 17;
  return std::bit_ceil(
      static_cast<std::size_t>(std::clamp<double>(rows / rows_in_each, 64, most_partitions)));
}

KeyFilters filters_on(const KeyFilters& filters, const Columns& columns) {
  KeyFilters own;
  std::ranges::copy_if(filters, std::back_inserter(own), [&](const KeyFilter& filter) {
    return std::ranges::count(columns, filter.column, &Column::id) > 0;
  });
  return own;
}
}  // namespace whorl::sql
