#pragma once
#include <array>
#include <vector>

#include "whorl/report/html.hpp"

/// SVG plots that take the width they are given, while their text keeps its size.
namespace whorl::report {
using Point = std::array<double, 2>;

struct Axis {
  std::string title;
  bool is_logarithmic = false;  ///< Values that aren't positive are left out.
  bool is_count = false;        ///< It starts at 0, and has ticks only at whole numbers.
};

/// Colours repeat after 20.
[[nodiscard]] std::string_view colour(std::size_t index);

/// `values` stand at 1, 2, 3 … Of very many, only some are drawn.
[[nodiscard]] Html line_chart(const std::vector<double>& values, const Axis& across,
                              const Axis& up);
[[nodiscard]] Html line_chart(const std::vector<Point>& all, const Axis& across, const Axis& up);

struct Bar {
  std::string label;
  double value = 0;
  std::string_view colour;
};
/// Upright bars from 0. Their labels are shown if there is room, and always as tooltips.
[[nodiscard]] Html bar_chart(const std::vector<Bar>& bars, const std::string& across,
                             const Axis& up);

struct Dots {
  std::string_view colour;
  std::vector<Point> points;
};
struct Tag {
  std::string text;
  std::string_view colour;
  Point point;
};
[[nodiscard]] Html scatter_plot(const std::vector<Dots>& groups, const std::vector<Tag>& tags,
                                const Axis& across, const Axis& up);

struct Segments {
  std::string_view colour;
  std::vector<std::array<Point, 2>> ends;
};
/// The axes reach at least to the `corners`.
[[nodiscard]] Html segment_plot(const std::vector<Segments>& groups, std::vector<Point> corners,
                                const Axis& across, const Axis& up);

/// For a table cell: a bar to the left or right of its middle, for a `share` from −1 to 1.
[[nodiscard]] Html signed_bar(double share);
}  // namespace whorl::report
