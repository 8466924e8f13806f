// Where the cycles of the logistic map x -> r x (1 - x) double, by Newton's method. The gaps shrink
// by Feigenbaum's constant, 4.669201609102990..., and doubles soon can't tell their ends apart.
// usage: period_doubling DOUBLINGS
#include <iomanip>
#include <iostream>
#include <vector>

#include "whorl/core/error.hpp"
#include "whorl/precision/many_digits.hpp"
#include "whorl/precision/multi_term.hpp"
#include "whorl/precision/text.hpp"
#include "whorl/runtime/program.hpp"

namespace {
using namespace whorl::precision;

template <class Real>
struct Point {
  Real x;
  Real r;
};

/// Toward an x that returns after `period` steps, with a slope of -1 over them all.
template <class Real>
Point<Real> newton_step(const Point<Real>& start, int period) {
  const Real& r = start.r;
  Real x = start.x;
  Real slope = 1;
  Real x_by_r = 0;
  Real slope_by_x = 0;
  Real slope_by_r = 0;
  for (int step = 0; step < period; ++step) {
    const Real fall = 1 - 2 * x;
    slope_by_r = r * (fall * slope_by_r - 2 * slope * x_by_r) + fall * slope;
    slope_by_x = r * (fall * slope_by_x - 2 * slope * slope);
    x_by_r = r * fall * x_by_r + x * (1 - x);
    slope = r * fall * slope;
    x = r * x * (1 - x);
  }
  const Real determinant = (slope - 1) * slope_by_r - x_by_r * slope_by_x;
  return {((x - start.x) * slope_by_r - x_by_r * (slope + 1)) / determinant,
          ((slope - 1) * (slope + 1) - slope_by_x * (x - start.x)) / determinant};
}

/// Until the steps stop shrinking.
template <class Real>
Point<Real> solve(Point<Real> point, int period) {
  using std::abs;
  for (Real last = 1;;) {
    const auto step = newton_step(point, period);
    const Real size = abs(step.x) + abs(step.r);
    if (!(size < last)) return point;
    point = {point.x - step.x, point.r - step.r};
    last = size;
  }
}

template <class Real>
std::vector<Point<Real>> find_doublings(int count) {
  std::vector points{solve<Real>({0.66, 3.01}, 1), solve<Real>({0.44, 3.45}, 2)};
  for (int level = 2; level < count; ++level) {
    // Each cycle is a copy of the last, smaller by Feigenbaum's two constants.
    const auto [x, r] = points[level - 1];
    points.push_back(solve<Real>({0.5 - (x - 0.5) / 2.5029, r + (r - points[level - 2].r) / 4.6692},
                                 1 << level));
  }
  return points;
}

template <class Real>
Real ratio_of_gaps(const std::vector<Point<Real>>& points, int level) {
  return (points[level - 1].r - points[level - 2].r) / (points[level].r - points[level - 1].r);
}

void print_doublings(int count) {
  if (count < 3 || count > 28) throw whorl::UsageError("it finds from 3 to 28 doublings");
  const auto plain = find_doublings<double>(count);
  const auto extended = find_doublings<DoubleDouble>(count);
  std::cout << std::setprecision(16) << "period\tr\tratio\tratio in doubles\n";
  for (int level = 2; level < count; ++level) {
    std::cout << (1 << level) << '\t' << to_string(extended[level].r, 30) << '\t'
              << to_string(ratio_of_gaps(extended, level), 16) << '\t'
              << ratio_of_gaps(plain, level) << '\n';
  }
  // Each step doubles the good digits, so few are taken in the dearer numbers.
  const auto quad = solve<QuadDouble>({extended[2].x, extended[2].r}, 4);
  using Many = ManyDigits<1024>;
  const Many root = solve<Many>({convert<Many>(quad.x), convert<Many>(quad.r)}, 4).r;
  std::cout << "4\t" << to_string(root) << '\n';
}
}  // namespace

int main(int argc, char** argv) {
  return whorl::run_program("period_doubling", [&](whorl::Cluster& cluster) {
    if (argc != 2) throw whorl::UsageError("usage: period_doubling DOUBLINGS");
    if (cluster.is_root()) print_doublings(std::stoi(argv[1]));
  });
}
