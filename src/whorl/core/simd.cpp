#include "whorl/core/simd.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "whorl/core/error.hpp"

namespace whorl {
namespace {
constexpr std::array<std::string_view, 4> names{"baseline", "avx2", "avx512", "avx512-vnni"};

Simd detect() {
#if HWY_ARCH_X86
  const auto targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX3) != 0) {
    return __builtin_cpu_supports("avx512vnni") ? Simd::avx512_vnni : Simd::avx512;
  }
  if ((targets & HWY_AVX2) != 0) return Simd::avx2;
#endif
  return Simd::baseline;
}

Simd hardware() {
  static const Simd simd = detect();
  return simd;
}

Simd& active() {
  static Simd simd = hardware();
  return simd;
}
}  // namespace

std::string_view name(Simd simd) { return names.at(static_cast<std::size_t>(simd)); }

Simd widest_simd() {
  const char* limit = std::getenv("WHORL_SIMD");
  if (limit == nullptr || *limit == '\0') return hardware();
  const auto* found = std::ranges::find(names, limit);
  if (found == names.end()) {
    throw UsageError(
        fmt::format("WHORL_SIMD is '{}', not one of {}", limit, fmt::join(names, ", ")));
  }
  return std::min(hardware(), static_cast<Simd>(found - names.begin()));
}

Simd active_simd() { return active(); }

void use_simd(Simd simd) {
  active() = simd;
  std::int64_t targets = HWY_STATIC_TARGET;
  if (simd >= Simd::avx2) targets |= HWY_AVX2;
  if (simd >= Simd::avx512) targets |= HWY_AVX3;
  hwy::GetChosenTarget().Update(targets);
}
}  // namespace whorl
