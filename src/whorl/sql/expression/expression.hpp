#pragma once
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "whorl/sql/values/vector.hpp"

namespace whorl::sql {
/// A column of a plan. It keeps its id through all operators that pass it on.
struct Column {
  int id = 0;
  Type type;
  bool operator==(const Column& other) const { return id == other.id; }
};
using Columns = std::vector<Column>;
using Ids = std::set<int>;

struct Expression;
using Expr = std::shared_ptr<const Expression>;
using Exprs = std::vector<Expr>;
struct Subquery;

/// Fills the cells of `result`. If the function is strict, the result has its NULLs already.
using Kernel = std::function<void(std::span<const Vector> arguments, Vector& result)>;

/// All but `call` look only at the rows that they must. The arguments of a `choice` are conditions
/// and values in turn, and a last value for the other rows.
enum class Form : std::uint8_t { column, constant, call, all, any, choice, first, subquery };

struct Expression {
  Form form = Form::constant;
  Type type;
  std::string name;  ///< With the type and the arguments, it tells one function from another.
  Exprs arguments;
  Kernel kernel;
  bool is_strict = true;  ///< Any NULL argument gives NULL.
  int column = 0;
  Vector value;  ///< Of a constant, or the list of an IN.
  std::shared_ptr<const Subquery> subquery;
  std::size_t size = 1;  ///< Its nodes, were none shared.

  [[nodiscard]] bool is_constant() const { return form == Form::constant; }
  [[nodiscard]] bool is_column() const { return form == Form::column; }
  [[nodiscard]] bool is_null() const { return is_constant() && value.is_null(0); }
  [[nodiscard]] bool is_call(std::string_view function) const {
    return form == Form::call && name == function;
  }
  [[nodiscard]] Column as_column() const { return {column, type}; }
};

[[nodiscard]] Expr column(Column source);
[[nodiscard]] Expr constant(Vector value);
[[nodiscard]] Expr null_of(Type type);
[[nodiscard]] Expr flag_constant(bool value);
[[nodiscard]] Expr whole_constant(Word value, Kind kind = Kind::bigint);
[[nodiscard]] Expr text_constant(std::string_view text);
/// The other way: nothing for NULL, and for all but constant text.
[[nodiscard]] std::optional<std::string_view> constant_text(const Expr& value);
/// Works out what is constant, unless that fails: the error is then left to the rows that reach it.
[[nodiscard]] Expr make(Expression expression);
[[nodiscard]] Expr call(std::string name, Type type, Exprs arguments, Kernel kernel,
                        bool is_strict = true);
[[nodiscard]] Expr all_of(Exprs conditions);
[[nodiscard]] Expr any_of(Exprs conditions);

[[nodiscard]] bool is_same(const Expr& one, const Expr& other);
[[nodiscard]] bool are_same(const Exprs& one, const Exprs& other);
/// Of the first that is the same, or else their number.
[[nodiscard]] std::size_t place_among(const Exprs& values, const Expr& wanted);
[[nodiscard]] inline bool has(const Exprs& values, const Expr& wanted) {
  return place_among(values, wanted) < values.size();
}
[[nodiscard]] bool is_flag(const Expr& expression, bool value);
/// The terms of nested ANDs, or of nested ORs.
[[nodiscard]] Exprs terms_of(const Expr& expression, Form form = Form::all);
void add_ids(const Expr& expression, Ids& ids);
[[nodiscard]] Ids ids_of(const Expr& expression);
[[nodiscard]] Ids ids_of(const Columns& columns);
[[nodiscard]] bool uses_only(const Expr& expression, const Ids& ids);
[[nodiscard]] bool has_subquery(const Expr& expression);

/// From the top down, wherever `replacement` gives something.
[[nodiscard]] Expr replace(const Expr& expression,
                           const std::function<Expr(const Expr&)>& replacement);
using Substitution = std::map<int, Expr>;
[[nodiscard]] Expr substitute(const Expr& expression, const Substitution& columns);

[[nodiscard]] std::string describe(const Expr& expression,
                                   const std::function<std::string(int)>& name_of);
}  // namespace whorl::sql
