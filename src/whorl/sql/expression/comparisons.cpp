#include <algorithm>

#include "whorl/primitives/tiles.hpp"
#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/expression/kernels.hpp"

namespace whorl::sql {
namespace {
/// The constant in the other's type, if it keeps its value there. A column then needs no cast, and
/// the bounds of a morsel can rule it out.
Expr in_type_of(const Expr& value, const Expr& other) {
  const bool is_kin = (value->type.is_exact() && other->type.is_exact()) ||
                      (value->type.is_moment() && other->type.is_moment());
  if (!value->is_constant() || !is_kin) return value;
  const Expr moved = cast(value, other->type);
  return moved->is_constant() && is_same(cast(moved, value->type), value) ? moved : value;
}

bool are_held_alike(Type one, Type other) {
  return (one.is_exact() && other.is_exact() && one.scale == other.scale &&
          one.width() == other.width()) ||
         (one.is_float() && other.is_float());
}

/// False if they can't be compared.
bool make_comparable(Exprs& sides) {
  if (!common_type(sides[0]->type, sides[1]->type)) return false;
  sides[1] = in_type_of(sides[1], sides[0]);
  sides[0] = in_type_of(sides[0], sides[1]);
  if (!are_held_alike(sides[0]->type, sides[1]->type)) unify(sides, "comparison");
  return true;
}

/// No comparison can fail, so the cells of NULLs need no care.
template <class Cell, bool tests_order>
Kernel comparing(bool swaps, Flag inverts) {
  return [=](std::span<const Vector> arguments, Vector& result) {
    const auto work = [one = arguments[swaps ? 1 : 0].cells<Cell>(),
                       other = arguments[swaps ? 0 : 1].cells<Cell>(), inverts,
                       out = result.cells<Flag>(), count = result.size] {
      const Cell* __restrict const a = one;
      const Cell* __restrict const b = other;
      Flag* __restrict const flags = out;
      const Flag flip = inverts;
      for (std::size_t row = 0, end = count; row < end; ++row)
        flags[row] = flip ^ Flag{tests_order ? is_less(a[row], b[row]) : is_same(a[row], b[row])};
    };
    if constexpr (std::is_same_v<Cell, Word> || std::is_same_v<Cell, double>) {
      primitives::detail::vectorised(work);
    } else {
      work();
    }
  };
}

Expr compare(const std::string& name, Exprs sides) {
  if (!make_comparable(sides)) return nullptr;
  const Kernel kernel = with_cell(sides[0]->type, [&]<class Cell>(Cell) {
    if (name == "=" || name == "<>" || name == not_distinct)
      return comparing<Cell, false>(false, name == "<>" ? 1 : 0);
    return comparing<Cell, true>(name == ">" || name == "<=", name.size() == 2 ? 1 : 0);
  });
  if (name != not_distinct) return call(name, Kind::boolean, std::move(sides), kernel);
  const auto with_nulls = [kernel](std::span<const Vector> both, Vector& result) {
    kernel(both, result);
    for (std::size_t row = 0; (both[0].nulls || both[1].nulls) && row < result.size; ++row) {
      if (both[0].is_null(row) || both[1].is_null(row))
        result.cells<Flag>()[row] = both[0].is_null(row) == both[1].is_null(row) ? 1 : 0;
    }
  };
  return call(name, Kind::boolean, std::move(sides), with_nulls, false);
}

Expr extreme_of(const std::string& name, Exprs values) {
  const Type type = unify(values, name == "least" ? "LEAST" : "GREATEST");
  const auto kernel = [wanted = name == "least" ? -1 : 1](std::span<const Vector> arguments,
                                                          Vector& result) {
    Heap& heap = result.own_heap();
    for (const Vector& argument : arguments) heap.keep(argument.heap);
    Flag* const nulls = result.own_nulls();
    const std::size_t width = result.type.width();
    for (std::size_t row = 0; row < result.size; ++row) {
      const Vector* best = arguments.data();
      for (const Vector& other : arguments.subspan(1)) {
        if (other.is_null(row)) continue;
        if (best->is_null(row) || compare_cells(other, row, *best, row) == wanted) best = &other;
      }
      std::memcpy(result.cells<char>() + row * width, best->cells<char>() + row * width, width);
      nulls[row] = best->is_null(row) ? 1 : 0;
    }
  };
  return call(name, type, std::move(values), kernel, false);
}

/// The constants are not NULL, and are held as the value is.
Expr among_constants(const Expr& value, const Exprs& constants) {
  const Kernel kernel = with_cell(value->type, [&]<class Cell>(Cell) -> Kernel {
    std::vector<Cell> cells;
    for (const Expr& one : constants) cells.push_back(*one->value.template cells<Cell>());
    const auto less = [](const Cell& a, const Cell& b) { return is_less(a, b); };
    std::ranges::sort(cells, less);
    return [cells, constants, less](std::span<const Vector> arguments, Vector& result) {
      for (std::size_t row = 0; row < result.size; ++row) {
        const Cell& cell = arguments[0].cells<Cell>()[row];
        bool is_found = false;
        if (cells.size() > 12) {
          is_found = std::ranges::binary_search(cells, cell, less);
        } else {
          for (const Cell& one : cells) is_found |= is_same(one, cell);
        }
        result.cells<Flag>()[row] = is_found ? 1 : 0;
      }
    };
  });
  std::string name = "in";
  for (const Expr& one : constants)
    name.append(name.size() == 2 ? "[" : ", ").append(describe(one, nullptr));
  Builder list;
  for (const Expr& one : constants) list.append({1, {one->value}});
  return make(
      {Form::call, Kind::boolean, name + "]", {value}, kernel, true, 0, list.batch().columns[0]});
}
}  // namespace

std::string_view mirrored(std::string_view name) {
  for (const auto& [one, other] : {std::pair<std::string_view, std::string_view>{"<", ">"},
                                   {"<=", ">="},
                                   {"=", "="},
                                   {"<>", "<>"},
                                   {not_distinct, not_distinct}}) {
    if (name == one) return other;
    if (name == other) return one;
  }
  return "";
}

Expr comparison_function(const std::string& name, Exprs arguments) {
  if (name == "least" || name == "greatest") return extreme_of(name, std::move(arguments));
  if (arguments.size() != 2) return nullptr;
  if (name == "nullif")
    return choice({operate("=", arguments), null_of(Kind::unknown), arguments[0]});
  return mirrored(name).empty() ? nullptr : compare(name, std::move(arguments));
}

Expr in_list(const Expr& value, const Exprs& list) {
  Exprs constants{value};
  Exprs tests;
  for (const Expr& item : list) {
    if (list.size() > 1 && item->is_constant() && !item->is_null() &&
        common_type(item->type, value->type)) {
      constants.push_back(in_type_of(item, value));
    } else {
      tests.push_back(operate("=", {value, item}));
    }
  }
  if (constants.size() > 1) {
    unify(constants, "IN");
    // A cast that fails leaves no constant.
    const auto others = std::stable_partition(constants.begin() + 1, constants.end(),
                                              std::mem_fn(&Expression::is_constant));
    for (auto item = others; item != constants.end(); ++item)
      tests.push_back(operate("=", {constants[0], *item}));
    if (others != constants.begin() + 1)
      tests.insert(tests.begin(), among_constants(constants[0], {constants.begin() + 1, others}));
  }
  return any_of(std::move(tests));
}
}  // namespace whorl::sql
