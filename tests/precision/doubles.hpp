#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

namespace whorl::test {
/// Runs of doubles, each with its own scale within `reach` binary places of one, and a few zeros.
inline std::vector<double> drifting_doubles(std::uint64_t seed, std::size_t count, int reach) {
  std::mt19937_64 random(seed);
  std::vector<double> values(count);
  int scale = 0;
  double lowest = -1;
  for (double& value : values) {
    if (random() % 1500 == 0 || &value == values.data()) {
      const int step = std::uniform_int_distribution(-reach, reach)(random);
      scale = random() % 2 == 0 ? step : std::clamp(scale + step % 14, -reach, reach);
      lowest = random() % 2 == 0 ? -1 : 0.99;
    }
    if (random() % 50 != 0)
      value = std::ldexp(std::uniform_real_distribution(lowest, 1.0)(random), scale);
  }
  return values;
}
}  // namespace whorl::test
