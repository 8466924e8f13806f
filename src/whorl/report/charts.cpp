#include "whorl/report/charts.hpp"

#include <algorithm>
#include <cmath>

#include "whorl/core/range.hpp"

namespace whorl::report {
namespace {
/// Turns values into percentages of an axis.
class Scale {
 public:
  Scale(const std::vector<double>& values, const Axis& axis) : axis_(axis) {
    for (const double value : values) {
      if (!can_show(value)) continue;
      low_ = std::min(low_, stretched(value));
      high_ = std::max(high_, stretched(value));
    }
    if (low_ > high_) low_ = high_ = 0;
    if (axis.is_count) low_ = 0;
    if (axis.is_logarithmic) {
      low_ = std::floor(low_);
      high_ = std::ceil(high_);
    }
    const double margin = high_ - low_ > std::abs(high_) * 1e-12
                              ? (high_ - low_) / 25
                              : std::max(1.0, std::abs(high_) / 10);
    if (!axis.is_count) low_ -= margin;
    high_ += margin;
  }

  [[nodiscard]] bool can_show(double value) const { return !axis_.is_logarithmic || value > 0; }
  [[nodiscard]] double percent(double value) const {
    return (stretched(value) - low_) / (high_ - low_) * 100;
  }

  /// Round values and their labels: up to six, and fewer if the labels are long.
  [[nodiscard]] std::vector<std::pair<double, std::string>> ticks() const {
    const double range = high_ - low_;
    const bool in_decades = axis_.is_logarithmic;
    const double size = std::max(std::abs(low_), std::abs(high_));
    const double least_step = range / (size > 1000 * range ? 3 : 6);
    const double unit = std::pow(10, std::floor(std::log10(least_step)));
    double step = unit * (least_step <= 2 * unit ? 2 : least_step <= 5 * unit ? 5 : 10);
    if (axis_.is_count || in_decades) step = std::max(step, 1.0);
    const int digits =
        in_decades ? 3 : std::clamp(static_cast<int>(std::log10(size / step)) + 2, 3, 15);
    std::vector<std::pair<double, std::string>> found;
    for (double index = std::ceil(low_ / step); index * step <= high_ && found.size() < 6;
         ++index) {  // NOLINT(*-float-loop-counter): whole numbers.
      const double value = in_decades ? std::pow(10, index * step) : index * step;
      found.emplace_back(value, rounded(value, digits));
    }
    return found;
  }

 private:
  [[nodiscard]] double stretched(double value) const {
    return axis_.is_logarithmic ? std::log10(value) : value;
  }

  Axis axis_;
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
};

/// A plot's axes. Its marks lie in a square of 100 units that is stretched to fit.
struct Plot {
  Plot(const std::vector<Point>& points, const Axis& across_axis, const Axis& up_axis)
      : across(column(points, 0), across_axis),
        up(column(points, 1), up_axis),
        titles{across_axis.title, up_axis.title} {}

  static std::vector<double> column(const std::vector<Point>& points, std::size_t index) {
    std::vector<double> values;
    for (const Point& point : points) values.push_back(point[index]);
    return values;
  }

  [[nodiscard]] Point place(Point point) const {
    return {across.percent(point[0]), 100 - up.percent(point[1])};
  }

  [[nodiscard]] Html ticks_across() const {
    Html ticks;
    for (const auto& [value, label] : across.ticks())
      ticks += label_across(across.percent(value), label);
    return ticks;
  }

  static Html label_across(double percent, std::string_view label) {
    return html(R"(<text x="{:.2f}%" y="100%" dy="16" text-anchor="middle">{}</text>)", percent,
                label);
  }

  /// `overlay` is placed in percentages, and is not stretched.
  [[nodiscard]] Html draw(const Html& marks, const Html& overlay, std::string_view kind) const {
    Html grid;
    std::size_t longest_label = 1;
    for (const auto& [value, label] : up.ticks()) {
      longest_label = std::max(longest_label, label.size());
      grid += html(
          R"(<line x2="100%" y1="{0:.2f}%" y2="{0:.2f}%"/><text x="-6" y="{0:.2f}%" dy="4" text-anchor="end">{1}</text>)",
          100 - up.percent(value), label);
    }
    return html(
        R"(<figure><div class="axis">{0}</div><div class="plot {1}" style="margin-left:{2}px">)"
        R"(<svg role="img" aria-label="{0} by {3}">{4}<svg viewBox="0 0 100 100" preserveAspectRatio="none">{5}</svg>)"
        R"(<line class="base" x2="100%" y1="100%" y2="100%"/>{6}</svg></div><div class="axis across">{3}</div></figure>)",
        titles[1], kind, 8 + 8 * longest_label, titles[0], grid, marks, overlay);
  }

  Scale across;
  Scale up;
  std::array<std::string, 2> titles;
};

/// A line of no length has a round cap, which stays round when the plot is stretched.
Html draw_dots(const Plot& plot, const Dots& dots, std::string_view kind) {
  Html path;
  for (const Point& point : dots.points) {
    const auto [x, y] = plot.place(point);
    path += html("M{:.2f} {:.2f}h.001", x, y);
  }
  return html(R"(<path class="{}" stroke="{}" d="{}"/>)", kind, dots.colour, path);
}

/// `place`, or the first one on a spiral around it where a tag covers no other.
Point clear_of(const std::vector<Point>& others, Point place) {
  constexpr Point tag_size{3, 4.5};
  for (int step = 0;; ++step) {
    const double radius = std::sqrt(step) / 4;
    const Point tried{std::clamp(place[0] + radius * tag_size[0] * std::cos(step), 0.0, 100.0),
                      std::clamp(place[1] + radius * tag_size[1] * std::sin(step), 0.0, 100.0)};
    const auto covers = [&](const Point& other) {
      return std::hypot((tried[0] - other[0]) / tag_size[0], (tried[1] - other[1]) / tag_size[1]) <
             1;
    };
    if (std::ranges::none_of(others, covers)) return tried;
  }
}
}  // namespace

std::string_view colour(std::size_t index) {
  static constexpr std::array colours{"#2b6cb0", "#dd6b20", "#2f855a", "#c53030", "#805ad5",
                                      "#8b5e3c", "#d53f8c", "#0aa3b5", "#a3920a", "#4a5568",
                                      "#63b3ed", "#f6ad55", "#68d391", "#fc8181", "#b794f4",
                                      "#1a365d", "#97266d", "#6b8e23", "#0f766e", "#c9a66b"};
  return colours[index % colours.size()];
}

Html line_chart(const std::vector<double>& values, const Axis& across, const Axis& up) {
  std::vector<Point> points;
  for (const double value : values)
    points.push_back({static_cast<double>(points.size() + 1), value});
  return line_chart(points, across, up);
}

Html line_chart(const std::vector<Point>& all, const Axis& across, const Axis& up) {
  constexpr std::size_t most_points = 600;
  constexpr std::size_t most_dots = 40;
  const std::size_t stride = divide_up(all.size(), most_points);
  std::vector<Point> points;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const bool is_drawn = index % stride == 0 || index < most_dots || index + 1 == all.size();
    if (is_drawn && (!up.is_logarithmic || all[index][1] > 0)) points.push_back(all[index]);
  }
  const Plot plot(points, across, up);
  Html corners;
  for (const Point& point : points)
    corners += html("{:.2f},{:.2f} ", plot.place(point)[0], plot.place(point)[1]);
  Html marks = html(R"(<polyline stroke="{}" points="{}"/>)", colour(0), corners);
  if (points.size() <= most_dots) marks += draw_dots(plot, {colour(0), points}, "knots");
  return plot.draw(marks, plot.ticks_across(), "low");
}

Html bar_chart(const std::vector<Bar>& bars, const std::string& across, const Axis& up) {
  constexpr std::size_t letters_on_a_phone = 32;
  std::size_t most_labels = 12;
  std::vector<Point> points;
  for (const Bar& bar : bars) {
    points.push_back({0, bar.value});
    most_labels =
        std::clamp<std::size_t>(letters_on_a_phone / (bar.label.size() + 1), 1, most_labels);
  }
  const Plot plot(points, {across}, up);
  const double width = 100 / static_cast<double>(bars.size());
  const std::size_t stride = divide_up(bars.size(), most_labels);
  // A long label under the first bar would reach those of the other axis.
  const std::size_t first_label = most_labels < 6 ? stride / 2 : 0;
  Html marks;
  Html labels;
  for (std::size_t index = 0; index < bars.size(); ++index) {
    const Bar& bar = bars[index];
    const double left = static_cast<double>(index) * width;
    const double height = plot.up.percent(bar.value);
    marks += html(
        R"(<rect x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}" fill="{}"><title>{}: {}</title></rect>)",
        left + width / 10, 100 - height, width * 0.8, height, bar.colour, bar.label,
        rounded(bar.value));
    if (index % stride == first_label) labels += Plot::label_across(left + width / 2, bar.label);
  }
  return plot.draw(marks, labels, "low");
}

Html scatter_plot(const std::vector<Dots>& groups, const std::vector<Tag>& tags, const Axis& across,
                  const Axis& up) {
  constexpr std::size_t few_dots = 600;
  std::vector<Point> points;
  for (const Dots& dots : groups)
    points.insert(points.end(), dots.points.begin(), dots.points.end());
  for (const Tag& tag : tags) points.push_back(tag.point);
  const Plot plot(points, across, up);
  Html marks;
  for (const Dots& dots : groups)
    marks += draw_dots(plot, dots, points.size() <= few_dots ? "dots few" : "dots");
  Html overlay = plot.ticks_across();
  std::vector<Point> tagged;
  for (const Tag& tag : tags) {
    const auto [x, y] = tagged.emplace_back(clear_of(tagged, plot.place(tag.point)));
    overlay += html(
        R"(<circle cx="{0:.2f}%" cy="{1:.2f}%" r="11" stroke="{2}"/><text class="tag" x="{0:.2f}%" y="{1:.2f}%" dy="4">{3}</text>)",
        x, y, tag.colour, tag.text);
  }
  return plot.draw(marks, overlay, "tall");
}

Html segment_plot(const std::vector<Segments>& groups, std::vector<Point> corners,
                  const Axis& across, const Axis& up) {
  for (const Segments& group : groups) {
    for (const auto& ends : group.ends) corners.insert(corners.end(), ends.begin(), ends.end());
  }
  const Plot plot(corners, across, up);
  Html marks;
  for (const Segments& group : groups) {
    Html path;
    for (const auto& [from, to] : group.ends) {
      path += html("M{:.1f} {:.1f}L{:.1f} {:.1f}h.01", plot.place(from)[0], plot.place(from)[1],
                   plot.place(to)[0], plot.place(to)[1]);
    }
    marks += html(R"(<path class="strokes" stroke="{}" d="{}"/>)", group.colour, path);
  }
  return plot.draw(marks, plot.ticks_across(), "middle");
}

Html signed_bar(double share) {
  return html(
      R"(<svg class="signed" aria-hidden="true"><rect x="{:.1f}%" width="{:.1f}%" height="100%" fill="{}"/>)"
      R"(<line class="base" x1="50%" x2="50%" y2="100%"/></svg>)",
      50 + 50 * std::min(share, 0.0), 50 * std::abs(share), colour(share < 0 ? 0 : 1));
}
}  // namespace whorl::report
