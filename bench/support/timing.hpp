#pragma once
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>

#include "whorl/core/error.hpp"
#include "whorl/core/portable.hpp"

namespace whorl::bench {
/// The fastest of some runs of `work`, each after an untimed `prepare`.
inline double best_seconds(
    int runs, const std::function<void()>& work, const std::function<void()>& prepare = [] {}) {
  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run < runs; ++run) {
    prepare();
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
  }
  return best;
}

/// Bits that look random: the finalizer of SplitMix64.
WHORL_PORTABLE inline std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

inline void require(bool is_right, const std::string& what) {
  if (!is_right) throw Error(what + " gave a wrong result");
}
}  // namespace whorl::bench
