#include "whorl/core/random.hpp"

#include <Random123/philox.h>

namespace whorl {
namespace {
using Wide = unsigned __int128;

Wide philox(std::uint64_t seed, std::uint64_t step, std::uint64_t item) {
  const auto low = [](std::uint64_t word) { return static_cast<std::uint32_t>(word); };
  const auto words = r123::Philox4x32{}({{low(item), low(item >> 32), low(step), low(step >> 32)}},
                                        {{low(seed), low(seed >> 32)}});
  return Wide{words[0]} << 96 | Wide{words[1]} << 64 | Wide{words[2]} << 32 | words[3];
}
}  // namespace

// The half of the block that bits() never shows.
Random Random::fork(std::uint64_t branch) const {
  return Random(static_cast<std::uint64_t>(philox(seed_, 0, branch)));
}

std::uint64_t Random::bits(std::uint64_t step, std::uint64_t item) const {
  return static_cast<std::uint64_t>(philox(seed_, step, item) >> 64);
}

double Random::uniform(std::uint64_t step, std::uint64_t item) const {
  return static_cast<double>(bits(step, item) >> 11) * 0x1p-53;
}

std::uint64_t Random::below(std::uint64_t limit, std::uint64_t step, std::uint64_t item) const {
  return static_cast<std::uint64_t>(Wide{bits(step, item)} * limit >> 64);
}
}  // namespace whorl
