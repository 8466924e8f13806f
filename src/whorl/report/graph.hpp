#pragma once
#include <vector>

#include "whorl/report/html.hpp"

namespace whorl::report {
struct GraphNode {
  std::string title;
  std::string detail;  ///< A second line, or empty.
  bool is_minor = false;
};

struct GraphArrow {
  std::size_t from = 0;
  std::size_t to = 0;
  std::string label;
  double weight = 0;  ///< From -1 to 1. It sets the thickness and the colour.
  bool is_dashed = false;
};

/// Boxes and arrows without a loop, in layers from left to right. Each label has a place of its
/// own, and no arrow crosses a box.
[[nodiscard]] Html layered_graph(const std::vector<GraphNode>& nodes,
                                 const std::vector<GraphArrow>& arrows);
}  // namespace whorl::report
