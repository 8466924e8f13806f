#include <fmt/format.h>

#include "on_gpu.hpp"
#include "whorl/core/error.hpp"
#include "whorl/sql/query.hpp"
#include "whorl/sql/values/spelling.hpp"

namespace whorl::sql {
namespace {
/// Each kind of cell, with NULLs, in a table that is computed once.
std::string with_table(std::size_t rows, const std::string& query) {
  return fmt::format(
      "with t as (select i, nullif(i * 7919 % 211, 5) as k, ((i * 31 % 1000) * 0.25)::numeric(9, "
      "2) as d,"
      " case i % 50 when 0 then 'nan' when 1 then '-0' when 2 then null else (i % 97 - 40) * 10 ^ "
      "(i % 31 - 15) end as x,"
      " case when i % 9 > 0 then repeat('é', (i % 11)::int) || i % 13 end as s, date '1899-12-01' "
      "+ (i * 37 % 80000)::int as day"
      " from generate_series(1::bigint, {}) i limit all), u as (select * from t where i % 40 = 0) "
      "{}",
      rows, query);
}

struct Result {
  [[nodiscard]] std::string device_of(std::string_view step) const {
    for (const auto& [name, actual] : outcome.steps) {
      if (name.ends_with(step) && actual.on_gpu > 0) return actual.device();
    }
    return "cpu";
  }
  std::string text;
  Query::Outcome outcome;
};

Result result_of(Context& context, const std::string& query, const GpuOptions& gpu = {}) {
  Result result;
  const auto take = [&](const Batch& batch) {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      for (const Vector& column : batch.columns)
        column.is_null(row) ? void(result.text += "|null")
                            : append_value(result.text += '|', column, row);
      result.text += '\n';
    }
    return true;
  };
  result.outcome =
      Query(query, [](const std::string&, bool) { return nullptr; }).run(context, take, {gpu});
  return result;
}

class GpuSql : public test::OnGpu {
 protected:
  static std::string on_cpu(const std::string& query) {
    Cluster alone;
    Context context(alone, {.threads = 2, .device = Device::cpu});
    return result_of(context, query).text;
  }
};

TEST_F(GpuSql, OperatorsGiveTheCpusRowsInItsOrderUnderAnyBudget) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"filter",
       "select * from t where (k in (1, 2, 9) or s like '%é_1%' or x > 'inf') and not d * 3 "
       "between 5 and 9.5"},
      {"project",
       "select coalesce(k, -1) / 7, i % 5, d - 0.125, d / 3, case when k > 99 then s else 'a long "
       "constant text' end,"
       " k is not distinct from 7, x is null or k < 9, extract(year from day), extract(month from "
       "day), extract(day from day) from t"},
      {"project",
       "select (d::float8::double_double + 0.1::float8) / 3, (i::float8::quad_double / 7 * 3 - "
       "1)::float8 from t"},
      {"join", "select t.i, u.s from t join u on t.k = u.k and t.d > u.d"},
      {"join", "select t.i, u.i from t join u on t.s is not distinct from u.s and t.x = u.x"},
      {"left join", "select t.i, u.s from t left join u on t.k = u.k + 100"},
      {"left join", "select u.i, t.s from u left join t on t.i = u.k and t.d > 9"},
      {"full join", "select t.i, u.i from t full join u on t.i between u.i * 2 and u.i * 2 + 3"},
      {"join", "select t.i, u.i from t join u on t.i + u.k = 777 or t.day = u.day where t.i < 900"},
      {"semi join", "select i from t where k in (select k from u)"},
      {"anti join",
       "select i from u where not exists (select 1 from t where t.k = u.k and t.d < u.d - 200)"},
      {"mark join", "select s in (select s from u where k < 9) from t"},
      {"aggregate",
       "select s, k % 3, count(*), count(x), sum(d), avg(k), min(x), max(s), min(day), "
       "any_value(k) from t group by 1, 2"},
      {"aggregate",
       "select k, exact_sum(x), exact_avg(x), sum(x::double_double / 3), avg(x::quad_double / 7) "
       "from t where x <> 'nan' group by k"},
      {"sort", "select i from t order by i * 7919 % 12007 desc, s"},
      {"sort", "select * from t order by s desc nulls last, d limit 9"},
      {"sort", "select * from t order by x nulls first, i limit 300"},
      {"sort", "select * from t order by round((d - 99) * 1e25) desc, k limit 5"},
      {"scan", "select i from generate_series(1, 9000) i where 99 / (i - 5) > 0 and i <> 5"}};
  for (const auto& [step, text] : cases) {
    const std::string query = with_table(12'000, text.find(" u") == std::string::npos
                                                     ? fmt::format("({0}) union all ({0})", text)
                                                     : text);
    const std::string expected = on_cpu(query);
    for (const std::size_t budget : {0, 200 << 10}) {
      Context context = open(budget);
      const Result found = result_of(context, query, {.takes_all = true});
      EXPECT_TRUE(found.text == expected) << text;
      EXPECT_EQ(found.device_of(step), "gpu") << found.outcome.plan;
    }
  }
}

TEST_F(GpuSql, ShortRunsOfTiesAreToldAsTheCpus) {
  const std::string query = with_table(12'000, "select i from t order by d desc, s");
  Context context = open();
  const Result found = result_of(context, query, {.takes_all = true});
  EXPECT_TRUE(found.text == on_cpu(query));
  EXPECT_EQ(found.device_of("sort"), "both");
}

TEST_F(GpuSql, AFilterAProjectionAndASortShareOneUpload) {
  constexpr std::size_t rows = 200'000;
  const std::string query = fmt::format(
      "select i * i % 100003 from generate_series(1::bigint, {}) i where i % 9 > 0 order by 1 "
      "limit 3",
      rows);
  Context context = open();
  const Result found = result_of(context, query, {.takes_all = true});
  EXPECT_EQ(found.text, on_cpu(query));
  for (const char* const step : {"scan", "project", "sort"})
    EXPECT_NE(found.device_of(step), "cpu") << found.outcome.plan;
  EXPECT_LT(context.gpu()->uploaded_bytes(), (sizeof(Word) + 1) * rows);
}

TEST_F(GpuSql, TheCpuHasTheLastWordOnErrorsAndLargeNumbers) {
  Context context = open();
  EXPECT_THAT([&] { result_of(context, with_table(3000, "select 1 / (k - 9) from t"), {true}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("division by zero")));
  const std::string query = with_table(3000, "select sum(d * 1e20 * i) from t");
  EXPECT_EQ(result_of(context, query, {true}).text, on_cpu(query));
}

TEST_F(GpuSql, RatesDecideThePlaceAndNeverTheBytes) {
  const std::string query =
      "select k, sum(x) from (select i * i % 100003 as k, 0.1::float8 * i as x from "
      "generate_series(1::bigint, 600000) i) t group by k";
  const std::string expected = on_cpu(query);
  for (const auto& [gpu_work, device] : {std::pair{1e6, "cpu"}, {1e9, "both"}, {1e12, "gpu"}}) {
    Context context = open();
    const Result found =
        result_of(context, query, {.rates = device::Rates{1e9, gpu_work, 1e12, 1e12, 1e9}});
    EXPECT_EQ(found.device_of("project"), device);
    EXPECT_TRUE(found.text == expected);
  }
}

TEST_F(GpuSql, SmallDataIsNotWorthMeasuringTheGpu) {
  Context context = open();
  result_of(context, with_table(1000, "select k, count(*) from t group by k order by k"));
  EXPECT_LT(context.gpu()->uploaded_bytes(), 100);
  const std::string large =
      "select sum(i * i % 7 + i / 3 - i % 5) from generate_series(1::bigint, 2000000) i";
  EXPECT_EQ(result_of(context, large).text, on_cpu(large));
  EXPECT_GT(context.gpu()->uploaded_bytes(), 1 << 20);
}

TEST(SqlPlacement, NeighboursShareTheirCopies) {
  using device::place;
  const device::Rates rates{
      .cpu_work = 1, .gpu_work = 100, .uploaded_bytes = 1, .downloaded_bytes = 1, .starts = 1e9};
  const device::Cost light{.work = 1, .input_bytes = 10, .output_bytes = 10};
  EXPECT_EQ(place(std::vector(1, light), rates).share, 0);
  EXPECT_EQ(place(std::vector(20, light), rates).steps, (Range{0, 20}));
  EXPECT_NEAR(place(std::vector(20, light), rates).share, 20 / 40.2, 1e-6);
  const std::vector<device::Cost> steps{{1, 1000, 1}, {500, 1, 1}, {1, 1, 1000}};
  EXPECT_EQ(place(steps, rates), (device::Placement{{1, 2}, 1}));
  EXPECT_EQ(place(std::vector<device::Cost>{{500, 1, 1, 600}}, rates).share, 0);
}
}  // namespace
}  // namespace whorl::sql
