#pragma once
#include <map>

#include "whorl/graph/graph.hpp"

/// What a report tells of a graph and a result. It is collective, and the same on all ranks.
namespace whorl::graph::detail {
struct Ranked {
  Id id = 0;
  double value = 0;
  std::int64_t degree = 0;
};

struct Profile {
  /// How many vertices have each number of out-edges, and of in-edges if the graph is directed.
  std::map<std::int64_t, std::size_t> out_degrees;
  std::map<std::int64_t, std::size_t> in_degrees;
  std::vector<Ranked> busiest;  ///< By out-degree.
  std::vector<Ranked> highest;  ///< By value.
  double least = 0;             ///< Of the values that are finite and not negative.
  double most = 0;
  std::vector<std::size_t> histogram;  ///< Of those, in bars of `bar_width`.
  double bar_width = 1;
};

/// `values` has one for each of Graph::vertices().
[[nodiscard]] Profile profile_of(Context& context, const Graph& graph,
                                 std::span<const double> values);

/// The vertices that share a label.
struct Groups {
  std::size_t count = 0;
  std::vector<Ranked> largest;  ///< Each with its label and its size.
};
[[nodiscard]] Groups groups_of(Context& context, std::span<const Id> labels);
}  // namespace whorl::graph::detail
