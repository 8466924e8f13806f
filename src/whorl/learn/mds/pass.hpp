#pragma once
#include <cmath>
#include <cstdint>

#include "whorl/core/portable.hpp"
#include "whorl/learn/mds/mds.hpp"

/// One pass over pairs of points, which gives a sum for each point and dimension.
namespace whorl::mds {
enum class Job : std::uint8_t {
  /// Of weight × (given − mapped) along the pair, which is half the stress's downward slope; and
  /// the stress itself.
  forces,
  product,  ///< Of weight × (own value − the other's).
  degrees,  ///< Of the weight alone.
};

/// A pair with a negative distance is none, and weighs nothing.
enum class Weighting : std::uint8_t {
  equal,
  given,
  sammon,   ///< 1 / the distance, which counts as at least `least`.
  squares,  ///< The distance², less `shift`.
};

template <class Real>
struct Pass {
  Job job = Job::forces;
  Weighting weighting = Weighting::equal;
  Real shift = 0;  ///< For Job::forces: what all distances shrink by.
  Real least = 0;
  std::size_t dims = 0;
  const Real* values = nullptr;  ///< A row for each dimension, padded to whole panels.
  std::size_t stride = 0;
};

/// A square of the upper triangle, in rows of `side`. On the diagonal, the cells up to it are none.
template <class Real>
struct Tile {
  static constexpr std::size_t side = 256;
  static constexpr std::size_t cells = side * side;

  const Real* distances = nullptr;
  const Real* weights = nullptr;
  Range rows;
  Range columns;
};

/// Fills `sums` with a row of Tile::side for each dimension, first for the tile's rows and then for
/// its columns. Returns the stress.
double pass_over(const Pass<float>& pass, const Tile<float>& tile, float* sums);
double pass_over(const Pass<double>& pass, const Tile<double>& tile, double* sums);

/// Job::forces between one point and the first `count` of the pass's. Returns the stress.
float forces_on(const Pass<float>& pass, const float* point, const float* distances,
                std::size_t count, float* forces);

struct Nearest {
  std::size_t point = 0;
  std::size_t known = 0;  ///< How many distances are not negative.
};
/// The first of the least of those. There are whole panels of `distances`.
[[nodiscard]] Nearest nearest_of(std::span<const float> distances);

template <class Real>
WHORL_PORTABLE Real weight_of(const Pass<Real>& pass, Real distance, const Real* given) {
  if (distance < 0) return 0;
  if (pass.weighting == Weighting::equal) return 1;
  if (pass.weighting == Weighting::given) return *given;
  if (pass.weighting == Weighting::sammon)
    return 1 / (distance > pass.least ? distance : pass.least);
  return distance * distance - pass.shift;
}

/// Adds one pair's part to the `sums` of its first `point`, and returns its stress. The vector
/// kernels do the same.
template <class Real>
WHORL_PORTABLE Real add_pair(const Pass<Real>& pass, const Real* point, std::size_t other,
                             Real distance, const Real* given, Real* sums) {
  Real factor = weight_of(pass, distance, given);
  Real stress = 0;
  const auto gap = [&](std::size_t dim) {
    return point[dim] - pass.values[dim * pass.stride + other];
  };
  if (pass.job == Job::degrees) {
    sums[0] += factor;
    return 0;
  }
  if (pass.job == Job::forces) {
    Real square = 0;
    for (std::size_t dim = 0; dim < pass.dims; ++dim) square += gap(dim) * gap(dim);
    const Real mapped = std::sqrt(square);
    const Real error = (distance > pass.shift ? distance - pass.shift : 0) - mapped;
    stress = factor * error * error;
    factor = mapped > static_cast<Real>(1e-15) ? factor * error / mapped : 0;
  }
  for (std::size_t dim = 0; dim < pass.dims; ++dim) sums[dim] += factor * gap(dim);
  return stress;
}
}  // namespace whorl::mds
