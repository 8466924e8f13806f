#pragma once
#include "whorl/learn/mds/pass.hpp"

namespace whorl::mds {
/// Moves one `point` to where its stress is least. forces_at(point, forces) returns that stress,
/// and `weight` is the sum of its pairs' weights.
///
/// The majorizing step never raises the stress, but is short. Longer ones are tried first, by how
/// the forces changed in the last step (Barzilai and Borwein).
template <class ForcesAt>
WHORL_PORTABLE void settle(float* point, std::size_t dims, float weight, float tolerance,
                           const ForcesAt& forces_at) {
  constexpr int most_passes = 100;
  constexpr float longest = 16;
  float forces[max_dims];
  float tried[max_dims];
  float new_forces[max_dims];
  float stress = forces_at(point, forces);
  float stretch = 1;
  for (int pass = 0; pass < most_passes; ++pass) {
    float square = 0;
    for (std::size_t dim = 0; dim < dims; ++dim) {
      const float step = stretch * forces[dim] / weight;
      tried[dim] = point[dim] + step;
      square += step * step;
    }
    const bool is_last = square <= tolerance * tolerance;
    const float new_stress = is_last ? stress : forces_at(tried, new_forces);
    // Near the end the stress changes by less than its rounding.
    if (stretch > 1 && new_stress > stress * 1.000001F) {
      stretch = 1;
      continue;
    }
    float bend = 0;
    for (std::size_t dim = 0; dim < dims; ++dim) {
      if (!is_last) {
        bend += (tried[dim] - point[dim]) * (forces[dim] - new_forces[dim]) / weight;
        forces[dim] = new_forces[dim];
      }
      point[dim] = tried[dim];
    }
    if (is_last) return;
    stress = new_stress;
    stretch = bend * longest <= square ? longest : bend < square ? square / bend : 1;
  }
}
}  // namespace whorl::mds
