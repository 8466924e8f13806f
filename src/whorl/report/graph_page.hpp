#pragma once
#include "whorl/graph/profile.hpp"
#include "whorl/report/page.hpp"

namespace whorl::report {
struct GraphStory {
  std::string title;
  Page::Figures figures;
  graph::detail::Profile profile;
  std::string value;  ///< What the profile's values are. Empty if it has none.
  graph::detail::Groups groups;
  std::string group;                       ///< What one of them is called.
  std::map<graph::Id, std::string> names;  ///< Of the vertices that are shown, if they have any.

  /// A figure for each step.
  std::vector<double> steps;
  std::string step = "step";
  std::string step_figure = "active vertices";
};

[[nodiscard]] Page graph_page(const GraphStory& story);
}  // namespace whorl::report
