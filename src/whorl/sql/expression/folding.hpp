#pragma once
#include "whorl/core/bytes.hpp"
#include "whorl/sql/expression/aggregates.hpp"
#include "whorl/sql/expression/kernels.hpp"
#include "whorl/sql/expression/totals.hpp"

namespace whorl::sql {
/// An Accumulator from a `State` with add(cell...) and merge(state), and a function that gives an
/// optional value for one.
template <class State, class Finish, class... In>
class Folding final : public Accumulator {
 public:
  Folding(Type type, Finish finish) : type_(type), finish_(std::move(finish)) {}

  void resize(std::size_t groups) override { states_.resize(groups); }

  void add(Groups groups, std::span<const Vector> arguments) override {
    [&]<std::size_t... at>(std::index_sequence<at...>) {
      [[maybe_unused]] const std::tuple<const In*...> inputs{arguments[at].template cells<In>()...};
      State* const states = states_.data();
      const bool has_nulls =
          std::ranges::any_of(arguments, [](const Vector& one) { return one.nulls != nullptr; });
      for (std::size_t row = 0; row < groups.size(); ++row) {
        if (has_nulls &&
            std::ranges::any_of(arguments, [row](const Vector& one) { return one.is_null(row); }))
          continue;
        states[groups[row]].add(detail::argument_from(std::get<at>(inputs)[row])...);
      }
    }(std::index_sequence_for<In...>{});
  }

  void merge(Groups groups, const Vector& states) override {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if constexpr (is_flat) {
        states_[groups[row]].merge(states.cells<State>()[row]);
      } else {
        const std::string_view bytes = states.cells<Text>()[row].view();
        states_[groups[row]].merge(from_bytes<State>(std::as_bytes(std::span(bytes))));
      }
    }
  }

  void combine(Groups into, Groups from) override {
    for (std::size_t at = 0; at < into.size(); ++at) states_[into[at]].merge(states_[from[at]]);
  }

  [[nodiscard]] Vector states(Range groups) const override {
    return states_of<State>(std::span(states_).subspan(groups.begin, groups.size()),
                            std::identity{});
  }

  [[nodiscard]] Vector values(Range groups) override {
    Vector cells(type_, groups.size());
    Heap& heap = cells.own_heap();
    for (std::size_t at = 0; at < groups.size(); ++at) {
      const auto value = finish_(states_[groups.begin + at]);
      using Value = typename decltype(value)::value_type;
      if constexpr (std::is_convertible_v<Value, std::string_view>) {
        cells.cells<Text>()[at] = heap.add(value ? *value : std::string_view(""));
      } else {
        cells.cells<Value>()[at] = value.value_or(Value{});
      }
      if (!value) (cells.nulls ? cells.nulls.get() : cells.own_nulls())[at] = 1;
    }
    return cells;
  }

 private:
  static constexpr bool is_flat = std::is_trivially_copyable_v<State>;

  Type type_;
  Finish finish_;
  std::vector<State> states_;
};

template <class State, class... In, class Finish>
[[nodiscard]] AggregateCall folding(const std::string& name, Exprs arguments, Type type,
                                    Finish finish) {
  const Partial partial = std::is_same_v<State, Count>          ? Partial::count
                          : std::is_same_v<State, WholeTotal>   ? Partial::total
                          : std::is_same_v<State, LazyExactSum> ? Partial::exact
                                                                : Partial::none;
  return {name, std::move(arguments), type,
          [=] { return std::make_unique<Folding<State, Finish, In...>>(type, finish); }, partial};
}

template <class Value>
[[nodiscard]] std::optional<Value> only_if(bool holds, Value value) {
  return holds ? std::optional(std::move(value)) : std::nullopt;
}

/// Variances, correlations, percentiles and exact sums. Nothing if the arguments don't suit.
[[nodiscard]] std::optional<AggregateCall> statistic(const std::string& name, Exprs arguments);
}  // namespace whorl::sql
