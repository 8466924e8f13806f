#include "whorl/sql/query.hpp"

#include "whorl/sql/bind/binder.hpp"
#include "whorl/sql/execute/execution.hpp"
#include "whorl/sql/expression/evaluate.hpp"

namespace whorl::sql {
namespace {
std::size_t deliver(Execution& execution, const Flow& flow,
                    const std::function<bool(const Batch&)>& take, bool is_for_all) {
  Cluster& cluster = execution.cluster();
  std::size_t rows = 0;
  auto wave = std::make_shared<Store>(flow.columns, execution.memory());
  execution.drain(
      flow, wave,
      [&](std::size_t place, const Execution::Pull& pull) {
        if (!take) return pull([](const Batch&) { return true; });
        in_runs(pull, batch_rows / 2, [&](const Batch& batch) { wave->add(0, place, batch); });
      },
      4 * cluster.allreduce(execution.context().threads().count(), Sum{}),
      [&] {
        const auto done =
            std::exchange(wave, std::make_shared<Store>(flow.columns, execution.memory()));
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
}  // namespace

Query::Query(std::string text, const Catalog& catalog, const Library& library) {
  const Statement statement(std::move(text));
  const Relation result =
      Binder(statement, catalog, library, registry_).query(statement.select(), nullptr);
  if (result.attributes.empty()) throw InputError("a query without columns is not supported");
  columns_ = result.columns();
  for (const Attribute& one : result.attributes)
    fields_.push_back({one.name, one.column.type.is_text() ? Kind::text : one.column.type});
  plan_ = optimize(result.plan, columns_, registry_);
}

std::string Query::explain() const { return sql::explain(plan_, registry_, nullptr); }

Query::Outcome Query::run(Context& context, const std::function<bool(const Batch&)>& take,
                          const Options& options) const {
  std::optional<Logbook> logbook;
  if (context.checkpoint().is_on() && take && !options.measures)
    logbook.emplace(context, sql::explain(plan_, registry_, nullptr, /*names_tables=*/false));
  Execution execution(context, options.gpu, options.measures, logbook ? &*logbook : nullptr);
  Flow flow = execution.open(plan_);
  flow.arrange(slots_of(columns_, flow.columns));
  Outcome outcome{deliver(execution, flow, take, options.is_for_all)};
  if (logbook) logbook->finish();
  if (const Coprocessor* gpu = execution.coprocessor())
    outcome.copying_seconds = gpu->copying_seconds();
  if (!options.measures && context.gpu() == nullptr) return outcome;
  outcome.plan = sql::explain(plan_, registry_, [&](const Node& node) {
    return outcome.steps.emplace_back(name_of(node), execution.actual(node)).second;
  });
  return outcome;
}
}  // namespace whorl::sql
