// The 14 integrals of Bailey, Jeyabalan and Li (2005) by tanh-sinh quadrature, to 60 digits in
// quad-double or to 500 in many digits. It prints how many agree with each closed form.
// usage: tanh_sinh 60|500
#include <functional>
#include <iostream>
#include <numbers>
#include <vector>

#include "whorl/precision/many_digits.hpp"
#include "whorl/precision/multi_term.hpp"
#include "whorl/precision/text.hpp"
#include "whorl/primitives/primitives.hpp"
#include "whorl/runtime/context.hpp"
#include "whorl/runtime/program.hpp"

namespace {
namespace primitives = whorl::primitives;

/// Over t from 0 to 1. An integrand is also given u = 1 - t, in full precision: worked out from a
/// rounded t, it would cost half the digits at a pole.
template <class Real>
struct Integral {
  const char* name;
  std::function<Real(Real t, Real u)> integrand;
  Real closed_form;
};

template <class Real>
std::vector<Integral<Real>> make_integrals() {
  const Real pi = Real::pi();
  const Real right = pi / 2;
  // Gauss's arithmetic-geometric mean of 1 and sqrt(2) is 2 sqrt(pi) gamma(3/4) / gamma(1/4).
  Real mean = 1;
  Real other = sqrt(Real(2));
  for (int step = 0; step < 12; ++step)
    other = sqrt(other * std::exchange(mean, (mean + other) / 2));
  // With s = t / u, from 0 to infinity.
  const auto on_half_line = [](auto of_s) {
    return [of_s](Real t, Real u) { return of_s(t / u) / u / u; };
  };
  return {
      {"t log(1+t)", [](Real t, Real) { return t * log1p(t); }, 0.25},
      {"t^2 atan(t)", [](Real t, Real) { return t * t * atan(t); },
       (pi - 2 + 2 * Real::ln2()) / 12},
      {"exp(t) cos(t) to pi/2",
       [=](Real t, Real u) { return right * exp(right * t) * sin(right * u); }, expm1(right) / 2},
      {"atan(sqrt(2+t^2)) / ((1+t^2) sqrt(2+t^2))",
       [](Real t, Real) { return atan(sqrt(2 + t * t)) / ((1 + t * t) * sqrt(2 + t * t)); },
       5 * pi * pi / 96},
      {"sqrt(t) log(t)", [](Real t, Real) { return sqrt(t) * log(t); }, Real(-4) / 9},
      {"sqrt(1-t^2)", [](Real t, Real u) { return sqrt(u * (1 + t)); }, pi / 4},
      {"sqrt(t / (1-t^2))", [](Real t, Real u) { return sqrt(t / (u * (1 + t))); }, mean},
      {"log(t)^2", [](Real t, Real) { return pow(log(t), 2); }, 2},
      {"log(cos(t)) to pi/2", [=](Real, Real u) { return right * log(sin(right * u)); },
       -right * Real::ln2()},
      {"sqrt(tan(t)) to pi/2",
       [=](Real t, Real u) { return right * sqrt(sin(right * t) / sin(right * u)); },
       right * sqrt(Real(2))},
      {"1 / (1+t^2) to inf", [](Real t, Real u) { return 1 / (t * t + u * u); }, right},
      {"exp(-t) / sqrt(t) to inf", on_half_line([](Real s) { return exp(-s) / sqrt(s); }),
       sqrt(pi)},
      {"exp(-t^2/2) to inf", on_half_line([](Real s) { return exp(-s * s / 2); }), sqrt(right)},
      {"exp(-t) cos(t) to inf",
       on_half_line([](Real s) { return s > Real::bits ? Real(0) : exp(-s) * cos(s); }), 0.5}};
}

template <class Real>
struct Node {
  Real distance;  ///< From either end.
  Real weight;
};

/// The nodes that a step of 2^-level adds, out to where even a pole of 1/sqrt(t) adds nothing.
template <class Real>
std::vector<Node<Real>> make_nodes(const whorl::Threads& threads, int level) {
  const double reach = std::asinh(1.4 * (Real::bits + 10) / std::numbers::pi);
  std::vector<double> places;
  for (int index = 1; std::ldexp(index, -level) < reach; index += level == 0 ? 1 : 2)
    places.push_back(std::ldexp(index, -level));
  std::vector<Node<Real>> nodes(places.size());
  primitives::map(threads, places, nodes, [pi = Real::pi()](double place) {
    const Real growth = exp(Real(place));
    const Real distance = 1 / (1 + exp(pi * (growth - 1 / growth) / 2));
    return Node<Real>{distance, pi * (growth + 1 / growth) / 2 * distance * (1 - distance)};
  });
  return nodes;
}

template <class Real>
void integrate_all(const whorl::Threads& threads, int digits) {
  const Real tolerance = pow(Real(10), -digits);
  std::vector<std::vector<Node<Real>>> levels;
  for (const auto& integral : make_integrals<Real>()) {
    Real total = Real::pi() / 4 * integral.integrand(0.5, 0.5);
    Real estimate = 0;
    // A level nearly doubles the good digits, so after a change in the last quarter, all are good.
    Real change = 1;
    for (int level = 0; pow(change, 4) > pow(tolerance, 3); ++level) {
      if (level == std::ssize(levels)) levels.push_back(make_nodes<Real>(threads, level));
      std::vector<Real> terms(levels[level].size());
      primitives::map(threads, levels[level], terms, [&](const Node<Real>& node) {
        const Real rest = 1 - node.distance;
        return node.weight *
               (integral.integrand(node.distance, rest) + integral.integrand(rest, node.distance));
      });
      total = primitives::reduce(threads, terms, total);
      change = abs(ldexp(total, -level) - estimate);
      estimate = ldexp(total, -level);
    }
    const Real error = abs(estimate / integral.closed_form - 1) + ldexp(Real(1), -Real::bits);
    std::cout << integral.name << '\t' << to_string(estimate, digits) << '\t'
              << static_cast<double>(floor(-log10(error))) << '\n';
  }
}
}  // namespace

int main(int argc, char** argv) {
  return whorl::run_program("tanh_sinh", [&](whorl::Cluster& cluster) {
    const std::string digits = argc == 2 ? argv[1] : "";
    if (digits != "60" && digits != "500") throw whorl::UsageError("usage: tanh_sinh 60|500");
    const whorl::Context context(cluster);
    if (!cluster.is_root()) return;
    if (digits == "60") return integrate_all<whorl::precision::QuadDouble>(context.threads(), 60);
    integrate_all<whorl::precision::ManyDigits<1728>>(context.threads(), 500);
  });
}
