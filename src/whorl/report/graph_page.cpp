#include "whorl/report/graph_page.hpp"

#include <cmath>

#include "whorl/report/charts.hpp"
#include "whorl/report/sheet.hpp"

namespace whorl::report {
namespace {
using graph::detail::Ranked;

Html degree_card(const std::map<std::int64_t, std::size_t>& counts, const std::string& degree) {
  Dots dots{colour(0)};
  for (const auto& [edges, vertices] : counts) {
    if (edges > 0)
      dots.points.push_back({static_cast<double>(edges), static_cast<double>(vertices)});
  }
  if (dots.points.empty()) return {};
  const std::string caption =
      counts.contains(0) ? fmt::format("Not shown: {} with none.", grouped(counts.at(0))) : "";
  return Page::card(html("Vertices by {}", degree), caption,
                    scatter_plot({dots}, {}, {degree, true}, {"vertices", true}));
}

std::string spelled(double value) {
  return value == std::floor(value) && value < 1e15 ? grouped(static_cast<std::size_t>(value))
                                                    : rounded(value);
}

/// Its rows have as many of the vertex, its value and its degree as the header has.
Html ranking_card(const GraphStory& story, const std::string& title,
                  const std::vector<std::string>& header, const std::vector<Ranked>& entries) {
  Sheet sheet{.title = title, .header = header};
  for (const auto& [id, value, degree] : entries) {
    sheet.rows.push_back(
        {{story.names.contains(id) ? shortened(story.names.at(id), 80) : std::to_string(id)},
         {spelled(value)},
         {grouped(degree)}});
    sheet.rows.back().resize(header.size());
  }
  return entries.empty() ? Html() : sheet.as_card(entries.size());
}

Html histogram_card(const GraphStory& story) {
  const graph::detail::Profile& profile = story.profile;
  std::vector<Bar> bars;
  for (const std::size_t count : profile.histogram) {
    bars.push_back({spelled(profile.least + static_cast<double>(bars.size()) * profile.bar_width),
                    static_cast<double>(count), colour(0)});
  }
  return Page::card(html("Vertices by {}", story.value), "A bar is labelled with its least value.",
                    bar_chart(bars, story.value, {.title = "vertices", .is_count = true}));
}
}  // namespace

Page graph_page(const GraphStory& story) {
  Page page(story.title, story.figures);
  const graph::detail::Profile& profile = story.profile;
  if (profile.busiest.empty()) return page;
  const std::string degree = profile.in_degrees.empty() ? "degree" : "out-degree";
  Html cards;
  if (!story.value.empty()) {
    cards += ranking_card(story, "The top vertices by " + story.value,
                          {"vertex", story.value, degree}, profile.highest);
    cards += histogram_card(story);
  }
  cards += ranking_card(story, "The largest", {story.group, "vertices"}, story.groups.largest);
  if (std::ranges::count_if(story.steps, [](double figure) { return figure > 0; }) > 1) {
    cards += Page::card(html("Each {}", story.step), "",
                        line_chart(story.steps, {.title = story.step, .is_count = true},
                                   {story.step_figure, true}));
  }
  page.add_section("The result", "", cards);
  cards = degree_card(profile.out_degrees, degree);
  cards += degree_card(profile.in_degrees, "in-degree");
  cards +=
      ranking_card(story, "The top vertices by " + degree, {"vertex", degree}, profile.busiest);
  page.add_section("Degrees", "", cards);
  return page;
}
}  // namespace whorl::report
