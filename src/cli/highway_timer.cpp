// As it loads, Highway's shared library times the CPU's clock for its own benchmarks, which takes a
// fifth of the program's start. It calls this function instead.
#include <cstdint>

namespace hwy::platform {
std::uint64_t TimerResolution() { return 1; }  // NOLINT(readability-identifier-naming)
}  // namespace hwy::platform
