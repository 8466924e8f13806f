#pragma once
#include <optional>

#include "whorl/sql/expression/expression.hpp"
#include "whorl/sql/values/cells.hpp"

namespace whorl::sql {
namespace detail {
template <class Cell>
Cell argument_from(const Cell& cell) {
  return cell;
}
inline std::string_view argument_from(const Text& cell) { return cell.view(); }
}  // namespace detail

/// A kernel that calls function(cell...) for each row that is not NULL, with a string_view for each
/// Text. If `Out` is Text, the function returns a string or a view.
template <class Out, class... In, class Function>
[[nodiscard]] Kernel cellwise(Function function) {
  return [function](std::span<const Vector> arguments, Vector& result) {
    [&]<std::size_t... at>(std::index_sequence<at...>) {
      const std::tuple<const In*...> inputs{arguments[at].template cells<In>()...};
      Out* __restrict const out = result.cells<Out>();
      const Flag* const nulls = result.nulls.get();
      Heap* const heap = std::is_same_v<Out, Text> ? &result.own_heap() : nullptr;
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): no store can alias a copy.
      const Function own = function;
      for (std::size_t row = 0, count = result.size; row < count; ++row) {
        if (nulls != nullptr && nulls[row] != 0) {
          out[row] = Out{};
        } else if constexpr (std::is_same_v<Out, Text>) {
          out[row] = heap->add(own(detail::argument_from(std::get<at>(inputs)[row])...));
        } else {
          out[row] = static_cast<Out>(own(detail::argument_from(std::get<at>(inputs)[row])...));
        }
      }
    }(std::index_sequence_for<In...>{});
  };
}

/// For a cast that leaves the cells as they are.
inline void share_cells(std::span<const Vector> arguments, Vector& result) {
  result.values = arguments[0].values;
  result.heap = arguments[0].heap;
}
}  // namespace whorl::sql
