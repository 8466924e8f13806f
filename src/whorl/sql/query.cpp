#include "whorl/sql/query.hpp"

#include "whorl/sql/bind/binder.hpp"
#include "whorl/sql/execute/execution.hpp"
#include "whorl/sql/expression/evaluate.hpp"

namespace whorl::sql {
Query::Query(std::string text, const Catalog& catalog) {
  const Statement statement(std::move(text));
  const Relation result = Binder(statement, catalog, registry_).query(statement.select(), nullptr);
  if (result.attributes.empty()) throw InputError("a query without columns is not supported");
  columns_ = result.columns();
  for (const Attribute& one : result.attributes)
    fields_.push_back({one.name, one.column.type.is_text() ? Kind::text : one.column.type});
  plan_ = optimize(result.plan, columns_, registry_);
}

std::size_t Query::run(Context& context, const std::function<bool(const Batch&)>& take) const {
  return run(context, take, false);
}

void Query::run_for_all(Context& context, const std::function<bool(const Batch&)>& take) const {
  run(context, take, true);
}

std::size_t Query::run(Context& context, const std::function<bool(const Batch&)>& take,
                       bool is_for_all) const {
  Cluster& cluster = context.cluster();
  Execution execution(context, false);
  Flow flow = execution.open(plan_);
  flow.arrange(slots_of(columns_, flow.columns));
  std::size_t rows = 0;
  auto wave = std::make_unique<Store>(columns_, context.memory());
  execution.drain(
      flow,
      [&](std::size_t place, const Execution::Pull& pull) {
        in_runs(pull, batch_rows / 2, [&](const Batch& batch) { wave->add(0, place, batch); });
      },
      4 * cluster.allreduce(context.threads().count(), Sum{}),
      [&] {
        const auto done = std::exchange(wave, std::make_unique<Store>(columns_, context.memory()));
        done->regroup(cluster, 1);
        if (is_for_all) done->broadcast(cluster);
        rows += done->rows();
        bool wants_more = true;
        cluster.together([&] { wants_more = done->read(0, take); });
        cluster.broadcast(wants_more);
        return wants_more;
      });
  return rows;
}

std::string Query::explain() const { return sql::explain(plan_, registry_, nullptr); }

std::string Query::analyze(Context& context) const {
  Execution execution(context, true);
  execution.drain(execution.open(plan_), [](std::size_t, const Execution::Pull& pull) {
    pull([](const Batch&) { return true; });
  });
  return sql::explain(plan_, registry_, [&](const Node& node) { return execution.actual(node); });
}
}  // namespace whorl::sql
