# Queries, on tables of any origin. io/query.hpp is the way in.
add_library(whorl_sql STATIC
  bind/expressions.cpp
  bind/from.cpp
  bind/grouping.cpp
  bind/select.cpp
  bind/sets.cpp
  bind/subqueries.cpp
  bind/syntax.cpp
  bind/windows.cpp
  execute/aggregate.cpp
  execute/execution.cpp
  execute/flow.cpp
  execute/frames.cpp
  execute/groups.cpp
  execute/join.cpp
  execute/join_table.cpp
  execute/key_set.cpp
  execute/order.cpp
  execute/prober.cpp
  execute/scan.cpp
  execute/sort.cpp
  execute/store.cpp
  execute/window.cpp
  expression/aggregates.cpp
  expression/arithmetic.cpp
  expression/casts.cpp
  expression/comparisons.cpp
  expression/dates.cpp
  expression/evaluate.cpp
  expression/expression.cpp
  expression/functions.cpp
  expression/math.cpp
  expression/patterns.cpp
  expression/statistics.cpp
  expression/texts.cpp
  plan/conditions.cpp
  plan/decorrelate.cpp
  plan/estimates.cpp
  plan/explain.cpp
  plan/join_order.cpp
  plan/optimize.cpp
  plan/plan.cpp
  plan/prune.cpp
  query.cpp
  table.cpp
  values/calendar.cpp
  values/spelling.cpp
  values/type.cpp
  values/vector.cpp)
target_link_libraries(whorl_sql
  PUBLIC whorl::engine
  PRIVATE fmt::fmt ICU::uc ${PG_QUERY_LIBRARY} ${RE2_LIBRARY}
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_property(GLOBAL APPEND PROPERTY whorl_parts whorl_sql)
