#pragma once
#include "whorl/core/matrix.hpp"
#include "whorl/core/texts.hpp"
#include "whorl/report/charts.hpp"
#include "whorl/report/page.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl::report {
/// What a page shows of any number of points: some as dots, and if those aren't all, their density.
class MapView {
 public:
  /// Collective. Each argument is this rank's run of the rows, and the runs may differ. Without
  /// `labels`, rows are numbered. `tags`, if any, are the values of the column `tag_name`.
  MapView(Cluster& cluster, MatrixView<const double> positions, const Texts& labels,
          const Texts& tags, std::string tag_name);

  /// As a map that one can zoom, drag and hover over.
  void add_to(Page& page) const;

 private:
  [[nodiscard]] Point fraction_of(std::span<const double> position) const;

  std::size_t rows_;
  std::size_t dims_;
  Point center_{};
  double span_ = 0;  // Of the square that holds all points.
  std::vector<Point> dots_;
  std::vector<std::string> labels_;
  std::vector<std::string> tags_;
  std::string tag_name_;
  std::vector<std::int64_t> density_;
};
}  // namespace whorl::report
