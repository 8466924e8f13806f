#pragma once
#include <array>

#include "whorl/precision/multi_term.hpp"
#include "whorl/sql/values/vector.hpp"

/// The order of values. NaN equals NaN and is above all, and the two zeros are equal.
namespace whorl::sql {
using precision::DoubleDouble;
using precision::QuadDouble;

constexpr Word microseconds_per_day = 86'400'000'000;

/// Calls use(cell), with a cell of the C++ type that holds such values.
template <class Use>
decltype(auto) with_cell(Type type, const Use& use) {
  if (type.is_word()) return use(Word{});
  if (type.is_float()) return use(double{});
  if (type.is_text()) return use(Text{});
  if (type.kind == Kind::boolean) return use(Flag{});
  if (type.kind == Kind::decimal) return use(Wide{});
  if (type.kind == Kind::interval) return use(Interval{});
  if (type.kind == Kind::double_double) return use(DoubleDouble{});
  return use(QuadDouble{});
}

/// For an integer or a decimal.
template <class Use>
decltype(auto) with_exact_cell(Type type, const Use& use) {
  return type.is_word() ? use(Word{}) : use(Wide{});
}

inline constexpr auto powers_of_ten = [] {
  std::array<Wide, Type::most_digits + 1> powers{1};
  for (std::size_t at = 1; at < powers.size(); ++at) powers[at] = 10 * powers[at - 1];
  return powers;
}();

/// With months of 30 days.
inline Wide length_of(const Interval& interval) {
  return (Wide{interval.months} * 30 + interval.days) * microseconds_per_day +
         interval.microseconds;
}

template <class Cell>
constexpr bool has_nan = std::is_same_v<Cell, double> || precision::Extended<Cell>;

template <class Cell>
bool is_less(const Cell& one, const Cell& other) {
  using std::isnan;
  if constexpr (std::is_same_v<Cell, Text>) {
    return one.view() < other.view();
  } else if constexpr (std::is_same_v<Cell, Interval>) {
    return length_of(one) < length_of(other);
  } else if constexpr (has_nan<Cell>) {
    return one < other || (isnan(other) && !isnan(one));
  } else {
    return one < other;
  }
}

template <class Cell>
bool is_same(const Cell& one, const Cell& other) {
  using std::isnan;
  if constexpr (std::is_same_v<Cell, Interval>) {
    return length_of(one) == length_of(other);
  } else if constexpr (has_nan<Cell>) {
    return one == other || (isnan(other) && isnan(one));
  } else {
    return one == other;
  }
}

/// Below, at or above zero. Neither is NULL, and both are held alike.
inline int compare_cells(const Vector& one, std::size_t row, const Vector& other,
                         std::size_t other_row) {
  return with_cell(one.type, [&]<class Cell>(Cell) {
    const Cell& a = one.cells<Cell>()[row];
    const Cell& b = other.cells<Cell>()[other_row];
    return is_less(a, b) ? -1 : is_less(b, a) ? 1 : 0;
  });
}
}  // namespace whorl::sql
