#pragma once
#include <cstdint>

#include "whorl/core/portable.hpp"

namespace whorl {
/// Counter-based random numbers (Philox 4x32-10). Each is a function of the seed, a step and an
/// item alone, so it doesn't matter which thread or rank asks, or when.
class Random {
 public:
  explicit Random(std::uint64_t seed) : seed_(seed) {}

  /// An independent generator, such as one for each restart.
  [[nodiscard]] Random fork(std::uint64_t branch) const;

  [[nodiscard]] std::uint64_t bits(std::uint64_t step, std::uint64_t item) const;
  /// From 0 up to, but without, 1.
  [[nodiscard]] double uniform(std::uint64_t step, std::uint64_t item) const;
  /// From 0 up to, but without, `limit`.
  [[nodiscard]] std::uint64_t below(std::uint64_t limit, std::uint64_t step,
                                    std::uint64_t item) const;

 private:
  std::uint64_t seed_;
};

/// Quicker random bits for one task that draws many in a fixed order (SplitMix64). Key it with
/// Random::bits.
class RandomStream {
 public:
  WHORL_PORTABLE explicit RandomStream(std::uint64_t key) : state_(key) {}

  WHORL_PORTABLE std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }
  /// From 0 up to, but without, 1.
  WHORL_PORTABLE double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  WHORL_PORTABLE float uniform_float() { return static_cast<float>(bits() >> 40) * 0x1p-24F; }
  /// From 0 up to, but without, `limit`.
  WHORL_PORTABLE std::uint64_t below(std::uint64_t limit) {
    return static_cast<std::uint64_t>(static_cast<unsigned __int128>(bits()) * limit >> 64);
  }

 private:
  std::uint64_t state_;
};
}  // namespace whorl
