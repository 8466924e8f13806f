#pragma once
#include <optional>

#include "whorl/core/range.hpp"
#include "whorl/sql/expression/expression.hpp"

namespace whorl::sql {
/// The states of one aggregate for many groups. What comes later is added on the right.
class Accumulator {
 public:
  using Groups = std::span<const std::uint32_t>;
  virtual ~Accumulator() = default;

  virtual void resize(std::size_t groups) = 0;
  /// Each row goes to its group, unless it has a NULL.
  virtual void add(Groups groups, std::span<const Vector> arguments) = 0;
  /// For what states() gave, here or on another rank.
  virtual void merge(Groups groups, const Vector& states) = 0;
  /// Adds its own state from[i] to into[i], for each i in turn.
  virtual void combine(Groups into, Groups from) = 0;

  [[nodiscard]] virtual Vector states(Range groups) const = 0;
  [[nodiscard]] virtual Vector values(Range groups) = 0;
};

/// What stands for some of a group's rows, if their order makes no difference to it: a state of
/// totals.hpp, or one of their values.
enum class Partial : std::uint8_t { none, count, total, exact, least, greatest, first };
[[nodiscard]] inline bool picks_a_value(Partial partial) { return partial >= Partial::least; }

struct AggregateCall {
  std::string name;
  Exprs arguments;
  Type type;
  std::function<std::unique_ptr<Accumulator>()> start;
  Partial partial = Partial::none;
};

[[nodiscard]] bool is_aggregate(const std::string& name);
/// count(*) has no arguments. A percentile has its value and then its fraction. Throws InputError.
[[nodiscard]] AggregateCall aggregate_call(const std::string& name, const Exprs& arguments);
}  // namespace whorl::sql
