#pragma once
#include <limits>
#include <optional>

#include "whorl/sql/expression/aggregates.hpp"
#include "whorl/sql/expression/expression.hpp"
#include "whorl/sql/table.hpp"

namespace whorl::sql {
/// `shared` reads an input that several nodes have, and that is computed once. `working` reads the
/// last round's rows of the `recursion` with its label.
enum class Step : std::uint8_t {
  scan,
  filter,
  project,
  join,
  aggregate,
  window,
  sort,
  limit,
  append,
  shared,
  recursion,
  working,
};

/// A `mark` join adds to each left row whether it has a partner.
enum class JoinKind : std::uint8_t { inner, left, full, semi, anti, mark };

struct SortKey {
  Column column;
  bool descends = false;
  bool has_nulls_first = false;
};

struct Frame {
  enum class Unit : std::uint8_t { rows, groups, range };
  /// How far after the current row each end is. Nothing is unbounded. For a range, it is 1 unless
  /// it is the current row, and the call has the values.
  std::optional<Word> start;
  std::optional<Word> end = 0;
  Unit unit = Unit::groups;
};

struct WindowCall {
  /// For a function that is no aggregate, it has only a name, arguments and a type.
  AggregateCall function;
  Frame frame;
  Exprs range;  ///< The key, and its values at the frame's ends.
};

struct Node;
using Plan = std::shared_ptr<const Node>;

struct Node {
  static constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max() / 2;

  Step step = Step::scan;
  std::vector<Plan> inputs;
  Columns made;      ///< One for each field, value, aggregate, window, source or mark.
  Exprs conditions;  ///< Of a scan, a filter or a join.
  TablePointer table;
  std::vector<std::size_t> fields;
  Exprs values;
  bool hides_input = false;
  JoinKind join = JoinKind::inner;
  bool builds_left = false;
  bool has_sunk = false;  ///< A semi or anti join is as far down as it can go.
  Columns keys;           ///< Of groups or partitions.
  std::vector<AggregateCall> aggregates;
  std::vector<WindowCall> windows;
  std::vector<SortKey> order;
  std::size_t offset = 0;
  std::size_t count = no_limit;
  std::vector<Columns> sources;  ///< For each input, the columns that become those that are made.
  int label = 0;                 ///< Below zero.
  bool is_distinct = false;

  // finish() works these out.
  Columns columns;
  Ids free;  ///< Columns of enclosing queries, and labels, that it needs.
  int depth = 0;

  double rows = 1;  ///< The planner's estimate.
};

/// What is known of all columns of a query.
class Registry {
 public:
  struct Facts {
    std::string name;
    double domain = 0;  ///< How many values it may have in its table. 0 is unknown.
    double table_rows = 0;
  };

  Column add(Type type, std::string name);
  Columns add_like(const Columns& columns);
  [[nodiscard]] Facts& operator[](int id) { return facts_.at(id); }
  [[nodiscard]] const Facts& operator[](int id) const { return facts_.at(id); }

 private:
  std::vector<Facts> facts_{1};
};

/// Throws InputError if the plan is too deep.
[[nodiscard]] Plan finish(Node node);
/// All that the node could pass on.
[[nodiscard]] Columns natural_columns(const Node& node);
/// The ids that the node itself reads.
[[nodiscard]] Ids used_by(const Node& node);
void substitute_in(Node& node, const Substitution& columns);

/// Whether it reads the last round of a recursion around it.
[[nodiscard]] inline bool changes_with_rounds(const Node& node) {
  return !node.free.empty() && *node.free.begin() < 0;
}

template <class Item>
[[nodiscard]] std::vector<Item> operator+(std::vector<Item> first,
                                          const std::vector<Item>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}
[[nodiscard]] Exprs as_expressions(const Columns& columns);
[[nodiscard]] Substitution substitution(const Columns& from, const Exprs& to);
/// That they are pairwise equal, or both NULL.
[[nodiscard]] Exprs same_values(const Columns& one, const Columns& other);

[[nodiscard]] Plan scan(const TablePointer& table, Registry& registry);
[[nodiscard]] Plan filter(Plan input, Exprs conditions);
[[nodiscard]] Plan project(Plan input, Columns made, Exprs values);
[[nodiscard]] Plan join(JoinKind kind, Plan left, Plan right, Exprs conditions, Columns mark = {});
[[nodiscard]] Plan aggregate(Plan input, Columns keys, Columns made = {},
                             std::vector<AggregateCall> calls = {});
[[nodiscard]] Plan sort(Plan input, std::vector<SortKey> order);
[[nodiscard]] Plan shared(Plan body, Columns sources, Columns made);
/// Columns with these values, which `plan` is made to add unless it has them.
[[nodiscard]] Columns columns_for(Plan& plan, const Exprs& values, Registry& registry);
/// Makes `plan` add each row's number among those with its keys, from 1 and in their order.
[[nodiscard]] Column number_rows(Plan& plan, Columns keys, Registry& registry);

/// An expression whose arguments are the values of its `parameters`, and then those that are
/// tested.
struct Subquery {
  Plan plan;
  Columns parameters;
  /// The plan's one row has it. Without one, the expression says whether some row passes the test.
  Expr value;
  Columns tested;
  Expr test;
};

/// Makes `left` and `right` fit for an ordinary join, and returns its conditions. `right` uses the
/// `parameters`, whose values are those of `arguments` in a row of `left`. It is worked out only
/// for rows that pass the guard, if there is one.
[[nodiscard]] Exprs decorrelate(Plan& left, Plan& right, const Columns& parameters,
                                const Exprs& arguments, Registry& registry,
                                const Expr& guard = nullptr);
/// Joins the expression's subqueries to `plan`, and returns it with columns in their place.
[[nodiscard]] Expr unnest(Plan& plan, const Expr& expression, Registry& registry);

/// Moves filters down, orders joins, and drops what the `result` doesn't need.
[[nodiscard]] Plan optimize(const Plan& plan, const Columns& result, Registry& registry);
}  // namespace whorl::sql
