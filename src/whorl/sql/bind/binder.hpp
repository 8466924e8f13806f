#pragma once
#include <deque>

#include "whorl/sql/bind/syntax.hpp"
#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/plan/plan.hpp"

namespace whorl::sql {
/// What a query may call a column.
struct Attribute {
  std::string table;
  std::string name;
  Column column;
  bool is_hidden = false;  ///< By USING. It still answers to its table's name.
  bool is_file = false;    ///< Its table is named after a file, as others may be.
  bool is_extra = false;
};

struct Relation {
  [[nodiscard]] Columns columns() const;

  Plan plan;
  std::vector<Attribute> attributes;
};

struct Ordering {
  bool operator==(const Ordering& other) const {
    return is_same(value, other.value) && descends == other.descends &&
           has_nulls_first == other.has_nulls_first;
  }

  Expr value;
  bool descends = false;
  bool has_nulls_first = false;
};

/// Calls that are met in expressions, where a column stands for each until it is planned.
struct PendingAggregate {
  Column result;
  AggregateCall call;
  bool is_distinct = false;
  std::vector<Ordering> order;
};
struct PendingWindow {
  Column result;
  WindowCall call;
  Exprs keys;
  std::vector<Ordering> order;
};
struct PendingGrouping {
  Column result;
  Exprs keys;
};

/// The names within one SELECT.
struct Scope {
  std::vector<Attribute> attributes;
  const Scope* outer = nullptr;
  std::string_view clause = "this place";
  bool takes_aggregates = false;
  bool takes_windows = false;
  const Syntax* named_windows = nullptr;
  std::vector<PendingAggregate> aggregates;
  std::vector<PendingWindow> windows;
  std::vector<PendingGrouping> groupings;
};

/// Places among the keys of a GROUP BY.
using GroupingSet = std::set<std::size_t>;

struct Target {
  std::string name;
  Expr value;
};

/// Turns syntax into a plan without subqueries. All its members throw InputError.
class Binder {
 public:
  Binder(const Statement& statement, const Catalog& catalog, const Library& library,
         Registry& registry)
      : statement_(statement), catalog_(catalog), library_(library), registry_(registry) {}

  /// In a side of a set operation, literals stay `unknown` until they meet the other side.
  [[nodiscard]] Relation query(const Syntax& node, const Scope* outer, bool keeps_unknown = false);

 private:
  struct NamedQuery {
    std::string name;
    Relation relation;
    int label = 0;  // If the name means the last round of a recursion.
  };
  /// The expressions of a SELECT that come after its grouping.
  struct Outputs {
    std::vector<Target> targets;
    Exprs having;
    Exprs distinct_on;
    std::vector<Ordering> order;
  };

  [[noreturn]] void fail(const Syntax& node, std::string_view message) const;
  [[noreturn]] void refuse(const Syntax& node, std::string_view construct) const;
  /// Gives errors the node's place, unless they have one.
  template <class Work>
  // NOLINTNEXTLINE(modernize-use-nodiscard): it may be void.
  auto placing(const Syntax& node, const Work& work) const try {
    return work();
  } catch (const PlacedError&) {
    throw;
  } catch (const InputError& error) {
    fail(node, error.what());
  }

  // select.cpp
  Relation select(const Syntax& node, const Scope* outer, bool keeps_unknown);
  Outputs outputs(const Syntax& node, Scope& scope, bool keeps_unknown);
  void add_targets(const Syntax& node, Scope& scope, std::vector<Target>& targets);
  Expr output_or_expression(const Syntax& node, Scope& scope, const std::vector<Target>& targets);
  Relation finish_select(const Syntax& node, Plan plan, const Outputs& outputs);
  [[nodiscard]] Ordering ordering(const Syntax& node, const Expr& value) const;
  std::vector<SortKey> sort_keys(Plan& plan, const std::vector<Ordering>& order);
  Columns computed(Plan& plan, Exprs values);
  Plan filtered(Plan plan, const Exprs& conditions);
  Plan limited(const Syntax& node, Plan plan);
  Word count_in(const Syntax& node, std::string_view clause, Word if_null);

  // sets.cpp
  void define(const Syntax& named, bool may_recur, const Scope* outer);
  std::optional<Relation> recursion(const Syntax& named, const Scope* outer);
  Relation set_operation(const Syntax& node, const Scope* outer);
  Relation appended(std::vector<Relation> parts, std::string_view construct);
  void give_common_types(std::vector<Relation>& parts, std::string_view construct);
  Relation values(const Syntax& node, const Scope* outer);

  // from.cpp
  Relation from(const Syntax& items, const Scope* outer);
  Relation table(const Syntax& node, const Scope* outer, const Scope* lateral);
  Relation named_table(const Syntax& node);
  Relation series(const Syntax& node, const Scope* lateral);
  Relation joined(const Syntax& node, const Scope* outer, const Scope* lateral);
  Plan join_sides(JoinKind kind, Plan left, Plan right, Exprs conditions);
  Relation read(const TablePointer& table);
  Relation reread(const Relation& relation);
  void rename(Relation& relation, const std::string& table, const Syntax& names,
              const Syntax& place) const;
  Plan one_row();

  // expressions.cpp
  Expr expression(const Syntax& node, Scope& scope, bool is_null_false = false);
  Expr expression_of_kind(const Syntax& node, Scope& scope, bool is_null_false);
  Exprs expressions(const Syntax& list, Scope& scope);
  Exprs row(const Syntax& node, Scope& scope);
  Expr condition(const Syntax& node, Scope& scope, std::string_view clause);
  [[nodiscard]] Expr literal(const Syntax& node) const;
  [[nodiscard]] const Attribute* find_attribute(const Syntax& node, const Scope& scope,
                                                bool looks_outside = true) const;
  [[nodiscard]] Expr named_column(const Syntax& node, const Scope& scope) const;
  Expr operation(const Syntax& node, Scope& scope);
  Expr conversion(const Syntax& node, Scope& scope);
  Expr case_of(const Syntax& node, Scope& scope);
  Expr function(const Syntax& node, Scope& scope);
  static Expr compare_rows(const std::string& sign, const Exprs& one, const Exprs& other);

  // subqueries.cpp
  Expr subquery(const Syntax& node, Scope& scope, bool is_null_false);
  Expr holds_for_any(const std::string& sign, const Exprs& tested, const Relation& rows,
                     const Scope& scope, bool is_null_false);

  // grouping.cpp
  AggregateCall aggregate_in(const Syntax& node, Scope& scope);
  Expr pending_aggregate(const Syntax& node, Scope& scope);
  std::vector<GroupingSet> grouping_sets(const Syntax& node, Scope& scope,
                                         const std::vector<Target>& targets, Exprs& keys);
  Plan grouped(const Syntax& node, Plan plan, Scope& scope, Outputs& outputs);
  Plan aggregated(Plan plan, const Columns& keys, std::vector<PendingAggregate> pending);
  Plan aggregated_by_sets(const Plan& plan, const Exprs& keys, Columns& columns,
                          const std::vector<GroupingSet>& sets, const Scope& scope);

  // windows.cpp
  Expr pending_window(const Syntax& node, Scope& scope);
  void describe_window(const Syntax& node, Scope& scope, PendingWindow& window, std::size_t depth);
  void describe_frame(const Syntax& node, Scope& scope, PendingWindow& window);
  Plan windowed(Plan plan, std::vector<PendingWindow> windows);

  const Statement& statement_;
  const Catalog& catalog_;
  const Library& library_;
  Registry& registry_;
  std::deque<NamedQuery> named_;
  std::map<const Syntax*, std::string> names_of_subqueries_;
  int labels_ = 0;
};

/// Whether an unquoted word may mean this name, though they differ.
[[nodiscard]] bool is_loosely(std::string_view word, std::string_view name);
[[nodiscard]] inline bool is_star(const Syntax& node) {
  return node.kind == "ColumnRef" && node["fields"].items.back().kind == "A_Star";
}
}  // namespace whorl::sql
