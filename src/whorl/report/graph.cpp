#include "whorl/report/graph.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "whorl/core/words.hpp"

namespace whorl::report {
namespace {
using Indices = std::vector<std::size_t>;
constexpr double box_height = 54;
constexpr std::size_t longest_title = 24;

/// A box, or where an arrow passes a layer. Labels have the odd layers.
struct Stop {
  std::size_t layer = 0;
  double width = 0;
  double room = 16;  ///< Up and down.
  double y = 0;
  Indices before;
  Indices after;
};

double width_of(std::string_view text, double per_character) {
  return per_character * static_cast<double>(characters_in(text));
}

/// As far left as its arrows allow, but a source stands next to its nearest target.
Indices layers_of(std::size_t nodes, const std::vector<GraphArrow>& arrows) {
  Indices layers(nodes);
  for (std::size_t round = 0; round < nodes; ++round) {
    for (const GraphArrow& arrow : arrows)
      layers[arrow.to] = std::max(layers[arrow.to], layers[arrow.from] + 2);
  }
  Indices nearest(nodes, SIZE_MAX);
  for (const GraphArrow& arrow : arrows)
    nearest[arrow.from] = std::min(nearest[arrow.from], layers[arrow.to] - 2);
  for (std::size_t node = 0; node < nodes; ++node) {
    if (layers[node] == 0 && nearest[node] != SIZE_MAX) layers[node] = nearest[node];
  }
  return layers;
}

/// Sugiyama's method.
class Layout {
 public:
  Layout(const std::vector<GraphNode>& nodes, const std::vector<GraphArrow>& arrows) {
    const Indices layers = layers_of(nodes.size(), arrows);
    for (const GraphNode& node : nodes) {
      const double text =
          std::max(width_of(shortened(node.title, longest_title), 9), width_of(node.detail, 7.5));
      stops.push_back({layers[stops.size()], std::max(text + 14, 64.0), box_height + 22});
    }
    for (const GraphArrow& arrow : arrows) add_route(arrow);
    layers_.resize(std::ranges::max(layers) + 1);
    for (std::size_t stop = 0; stop < stops.size(); ++stop)
      layers_[stops[stop].layer].push_back(stop);
    arrange();
    const double gap_across = std::clamp(380 / static_cast<double>(layers_.size()), 24.0, 80.0);
    for (const Indices& layer : layers_) {
      double widest = 0;
      for (const std::size_t stop : layer) widest = std::max(widest, stops[stop].width);
      lefts.push_back(width + 2);
      rights.push_back(lefts.back() + widest);
      width = rights.back() + gap_across;
    }
    width += 2 - gap_across;
    const auto top_of = [](const Stop& stop) { return stop.y - stop.room / 2; };
    const double top = top_of(std::ranges::min(stops, {}, top_of));
    for (Stop& stop : stops) height = std::max(height, (stop.y -= top) + stop.room / 2);
  }

  [[nodiscard]] double middle(const Stop& stop) const {
    return (lefts[stop.layer] + rights[stop.layer]) / 2;
  }

  /// Where an arrow meets a box, which spreads its `neighbours` along its side.
  [[nodiscard]] double port(const Stop& box, const Indices& neighbours, std::size_t own) const {
    const auto above = std::ranges::count_if(
        neighbours, [&](std::size_t other) { return stops[other].y < stops[own].y; });
    return box.y + box_height * ((static_cast<double>(above) + 1) /
                                     (static_cast<double>(neighbours.size()) + 1) -
                                 0.5);
  }

  std::vector<Stop> stops;  ///< The boxes come first.
  std::vector<Indices> routes;
  std::vector<double> lefts;  ///< By layer.
  std::vector<double> rights;
  double width = 0;
  double height = 0;

  [[nodiscard]] static std::size_t labelled(const Indices& route) {
    return route[(route.size() / 2 - 1) | 1];
  }

 private:
  void add_route(const GraphArrow& arrow) {
    Indices& route = routes.emplace_back(1, arrow.from);
    for (std::size_t layer = stops[arrow.from].layer + 1; layer < stops[arrow.to].layer; ++layer) {
      route.push_back(stops.size());
      stops.push_back({layer});
    }
    route.push_back(arrow.to);
    stops[labelled(route)].width = width_of(arrow.label, 7.2) + 18;
    stops[labelled(route)].room = 30;
    for (std::size_t at = 1; at < route.size(); ++at) {
      stops[route[at - 1]].after.push_back(route[at]);
      stops[route[at]].before.push_back(route[at - 1]);
    }
  }

  /// Sweeps to and fro, and keeps the order with the fewest crossings. Then it evens the lines out.
  void arrange() {
    for (Indices& layer : layers_) settle(layer, false, false);
    auto best = std::tuple(crossings(), stops, layers_);
    for (std::size_t sweep = 0; sweep < 12; ++sweep) {
      const bool forward = sweep % 2 == 0;
      for (std::size_t at = 0; at < layers_.size(); ++at)
        settle(layers_[forward ? at : layers_.size() - 1 - at], forward, !forward);
      if (crossings() < std::get<0>(best)) best = {crossings(), stops, layers_};
    }
    std::tie(std::ignore, stops, layers_) = best;
    for (std::size_t sweep = 0; sweep < 200; ++sweep) {
      for (Indices& layer : layers_) settle(layer, true, true);
    }
  }

  /// Moves a layer's stops as near to their neighbours' mean as their room allows. Looking both
  /// ways keeps their order.
  void settle(Indices& layer, bool looks_back, bool looks_ahead) {
    for (const std::size_t index : layer) {
      Stop& stop = stops[index];
      Indices neighbours = looks_back ? stop.before : Indices();
      if (looks_ahead) neighbours.insert(neighbours.end(), stop.after.begin(), stop.after.end());
      if (!neighbours.empty()) stop.y = 0;
      for (const std::size_t other : neighbours)
        stop.y += stops[other].y / static_cast<double>(neighbours.size());
    }
    if (looks_back != looks_ahead)
      std::ranges::stable_sort(layer, {}, [&](std::size_t index) { return stops[index].y; });
    // Stops that press on each other move as one.
    struct Clump {
      double top;
      double count;
    };
    std::vector<Clump> clumps;
    std::vector<double> offsets;
    for (double used = 0; const std::size_t index : layer) {
      offsets.push_back(used + stops[index].room / 2);
      used += stops[index].room;
      Clump own{stops[index].y - offsets.back(), 1};
      for (; !clumps.empty() && clumps.back().top > own.top; clumps.pop_back()) {
        const double count = own.count + clumps.back().count;
        own = {(own.top * own.count + clumps.back().top * clumps.back().count) / count, count};
      }
      clumps.push_back(own);
    }
    for (std::size_t at = 0; const Clump& clump : clumps) {
      for (const std::size_t end = at + static_cast<std::size_t>(clump.count); at < end; ++at)
        stops[layer[at]].y = clump.top + offsets[at];
    }
  }

  [[nodiscard]] std::size_t crossings() const {
    std::size_t count = 0;
    for (const Indices& layer : layers_) {
      std::vector<double> ends;
      for (const std::size_t index : layer) {
        for (const std::size_t next : stops[index].after) {
          count += static_cast<std::size_t>(
              std::ranges::count_if(ends, [&](double y) { return y > stops[next].y; }));
        }
        for (const std::size_t next : stops[index].after) ends.push_back(stops[next].y);
      }
    }
    return count;
  }

  std::vector<Indices> layers_;
};

Html draw_arrow(const Layout& layout, const Indices& route, const GraphArrow& arrow) {
  constexpr double head = 8;
  const Stop& from = layout.stops[route.front()];
  const Stop& to = layout.stops[route.back()];
  double y = layout.port(from, from.after, route[1]);
  std::string line = fmt::format("M{:.0f} {:.1f}", layout.middle(from) + from.width / 2, y);
  for (std::size_t at = 1; at < route.size(); ++at) {
    const Stop& stop = layout.stops[route[at]];
    const bool is_last = at + 1 == route.size();
    const double next_y = is_last ? layout.port(to, to.before, route[at - 1]) : stop.y;
    const double start = layout.rights[stop.layer - 1];
    const double end = layout.lefts[stop.layer] - (is_last ? head : 0);
    line += fmt::format("H{0:.0f}C{1:.0f} {2:.1f} {1:.0f} {3:.1f} {4:.0f} {3:.1f}", start,
                        (start + end) / 2, y, next_y, end);
    y = next_y;
  }
  const double tip = layout.middle(to) - to.width / 2 - 1;
  return html(
      R"(<path d="{0}H{1:.0f}" stroke="{2}" style="stroke-width:{3:.1f}" stroke-dasharray="{4}"/>)"
      R"(<polygon points="{1:.0f},{5:.1f} {6:.0f},{7:.1f} {1:.0f},{8:.1f}" fill="{2}"/>)",
      line, tip - head, arrow.weight < 0 ? "#c05621" : "#4a5568",
      1 + 2.5 * std::min(std::abs(arrow.weight), 1.0), arrow.is_dashed ? "4 5" : "none", y - 4.5,
      tip, y, y + 4.5);
}
}  // namespace

Html layered_graph(const std::vector<GraphNode>& nodes, const std::vector<GraphArrow>& arrows) {
  const Layout layout(nodes, arrows);
  Html shapes;
  for (std::size_t index = 0; index < arrows.size(); ++index) {
    shapes += draw_arrow(layout, layout.routes[index], arrows[index]);
    const Stop& stop = layout.stops[Layout::labelled(layout.routes[index])];
    shapes += html(
        R"(<rect x="{:.0f}" y="{:.1f}" width="{:.0f}" height="16"/><text x="{:.0f}" y="{:.1f}">{}</text>)"
        "\n",
        layout.middle(stop) - stop.width / 2, stop.y - 8, stop.width, layout.middle(stop),
        stop.y + 4.5, arrows[index].label);
  }
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const GraphNode& node = nodes[index];
    const Stop& stop = layout.stops[index];
    const double x = layout.middle(stop);
    shapes +=
        html(R"(<rect class="node{}" x="{:.0f}" y="{:.1f}" width="{:.0f}" height="{}" rx="10"/>)"
             R"(<text class="title" x="{:.0f}" y="{:.1f}">{}</text>)"
             "\n",
             node.is_minor ? " minor" : "", x - stop.width / 2, stop.y - box_height / 2, stop.width,
             box_height, x, stop.y + (node.detail.empty() ? 5 : -4),
             shortened(node.title, longest_title));
    if (!node.detail.empty())
      shapes += html(R"(<text x="{:.0f}" y="{:.1f}">{}</text>)", x, stop.y + 15, node.detail);
  }
  // It shrinks to fit, but scrolls before its text gets too small.
  return html(
      R"(<div class="graph"><svg role="img" viewBox="0 0 {0:.0f} {1:.0f}" style="width:100%;min-width:{2:.0f}px;max-width:{3:.0f}px">{4}</svg></div>)",
      layout.width, layout.height, 0.65 * layout.width, 1.15 * layout.width, shapes);
}
}  // namespace whorl::report
