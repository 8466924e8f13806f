#include "sql_operators.hpp"

#include <cstdio>

#include "timing.hpp"
#include "whorl/sql/query.hpp"
#include "whorl/sql/values/spelling.hpp"

namespace whorl::bench {
namespace {
using namespace sql;

TablePointer random_table(const std::string& name, std::size_t rows, std::size_t keys) {
  Batch batch{rows, {{Kind::bigint, rows}, {Kind::bigint, rows}, {Kind::bigint, rows}}};
  for (std::size_t row = 0; row < rows; ++row) {
    batch.columns[0].cells<Word>()[row] = static_cast<Word>(row);
    batch.columns[1].cells<Word>()[row] = static_cast<Word>(scramble(row) % keys);
    batch.columns[2].cells<Word>()[row] = static_cast<Word>(scramble(~row) % 1000);
  }
  return table_of(name, {{"id", Kind::bigint}, {"k", Kind::bigint}, {"v", Kind::bigint}}, batch);
}
}  // namespace

void time_sql_operators(Context& on_gpu, std::size_t rows, int runs) {
  const std::map<std::string, TablePointer> tables{
      {"large", random_table("large", rows, rows / 8)},
      {"small", random_table("small", rows / 16, rows / 8)}};
  Cluster alone;
  Context on_cpu(alone, {.device = Device::cpu});
  std::printf("\nSQL operators on %zu rows, in ms%22s%12s%20s\n", rows, "CPU", "GPU",
              "without copies");
  for (const auto& [name, text] : std::initializer_list<std::pair<const char*, const char*>>{
           // The scan would take a filter on a table that is read once.
           {"filter",
            "with t as (select k, v from large) select sum(v) from (select v from t where (k + v) "
            "% 3 = 0 union all select v from t where k < v) u"},
           {"hash join", "select sum(a.v * b.v) from large a join small b on a.k + 1 = b.id"},
           {"sort-merge join",
            "select sum(a.v * b.v) from large a join small b on a.k between 2 * b.id and 2 * b.id "
            "+ 2"},
           {"nested loops",
            "select count(*) from large a join (select * from small limit 16) b on a.v + b.v = "
            "999"},
           {"group", "select max(total) from (select sum(k) as total from large group by v) t"},
           {"sort",
            "select sum(id) from (select id from (select id from large order by k, v) s limit "
            "1000000000000) t"}}) {
    const Query query(text, [&](const std::string& table, bool) { return tables.at(table); });
    std::string answer;
    const auto run = [&](Context& context, bool measures) {
      return query.run(context,
                       [&](const Batch& batch) {
                         return answer.clear(), append_value(answer, batch.columns[0], 0), true;
                       },
                       {.gpu = {.takes_all = true}, .measures = measures});
    };
    const double cpu_seconds = best_seconds(runs, [&] { run(on_cpu, false); });
    const std::string expected = answer;
    const double gpu_seconds = best_seconds(runs, [&] { run(on_gpu, false); });
    require(answer == expected, name);
    double copying = 0;
    const double measured = best_seconds(1, [&] { copying = run(on_gpu, true).copying_seconds; });
    std::printf("  %-44s%12.2f%12.2f%20.2f\n", name, 1e3 * cpu_seconds, 1e3 * gpu_seconds,
                1e3 * (measured - copying));
  }
}
}  // namespace whorl::bench
