#pragma once
#include <cstdint>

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
}  // namespace whorl
